# shellcheck shell=bash
# Sourced by the benchmarks' scripts.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# build_for_benchmarks TARGET [CMAKE_OPTION...]
# Standard output is kept for the figures.
build_for_benchmarks() {
  build build-bench "$@" -DCMAKE_BUILD_TYPE=Release -DTUTTI_TESTS=OFF -DTUTTI_AMD_TARGETS= -DTUTTI_NVIDIA_TARGETS= >&2
}
