# shellcheck shell=bash
# Downloads and unpacks Debian 13 packages of any architecture, without root and without touching
# the system's own apt state. The static build takes the exact files that tools/pins.txt lists. The
# virtual machines of the tests take what the archive has today, so they outlast any pin.

cache=${FLAME_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/flame-action}
suite=trixie
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
pins=${BASH_SOURCE[0]%/*}/pins.txt

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# debian_architecture x86_64|aarch64
debian_architecture() {
    case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) fail "unknown architecture '$1'; use x86_64 or aarch64" ;;
    esac
}

# system_mirror LABEL: prints nothing on other distributions.
system_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n '1s,/$,,p'
}

debian_mirror() {
    echo "${DEBIAN_MIRROR:-$(system_mirror Debian)}"
}

debian_security_mirror() {
    echo "${DEBIAN_SECURITY_MIRROR:-$(system_mirror Debian-Security)}"
}

# debian_open MACHINE SCRATCH SOURCE...: fetches the package lists, and sets apt_options to use
# them. Each SOURCE is a line of sources.list without the keyring and the component.
debian_open() {
    local architecture source state=$2/apt
    architecture=$(debian_architecture "$1")
    [[ $(debian_mirror) && -f $keyring ]] || fail "this needs Debian's archive: run" \
        "'apt-get update' on Debian; elsewhere install debian-archive-keyring and set DEBIAN_MIRROR"
    mkdir -p "$state"/{lists/partial,archives/partial}
    touch "$state/status"
    for source in "${@:3}"; do
        echo "${source%% *} [signed-by=$keyring] ${source#* } main"
    done >"$state/sources.list"
    apt_options=(
        -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state" -o Dir::Cache::pkgcache=packages.bin
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3
    )
    downloads=$state/archives
    apt-get "${apt_options[@]}" -qq --error-on=any update
}

# debian_unpack FOLDER PACKAGE...: takes the newest versions in the lists of debian_open.
debian_unpack() {
    local folder=$1 package
    shift
    mkdir -p "$folder"
    (cd "$downloads" && apt-get "${apt_options[@]}" -qq download "$@")
    for package in "$downloads"/*.deb; do
        dpkg-deb --extract "$package" "$folder"
        rm "$package"
    done
}

# pinned USE [SOURCE]: prints those rows of pins.txt.
pinned() {
    awk -v use="$1" -v source="${2-}" '$1 == use && (source == "" || $2 == source)' "$pins"
}

# pinned_url PATH
pinned_url() {
    local archive=debian mirror
    [[ $1 != pool/updates/* ]] || archive=debian-security
    if [[ ${DEBIAN_SNAPSHOT-} ]]; then
        mirror=${DEBIAN_SNAPSHOT%/}/archive/$archive/$(pinned time | cut -d' ' -f2)
    else
        mirror=$("${archive/-/_}_mirror")
    fi
    [[ $mirror ]] || fail "no mirror of $archive is known: run 'apt-get update' on Debian;" \
        "elsewhere set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR, or DEBIAN_SNAPSHOT"
    echo "${mirror%/}/${1//+/%2b}"
}

# pinned_download FOLDER USE [SOURCE]: puts the files of those rows there. The cache keeps them, so
# a machine that has built once can build again after they have left the archive.
pinned_download() {
    local hash path file url
    mkdir -p "$1" "$cache/downloads"
    while read -r _ _ _ hash path; do
        file=$cache/downloads/$hash
        if ! sha256sum --check --status <<<"$hash  $file" 2>/dev/null; then
            url=$(pinned_url "$path") || exit
            if ! /usr/lib/apt/apt-helper -qq -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" \
                download-file "$url" "$file.$$" "SHA256:$hash" >&2 </dev/null; then
                rm -f "$file.$$"*
                fail "cannot get $path with the hash that tools/pins.txt gives. Debian removes a" \
                    "file once a newer version replaces it: run 'make pins' to build with the" \
                    "newest, or set DEBIAN_SNAPSHOT to build with these (see docs/building.md)"
            fi
            mv "$file.$$" "$file"
        fi
        cp "$file" "$1/${path##*/}"
    done < <(pinned "${@:2}")
}

# cached NAME FUNCTION [INPUTS]: prints a folder of the cache that `FUNCTION FOLDER SCRATCH` has
# filled. It is filled again after a failure, and when the calling script, this one or the text
# INPUTS changes.
cached() {
    local folder=$cache/$1 recipe
    recipe=$(cat "$0" "${BASH_SOURCE[0]}" - <<<"${3-}" | grep -v '^ *#' | sha256sum)
    mkdir -p "$cache"
    exec 9>"$folder.lock"
    flock 9
    if [[ ! -f $folder/recipe || $(<"$folder/recipe") != "$recipe" ]]; then
        rm -rf "$folder" "$folder.scratch"
        mkdir "$folder" "$folder.scratch"
        echo "Making $folder; the log is $folder.log" >&2
        trap 'tail -20 "$log" >&2' EXIT
        log=$folder.log
        ("$2" "$folder" "$folder.scratch") >"$log" 2>&1
        trap - EXIT
        rm -rf "$folder.scratch"
        echo "$recipe" >"$folder/recipe"
    fi
    echo "$folder"
}
