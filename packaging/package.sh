#!/usr/bin/env bash
# Makes a wheel, a tarball and a .deb in build/packages. All hold the same program, which needs nothing
# but glibc 2.28. `./dev package` installs what this needs, and runs it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
umask 022

readonly build=$PWD/build-portable out=$PWD/build/packages
readonly glibc=2.28
# The Debian packages whose code ends up in the program.
readonly linked=(libcli11-dev libeigen3-dev libfmt-dev libpcre2-dev libprotozero-dev libpugixml-dev
  libsqlite3-dev libstdc++-12-dev libutf8proc-dev libxxhash-dev libyaml-dev nlohmann-json3-dev
  zlib1g-dev)

fail() {
  printf 'package: %s\n' "$@" >&2
  exit 1
}

# Archives from a newer system call functions that the old glibc lacks.
check_system() {
  [[ $(dpkg --print-architecture 2>/dev/null) == amd64 && $(</etc/debian_version) == 12* ]] ||
    fail "packages are made on Debian 12 for x86-64" "docs/install.md has other ways to install"
}

fetch_compiler() {
  [[ -x $build/toolchain/bin/x86_64-conda-linux-gnu-g++ ]] && return
  command -v micromamba >/dev/null ||
    fail "micromamba is not on the PATH; it fetches a compiler for glibc $glibc from conda-forge" \
      "install it, or see docs/install.md for ways to install Muster that do without"
  micromamba create --quiet --yes --prefix "$build/toolchain" --channel conda-forge \
    gxx_linux-64=12 "sysroot_linux-64=$glibc"
}

fetch_httplib() {
  [[ -f $build/httplib/include/httplib.h ]] ||
    micromamba create --quiet --yes --no-deps --prefix "$build/httplib" --channel conda-forge \
      cpp-httplib=0.43
}

# install_into PREFIX
install_into() {
  cmake --install "$build" --strip --prefix "$1" >/dev/null
  patchelf --remove-rpath "$1/bin/muster"  # The compiler adds its own folder.
  local package
  for package in "${linked[@]}"; do
    install -D --mode=644 "/usr/share/doc/$package/copyright" \
      "$1/share/doc/muster/third-party/${package%-dev}"
  done
  install --mode=644 "$build/httplib/share/licenses/httplib/LICENSE" \
    "$1/share/doc/muster/third-party/cpp-httplib"
}

# make_deb PREFIX ROOT VERSION
make_deb() {
  mkdir -p "$2/DEBIAN"
  cp -a "$1" "$2/usr"
  local -r share=$2/usr/share
  mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
  mv "$share/doc/muster/LICENSE" "$share/doc/muster/copyright"
  gzip -9n "$share/man/man1/muster.1"
  cat >"$2/DEBIAN/control" <<END
Package: muster
Version: $3
Architecture: amd64
Maintainer: The Muster project
Installed-Size: $(du -sk "$2/usr" | cut -f1)
Depends: libc6 (>= $glibc)
Suggests: git
Section: science
Priority: optional
Description: runs campaigns of experiments on GPUs and clusters
 Muster packs the tasks of a sweep or a pipeline onto the GPUs and CPUs at hand,
 survives crashes without losing or repeating work, and turns logs into tables.
END
  dpkg-deb --root-owner-group -Zxz --build "$2" "$out/muster_$3_amd64.deb" >/dev/null
}

# make_wheel PREFIX. pyproject.toml says what goes where.
make_wheel() {
  cp -a "$1" "$build/stage/wheel"
  [[ -x $build/pip/bin/pip ]] || /usr/bin/python3 -m venv "$build/pip"
  MUSTER_PORTABLE_WHEEL=1 "$build/pip/bin/pip" wheel --quiet --disable-pip-version-check --no-deps \
    --wheel-dir "$out" . >&2
}

check_system
fetch_compiler
fetch_httplib
cmake --preset portable --log-level=WARNING >/dev/null
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2

version=$("$build/muster" --version | cut -d' ' -f2)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
rm -rf "$build/stage" "$out"
mkdir -p "$out"
install_into "$build/stage/muster-$version"
tar --create --gzip --file "$out/muster-$version-linux-x86_64.tar.gz" --directory "$build/stage" \
  --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "muster-$version"
make_deb "$build/stage/muster-$version" "$build/stage/deb" "$version"
make_wheel "$build/stage/muster-$version"
printf '%s\n' "$out"/*
