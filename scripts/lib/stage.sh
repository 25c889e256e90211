# shellcheck shell=bash
# Builds the extension and gives it a private copy of the server, so that nothing is
# installed and any number of checkouts can run at once. Needs common.sh and $PG_CONFIG.

: "${repo:?source common.sh first}"

# Prints where to build. make cannot tell which server or flags an object file was
# compiled for, so only the default build happens in the checkout.
build_dir() {
    if [[ -w $repo && -z ${COPT:-} && $PG_CONFIG -ef $(command -v "$(default_pg_config)") ]]; then
        echo "$repo"
    else
        local cache key
        cache=$(cache_dir) || return
        key=$(echo "$repo $PG_CONFIG $("$PG_CONFIG" --version) ${COPT:-}" | sha256sum)
        echo "$cache/build/${key:0:16}"
    fi
}

# Builds the extension, and installs it under the root directory $1. If $CSV_FDW_PREBUILT
# names a root that has it already, as an unpacked package does, that is copied instead.
install_extension() (
    local root=$1 dir
    if [[ ${CSV_FDW_PREBUILT:-} ]]; then
        cp -R "$CSV_FDW_PREBUILT" "$root"
        exit
    fi
    dir=$(build_dir) && mkdir -p "$dir" || exit
    # Two runs must not build in one directory at once. The lock ends with this subshell.
    exec 9<"$dir"
    flock 9
    if [[ $dir != "$repo" ]]; then
        # Objects stay, for a quick rebuild; sources that were removed must go.
        find "$dir" -type f ! -name '*.o' ! -name '*.bc' ! -name '*.d' ! -name '*.Po' -delete
        copy_sources "$dir"
    fi
    make -s -C "$dir" -j"$(nproc)" PG_CONFIG="$PG_CONFIG" >&2 &&
        quietly make -C "$dir" install PG_CONFIG="$PG_CONFIG" DESTDIR="$root"
)

# Completes the installation under the root directory $1 with links to the real one.
# A server finds its libraries and extensions relative to its own executable, which
# therefore has to be a true copy.
mirror_server() {
    local root=$1 bindir dir prefix
    bindir=$("$PG_CONFIG" --bindir)
    for dir in "$("$PG_CONFIG" --sharedir)" "$("$PG_CONFIG" --pkglibdir)"; do
        mkdir -p "$root$dir"
        # A csv_fdw that is installed for real must not show through.
        (cd "$dir" && find . -name 'csv_fdw*' -prune -o ! -type d -printf '%p\0') |
            (cd "$root$dir" && link_tree "$dir")
    done
    mkdir -p "$root$bindir"
    cp "$bindir/postgres" "$root$bindir/"

    prefix=$(dirname "$bindir")
    if [[ -d $prefix/conda-meta ]]; then
        move_conda_prefix "$root$bindir/postgres" "$prefix" "$root"
    fi
}

# Links each NUL-terminated relative path on standard input to the same path under $1.
link_tree() {
    perl -0 -MFile::Basename -MFile::Path=make_path -lne '
        BEGIN { $from = shift }
        make_path(dirname($_));
        symlink("$from/$_", $_) or die "cannot link $_: $!\n"' "$1"
}

# A conda server ignores where it stands: conda writes the prefix into the executable
# on installation, padded with NULs. Put the root $3 before the prefix $2 in that padding.
move_conda_prefix() {
    perl -0777 -pi -e '
        BEGIN { ($prefix, $root) = splice(@ARGV, 1); $padding = "\0" x length($root) }
        s{(\Q$prefix\E/(?:share|lib)[\w/]*\0)$padding}{$root$1}g
            or die "cannot move the server from $prefix\n"' "$@"
}
