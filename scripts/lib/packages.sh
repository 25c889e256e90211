# shellcheck shell=bash
# Installs what is missing: Debian packages, and conda-forge environments. Needs common.sh.

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here; assuming that you have the equivalents of: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    require_root_for "${missing[@]}"
    # Ubuntu would otherwise restart every service whose libraries were upgraded.
    local apt_get=(as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
        apt-get --yes -o DPkg::Lock::Timeout=300)
    # One unreachable third-party source need not stop us.
    quietly "${apt_get[@]}" update </dev/null || true
    quietly "${apt_get[@]}" install --no-install-recommends "${missing[@]}" </dev/null ||
        die "could not install ${missing[*]}"
}

require_root_for() {
    as_root true 2>/dev/null || die "this needs root, once: apt-get install $*"
}

# Installs Debian's PostgreSQL without the system cluster that it would create and start.
install_server() (
    local setting=/etc/postgresql-common/createcluster.d/csv_fdw.conf
    require_root_for postgresql postgresql-server-dev-all "${build_packages[@]}"
    trap 'as_root rm -f "$setting"' EXIT
    as_root mkdir -p "${setting%/*}"
    echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
    install_packages postgresql
)

build_packages=(gcc libc6-dev make perl libisal-dev libzstd-dev libbz2-dev)

# Installs what building and running the extension takes, and the given packages too.
# Whoever sets $PG_CONFIG brings their own PostgreSQL.
install_build_packages() {
    local packages=("${build_packages[@]}" "$@")
    if [[ -z ${PG_CONFIG:-} ]] && command -v apt-get >/dev/null; then
        [[ $(newest_packaged_version) ]] || install_server
        packages+=("postgresql-server-dev-$(newest_packaged_version)")
    fi
    install_packages "${packages[@]}"
}

find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

# Prints where the cached environment of the given conda-forge packages is, or would be.
conda_env_path() {
    local cache name="$*"
    cache=$(cache_dir) && echo "$cache/conda/${name//[^a-zA-Z0-9.]/-}"
}

# Prints the path of an environment with the given conda-forge packages, made on first use.
conda_env() (
    local env conda
    env=$(conda_env_path "$@") && mkdir -p "${env%/*}" || exit
    exec 9>"$env.lock"
    flock 9
    if [[ ! -e $env/.complete ]]; then
        conda=$(find_conda) || die "getting $* from conda-forge needs micromamba, mamba or conda"
        say "Installing $* from conda-forge"
        rm -rf "$env"
        quietly "$conda" create --yes --prefix "$env" --override-channels --channel conda-forge "$@" ||
            die "could not install $*"
        touch "$env/.complete"
    fi
    echo "$env"
)

# Prints the path of a Python that has DuckDB, Polars and psycopg2.
peer_python() {
    local env
    if [[ ${CSV_FDW_PEER_PYTHON:-} ]]; then
        echo "$CSV_FDW_PEER_PYTHON"
    else
        env=$(conda_env python=3.12 python-duckdb polars psycopg2) && echo "$env/bin/python"
    fi
}
