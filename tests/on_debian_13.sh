#!/usr/bin/env bash
# Runs a Python with Debian 13's SLURM, 24.11, in the current folder. It needs root and debootstrap.
#   tests/on_debian_13.sh .venv/bin/python -m pytest --slurm tests/engine/cluster
# The system is installed once, under $DEBIAN_13. The mounts are the command's own, and end with it.
set -euo pipefail
system=${DEBIAN_13:-/var/tmp/wcst-slurm-24.11}
programs=munge,slurm-client,slurmctld,slurmd,slurmdbd,mariadb-server,git,make,procps
libraries=libsqlite3-0,libbz2-1.0,libffi8,libreadline8t64,libexpat1
environment=$("$1" -c 'import sys; print(sys.prefix)')
python=$("$1" -c 'import sys; print(sys.base_prefix)')

if [ "$(id -u)" != 0 ] || ! command -v debootstrap >/dev/null; then
    echo "error: this needs root and debootstrap. Install that package, and run it with sudo." >&2
    exit 2
fi
if [ "$python" = /usr ]; then
    echo "error: $1 is the system's Python, which would hide Debian 13's. Take one from pyenv, uv or conda." >&2
    exit 2
fi
if [ ! -e "$system/installed" ]; then
    debootstrap --variant=minbase --include="$programs,$libraries" trixie "$system"
    touch "$system/installed"
fi
cp /etc/hosts "$system/etc/hosts"

export system environment python
exec unshare --mount bash -euc '
    for folder in /dev /sys "$python" "$environment" "$PWD"; do
        mkdir -p "$system$folder"
        mount --rbind "$folder" "$system$folder"
    done
    mount -t proc proc "$system/proc"
    exec chroot "$system" env --chdir="$PWD" "$@"
' bash "$@"
