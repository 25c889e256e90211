# shellcheck shell=bash
# What every script needs: messages, the checkout, the cache and the server's user.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Under root the server runs as another user, who must be able to read what we make.
umask 022

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || say "$output"
    return "$status"
}

# Prints the directory for downloads, builds and benchmark data. It is not under
# $HOME, because the server's user cannot read root's home.
cache_dir() {
    local dir=${CSV_FDW_CACHE:-/var/tmp/csv_fdw-$EUID}
    mkdir -p "$dir"
    [[ -O $dir && ! -L $dir ]] || die "$dir is not yours; set CSV_FDW_CACHE to a directory that is"
    echo "$dir"
}

# PostgreSQL refuses to run as root.
server_user() {
    if ((EUID != 0)); then
        echo "$EUID"
    else
        id -u postgres 2>/dev/null || id -u nobody
    fi
}

server_group() {
    if ((EUID != 0)); then id -g; else id -g "$(server_user)"; fi
}

# Runs a command as the server's user, who may not be able to enter the current directory.
as_server() {
    local switch_user=()
    if ((EUID == 0)); then
        switch_user=(setpriv --reuid "$(server_user)" --regid "$(server_group)" --clear-groups)
    fi
    (cd / && LC_ALL=C "${switch_user[@]}" "$@")
}

# Prints the major version of the newest server installed from Debian's packages, if any.
newest_packaged_version() {
    local server
    for server in /usr/lib/postgresql/*/bin/postgres; do
        if [[ -x $server ]]; then basename "${server%/bin/postgres}"; fi
    done | sort -V | tail -n 1
}

# Prints the pg_config to use when $PG_CONFIG names none.
default_pg_config() {
    local version
    version=$(newest_packaged_version)
    if [[ $version ]]; then
        echo "/usr/lib/postgresql/$version/bin/pg_config"
    else
        echo pg_config
    fi
}

# Prints the full path of the pg_config in force.
find_pg_config() {
    local found
    found=$(command -v "${PG_CONFIG:-$(default_pg_config)}") ||
        die "PostgreSQL not found: scripts/try installs it, or set PG_CONFIG"
    realpath --no-symlinks "$found"
}

# Copies the checkout, less its history and build products, into the directory $1.
copy_sources() {
    tar -C "$repo" --exclude=.git --exclude='*.o' --exclude='*.bc' --exclude='*.so' \
        --exclude='*.d' --exclude=.deps --exclude=./build --exclude=./results \
        --exclude=__pycache__ --exclude='.*_cache' --warning=no-file-changed -cf - . |
        tar -C "$1" --no-same-owner -xf -
}
