"""Compile-only devices: JAX's CUDA plugin, given the description of a GPU in place of a real one."""

import functools
import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tutti import InvalidError, Topology, UnsupportedError
from tutti.jax._release import REQUIREMENT, check_release


class Gpu(NamedTuple):
    """What XLA must know of an architecture, beyond the topology's keys."""

    name: str
    major: int
    cores: int
    fpus_per_core: int
    clock_ghz: float
    shared_kib: int
    l2_mib: int
    memory_gb_per_s: int  # For when it stands in for another GPU.


GPUS = {"sm_80": Gpu("NVIDIA A100-SXM4-80GB", 8, 108, 64, 1.41, 164, 40, 2039),
        "sm_90": Gpu("NVIDIA H100 80GB HBM3", 9, 132, 128, 1.98, 228, 50, 3352),
        "sm_100": Gpu("NVIDIA B200", 10, 148, 128, 1.965, 228, 126, 7672)}
STAND_IN = "sm_90"
SKIP_CHECK = "JAX_SKIP_CUDA_CONSTRAINTS_CHECK"
JAX_MEMORY_FRACTION = 0.75  # The default of XLA_PYTHON_CLIENT_MEM_FRACTION.
PRODUCTION_MEMORY_FRACTION = 0.95
DEVICELESS_SHARE = 0.8  # With no allocator to ask, XLA takes this share of the target's memory to be its pool.


class Target(NamedTuple):
    config: str  # A GpuTargetConfigProto, as text.
    layout: str


def describe(topology: Topology, stand_in: str | None, devices: int, pool_bytes: float) -> Target:
    architecture = stand_in or topology["architecture"]
    if architecture not in GPUS:
        raise InvalidError(f"architecture: expected one of {', '.join(GPUS)}, found {architecture!r}")
    gpu = GPUS[architecture]
    bandwidth = gpu.memory_gb_per_s if stand_in else topology["memory_gb_per_s"]
    info = {
        "core_count": gpu.cores, "fpus_per_core": gpu.fpus_per_core, "clock_rate_ghz": gpu.clock_ghz,
        "device_memory_size": int(pool_bytes / DEVICELESS_SHARE), "l2_cache_size": gpu.l2_mib << 20,
        "memory_bandwidth": int(bandwidth * 1e9), "shared_memory_per_block": 48 << 10,
        "shared_memory_per_core": gpu.shared_kib << 10, "shared_memory_per_block_optin": gpu.shared_kib - 1 << 10,
        "threads_per_warp": 32, "threads_per_block_limit": 1024, "threads_per_core_limit": 2048,
        "registers_per_block_limit": 65536, "registers_per_core_limit": 65536, "block_dim_limit_x": 2**31 - 1,
        "block_dim_limit_y": 65535, "block_dim_limit_z": 65535, "cuda_compute_capability": f"{{major: {gpu.major}}}"}
    config = (f"gpu_device_info {{{' '.join(f'{key}: {value}' for key, value in info.items())}}} "
              f'platform_name: "CUDA" device_description_str: "{gpu.name}" '
              "runtime_version {major: 12 minor: 9} dnn_version_info {major: 9 minor: 10}")
    per_node = min(topology["devices_per_node"], devices)
    return Target(config, f"1x{-(-devices // per_node)}x{per_node}")


def _is_conda() -> bool:
    return Path(sys.prefix, "conda-meta").is_dir()


def _plugin_name() -> str:
    try:
        found = [each.name for each in pkgutil.iter_modules(importlib.import_module("jax_plugins").__path__)]
    except ImportError:
        found = []
    if names := sorted(name for name in found if name.startswith("xla_cuda")):
        return f"jax_plugins.{names[-1]}"
    command = (f'CONDA_OVERRIDE_CUDA=12.9 conda install -c conda-forge jax "jaxlib={REQUIREMENT}=cuda*"'
               if _is_conda() else f'{sys.executable} -m pip install "jax[cuda12]=={REQUIREMENT}"')
    raise UnsupportedError("compiling for GPUs needs the CUDA jaxlib, which is missing. It works without a GPU, and "
                           f"this installs it:\n    {command}")


@functools.cache
def _load_plugin() -> None:
    """The plugin refuses to load without a driver, unless it is told to skip that check."""
    name = _plugin_name()
    check_release()
    from jax._src import xla_bridge
    former = os.environ.get(SKIP_CHECK)
    os.environ[SKIP_CHECK] = "1"
    try:
        xla_bridge._discover_and_register_pjrt_plugins()
        if "cuda" not in xla_bridge._backend_factories:  # JAX has tried before, and given up.
            importlib.import_module(name).initialize()
            for callback in xla_bridge._plugin_callbacks:
                callback(c_api=xla_bridge._backend_factories["cuda"].c_api)
    finally:
        del os.environ[SKIP_CHECK]
        if former is not None:
            os.environ[SKIP_CHECK] = former


@functools.cache
def make_devices(target: Target) -> tuple[Any, ...]:
    """Equal targets give the same devices, so a mesh outlives the Cluster that it came from."""
    _load_plugin()
    from jax.experimental import topologies
    return tuple(topologies.get_topology_desc("tutti", "cuda", target_config=target.config,
                                              topology=target.layout).devices)


def toolkit_options() -> dict[str, str]:
    """JAX finds the CUDA toolkit that pip installs, but not conda's."""
    return {"xla_gpu_cuda_data_dir": each for each in (sys.base_prefix, sys.prefix) if Path(each, "nvvm").is_dir()}
