# shellcheck shell=bash
# Sourced by the other scripts: moves to the repository's root, and defines how to install and to build.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Answers --help with the script's opening comment, before anything is installed or built.
answer_help() {
  [[ ${1-} == --help || ${1-} == -h ]] || return 0
  sed -n '/^# shellcheck/q; s/^# //p' "scripts/${0##*/}"
  exit
}

# Passes its input on, but turns the lines that begin as "[ 42%]" into one line of tenths.
show_progress() {
  local line shown=0
  while IFS= read -r line; do
    if [[ ! $line =~ ^\[\ *([0-9]+)%\] ]]; then
      printf '%s\n' "$line"
    elif (((BASH_REMATCH[1] + 5) / 10 > shown)); then
      shown=$(((BASH_REMATCH[1] + 5) / 10))
      printf ' %d0%%' "$shown" >&2
    fi
  done
  ((shown == 0)) || echo >&2
}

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
  if ! "${as_root[@]}" true; then
    echo "Installing packages takes root. Have this run, and try again: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq || true # It fails if any source does, even one that has none of these.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    -o APT::Status-Fd=1 "${missing[@]}" | sed -nuE 's/^pmstatus:[^ ]*:([0-9]+)[.,][0-9]+:.*/[\1%]/p' | show_progress
}

# Without these the build leaves out the HIP back end, so a system that does not offer them is no error.
install_amd_compiler() {
  install_packages clang-22 lld-22 llvm-22 libamdhip64-dev libhsa-runtime-dev ||
    echo "Going on without the compiler for AMD GPUs." >&2
}

# These undo the choice that scripts/demo leaves in build/.
# shellcheck disable=SC2034
all_gpu_targets=(-UTUTTI_AMD_TARGETS -UTUTTI_NVIDIA_TARGETS)

install_test_tools() {
  # For many processes: a launcher, network namespaces, and the guest of scripts/with-soft-roce.
  local tools=(openmpi-bin iproute2 util-linux hostname)
  [[ $(uname -m) != x86_64 ]] || tools+=(qemu-system-x86 ibverbs-providers kmod cpio)
  # For what is installed: the headers as C++, the .deb, the ABI, the man page, the schemas and FetchContent.
  tools+=(g++ dpkg-dev abigail-tools file groff-base python3-jsonschema git)
  tools+=(python3-numpy) # For runs from Python.
  install_packages "${tools[@]}"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  install_packages gcc libc6-dev make cmake pkg-config libglib2.0-dev libjansson-dev zlib1g-dev python3 \
    libprotobuf-c-dev protobuf-c-compiler \
    libpmix-dev libibverbs-dev libopenblas0-pthread libkissfft-float131
  cmake -S . -B "$1" -DCMAKE_RULE_MESSAGES=ON -DCMAKE_TARGET_MESSAGES=OFF "${@:2}" >/dev/null
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
  configure "$1" "${@:3}"
  echo "Building in $1/" >&2
  cmake --build "$1" --target "$2" --parallel "$(nproc)" | show_progress
}

# run_tests FOLDER [CTEST_ARGUMENT...]
run_tests() { ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(nproc)" "${@:2}"; }
