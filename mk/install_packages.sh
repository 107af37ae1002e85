#!/bin/sh
# install_packages.sh NEEDED [WANTED]: two lists of Debian's packages. One that is only wanted is
# left out where the distribution lacks it, and the tests that use it are then skipped.
set -eu
needed=$1
wanted=${2:-}

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Install its equivalents of: $needed $wanted"
    exit
fi

missing() {
    for package in $1; do
        dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
            printf '%s ' "$package"
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

[ -n "$(missing "$needed $wanted")" ] || exit 0
# One broken source, which apt has named, need not keep the others' packages away.
as_root apt-get update -qq || true
packages=$(missing "$needed")
for package in $(missing "$wanted"); do
    # A name that another package only provides has no record, and is left out too.
    if apt-cache show "$package" 2>/dev/null | grep -q '^Package:'; then
        packages="$packages$package "
    else
        echo "This distribution has no $package; going on without it."
    fi
done
[ -n "$packages" ] || exit 0
echo "Installing $packages"
# shellcheck disable=SC2086 # a list of names
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
