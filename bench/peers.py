"""Fetches the libraries that tutti is compared with from conda-forge, each into an environment of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PACKAGES = {"openmpi": ["openmpi=5"],
            "mpich": ["mpich"],
            "jaxlib": ["jax=0.10.2", "jaxlib=0.10.2=cpu*"],
            "jaxlib-cuda": ["python=3.12", "jax=0.10.2", "jaxlib=0.10.2=cuda129*"],
            "pytorch": ["python=3.12", "pytorch-cpu=2.13", "numpy"]}


def fetch(folder: Path, name: str) -> bool:
    """Says whether the peer is there afterwards."""
    prefix = folder / name
    if not (prefix / "complete").exists():
        if not shutil.which("micromamba"):
            print(f"{name} is left out, since there is no micromamba to fetch it.", file=sys.stderr)
            return False
        print(f"Fetching {name} into {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", *PACKAGES[name]],
                       env=os.environ | {"CONDA_OVERRIDE_CUDA": "12.9"}, stdout=subprocess.DEVNULL, check=True)
        (prefix / "complete").touch()
    if (prefix / "bin" / "mpicc").exists():
        subprocess.run([prefix / "bin" / "mpicc", "-O3", "-D_GNU_SOURCE", f"-I{BENCH.parent}",
                        BENCH / "collective_loop.c", BENCH / "library_mpi.c", "-lm", f"-Wl,-rpath,{prefix}/lib",
                        "-o", prefix / "bin" / "mpi_loop"],
                       env=os.environ | {"OMPI_CC": "gcc", "MPICH_CC": "gcc"}, check=True)
    return True
