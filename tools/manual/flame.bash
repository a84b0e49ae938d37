# Completion of flame for bash.
_flame() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if [[ ${COMP_WORDS[1]} == record && $previous == -- ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return 0
    done
    # bash splits --option=value into three words.
    [[ $word == = ]] && word=
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    case "${COMP_WORDS[1]} $previous $word" in
@CASES@
    esac
    ((COMP_CWORD == 1)) && words='@NAMES@ --help --version'
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -o bashdefault -F _flame flame
