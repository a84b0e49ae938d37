#compdef flame

if ((CURRENT == 2)); then
    local -a subcommands=(
@SUBCOMMANDS@
    )
    _describe subcommand subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
@CASES@
esac
