# shellcheck shell=bash
# Sourced by the other scripts: moves to the repository's root, and defines how to install and to build.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. It needs the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Without these the build leaves out the HIP back end, so a system that does not offer them is no error.
install_amd_compiler() {
  install_packages clang-19 lld-19 llvm-19 libamdhip64-dev libhsa-runtime-dev ||
    echo "Going on without the compiler for AMD GPUs." >&2
}

# For the tests of many processes: a launcher, network namespaces, and the guest of scripts/with-soft-roce.
install_cluster_tools() {
  install_packages openmpi-bin iproute2 util-linux hostname
  [[ $(uname -m) != x86_64 ]] || install_packages qemu-system-x86 ibverbs-providers kmod cpio
}

# For the tests of what is installed: the headers as C++, the .deb, the man page, the schemas and FetchContent.
install_packaging_tools() {
  install_packages g++ dpkg-dev file groff-base python3-jsonschema git
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
  local folder=$1 target=$2
  shift 2
  install_packages gcc libc6-dev make cmake pkg-config libglib2.0-dev libjansson-dev zlib1g-dev python3 \
    libpmix-dev libibverbs-dev
  echo "Building in $folder/" >&2
  cmake -S . -B "$folder" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" >/dev/null
  cmake --build "$folder" --target "$target" --parallel "$(nproc)"
}
