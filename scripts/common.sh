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
