#!/usr/bin/env bash
# in-bare-debian.sh ROOT COMMAND...
# Runs COMMAND in a copy of this checkout, in a Debian 12 that has nothing else, so that no missing
# package hides. ROOT is made at the first call, and kept. Takes root, and debootstrap.
set -euo pipefail
(($# >= 2)) || { echo "Usage: $0 ROOT COMMAND..." >&2; exit 2; }
root=$(readlink -m "$1")
shift
cd "$(dirname "$(readlink -f "$0")")/.."

if [[ ! -e $root ]]; then
  debootstrap --variant=minbase bookworm "$root" >&2
elif [[ $root == / || ! -e $root/etc/debian_version ]]; then
  echo "$0: $root is in use for something else; name a new folder" >&2
  exit 2
fi
cp /etc/hosts /etc/resolv.conf "$root/etc"
mkdir -p "$root/muster"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp -p --parents -t "$root/muster"

# The mounts of /proc and of terminals end with the command, and so does all that it has started.
exec unshare --pid --fork --mount-proc --root="$root" --wd=/muster \
  env --ignore-environment PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
  sh -c 'mount -t devpts devpts /dev/pts && exec "$@"' sh "$@"
