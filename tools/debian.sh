# shellcheck shell=bash
# Unpacks Debian 13 packages of any architecture into a folder, without root and without touching
# the system's own apt state. The static build and the virtual machines are made of them.

cache=${FLAME_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/flame-action}
suite=trixie
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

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

# Prints $DEBIAN_MIRROR or the mirror that this system uses; nothing on other distributions.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    echo "${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -1)}"
}

# debian_open MACHINE SCRATCH: fetches the package lists that the functions below use.
debian_open() {
    local architecture mirror state=$2/apt
    architecture=$(debian_architecture "$1")
    mirror=$(debian_mirror)
    [[ $mirror && -f $keyring ]] || fail "this needs Debian's archive: run 'apt-get update'" \
        "on Debian; elsewhere install debian-archive-keyring and set DEBIAN_MIRROR"
    mkdir -p "$state"/{lists/partial,archives/partial}
    touch "$state/status"
    printf "%s [signed-by=$keyring] %s $suite main\n" deb "$mirror" deb-src "$mirror" \
        >"$state/sources.list"
    apt_options=(
        -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state" -o Dir::Cache::pkgcache=packages.bin
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3
    )
    downloads=$state/archives
    apt-get "${apt_options[@]}" -qq update
}

# debian_unpack FOLDER PACKAGE...: also notes each source package and version in FOLDER/versions.
debian_unpack() {
    local folder=$1 package
    shift
    mkdir -p "$folder"
    (cd "$downloads" && apt-get "${apt_options[@]}" -qq download "$@")
    for package in "$downloads"/*.deb; do
        dpkg-deb --extract "$package" "$folder"
        # shellcheck disable=SC2016 # dpkg-deb expands it
        dpkg-deb --show --showformat '${source:Package} ${source:Version}\n' "$package" \
            >>"$folder/versions"
        rm "$package"
    done
}

# debian_source FOLDER PACKAGE: prints the version. A mirror can list one that it no longer has.
debian_source() {
    local version
    for version in $(apt-cache "${apt_options[@]}" showsrc --only-source "$2" |
        sed -n 's/^Version: //p' | sort -rV); do
        if (cd "$downloads" && apt-get "${apt_options[@]}" -qq source -d "$2=$version" >&2); then
            dpkg-source --extract "$downloads/$2_${version#*:}.dsc" "$1" >&2 || return
            echo "$version"
            return
        fi
    done
    fail "cannot download the source of $2"
}

# cached NAME FUNCTION: prints a folder of the cache that `FUNCTION FOLDER SCRATCH` has filled. It
# is filled again when the calling script or this one changes, or after a failure.
cached() {
    local folder=$cache/$1 recipe
    recipe=$(cat "$0" "${BASH_SOURCE[0]}" | grep -v '^ *#' | sha256sum)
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
