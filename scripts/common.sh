# shellcheck shell=bash
# What the scripts in this folder share. They run from the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
: "${SONDE_DOWNLOADS:=${XDG_CACHE_HOME:-$HOME/.cache}/sonde-build}"

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

architecture_rows() { grep '^[a-z]' cmake/architectures.txt; }

project_version() { sed -n 's/^#define SONDE_VERSION "\(.*\)"$/\1/p' src/base/version.h; }

is_checkout() { [ -e .git ] && git rev-parse HEAD >/dev/null 2>&1; }

# The date of everything in a package.
export_source_date() {
    if [ -z "${SOURCE_DATE_EPOCH:-}" ]; then
        if is_checkout; then
            SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
        else
            SOURCE_DATE_EPOCH=$(stat -c %Y Makefile)
        fi
    fi
    export SOURCE_DATE_EPOCH
}

# As for dch, DEBEMAIL may hold the name too.
debian_maintainer() {
    local name='The Sonde authors' address=${DEBEMAIL:-nobody@sonde.invalid} both='^(.*[^ ]) *<(.+)>$'
    if [[ $address =~ $both ]]; then name=${BASH_REMATCH[1]} address=${BASH_REMATCH[2]}; fi
    echo "${DEBFULLNAME:-$name} <$address>"
}

# libc_licence BUILD ARCH DEBIAN_ARCH: a static collector holds its C library, whose terms must go
# with it. The build knows where musl was, which matters under sudo.
libc_licence() {
    local collector=$1/collectors/$2/sonde-collector sysroots path
    sysroots=$(sed -n 's/^SONDE_SYSROOTS:[A-Z]*=//p' "$1/CMakeCache.txt")
    local paths=("$sysroots/$3/usr/share/doc/musl/copyright")
    if grep -q GLIBC_ "$collector"; then
        paths=(/usr/share/doc/{"libc6-dev-$3-cross",libc6}/copyright /usr/share/licenses/glibc/COPYING.LIB)
    fi
    for path in "${paths[@]}"; do
        if [ -f "$path" ]; then echo "$path" && return; fi
    done
    die "the licence of the C library in $collector is not at ${paths[*]}"
}

# private_apt STATE_DIR ARGUMENTS...: apt-get with the system's sources but a state of its own. It
# needs no root, and leaves the system's package lists and architectures as they are.
private_apt() {
    local state=$1
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    # Container images turn the package cache off and compress the lists, which costs seconds a call.
    apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin \
        -o Acquire::GzipIndexes=false \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# unpack_package PACKAGE ROOT: downloads a Debian package and unpacks it, installing nothing.
unpack_package() (
    say "unpacking $1 into $2"
    mkdir -p "$SONDE_DOWNLOADS"
    scratch=$(mktemp -d "$2.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    # The system's package lists may be absent or out of date.
    if ! apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" 2>/dev/null; then
        private_apt "$scratch/apt" update || say "some package lists could not be fetched"
        private_apt "$scratch/apt" download "$1"
    fi
    dpkg-deb -x "$1"_*.deb root
    mv -T root "$2"
)
