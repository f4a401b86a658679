#!/usr/bin/env bash
# Installs the programs that tests/services needs under .services/. It needs micromamba, npm and Java 17 or later.
# If Chromium and its driver are missing, it installs Debian's, which takes root.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD/.services
mkdir -p "$root"

forge() { micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$root/$1" "${@:2}"; }
conda() { forge conda "$@"; }
r() { forge r "$@"; }
node() { npm install --silent --no-audit --no-fund --no-package-lock --prefix "$root/node" "$@"; }
# Only its jars are used: they hold the Hive metastore.
jars() { .venv/bin/uv pip install --quiet --no-deps --python .venv/bin/python --target "$root/jars" "$@"; }

# Runs an installer, unless it has installed these same packages before.
once() {
    local stamp=$root/$1.installed
    [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
    rm -rf "${root:?}/$1"
    "$@"
    echo "$*" >"$stamp"
}

once conda minio-server=2025.01.20.14.49.07 postgresql=18.6
once r r-base=4.5.3 r-arrow=25.0.0 r-reticulate=1.46.0 r-testthat=3.3.2
once node azurite@3.35.0
once jars pyspark==4.3.0

if command -v chromium >/dev/null && command -v chromedriver >/dev/null; then
    exit 0
elif [[ $EUID == 0 ]] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
        chromium chromium-driver fonts-dejavu-core >/dev/null
else
    echo "The tests of the web UI will fail until chromium and chromedriver are on the PATH." >&2
fi
