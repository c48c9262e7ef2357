"""Times the route from a JAX function to a plan, and compares its figures with those of saved modules.

It needs a Python with the CUDA jaxlib, and the package on its path.
"""

import argparse
import csv
import importlib
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from tables import figure, print_heading, print_row

import tutti.jax

ROOT = Path(__file__).resolve().parents[1]
TOLERANCE = 0.001


def module_in(folder: Path, name: str) -> Any:
    sys.path.append(str(folder))
    return importlib.import_module(name)


def time_one_plan() -> None:
    """Prints the seconds in all, from before JAX is imported, and those in tutti's planner."""
    began = time.perf_counter()
    cluster = tutti.jax.Cluster("h100", devices=128)
    step, shapes = module_in(ROOT / "examples", "transformer").make_step(cluster.mesh(dp=1, fsdp=128, tp=1))
    plan = cluster.plan(step, *shapes)
    planned = time.perf_counter()
    tutti.plan(plan.hlo, cluster.topology, library="nccl", mesh=plan.mesh)
    print(planned - began, time.perf_counter() - planned)


def print_speed() -> None:
    print_heading("From a function to a plan", "work", ["measured"])
    runs = [subprocess.check_output([sys.executable, "-B", __file__, "one"]).split() for _ in range(3)]
    total, own = (statistics.median(map(float, column)) for column in zip(*runs))
    print_row("Llama 70B on 128 H100, in a new process", f"{figure(total)} s")
    print_row("tutti's share of that", f"{own / total:.1%}")
    began = time.perf_counter()
    ranking = tutti.jax.Cluster("h100", devices=128).search(module_in(ROOT / "examples", "transformer").make_step,
                                                            progress=False)
    print_row(f"All {len(ranking) + len(ranking.failures)} meshes of three axes, of which {len(ranking)} compile",
              f"{figure(time.perf_counter() - began)} s")


def plan_row(steps: Any, row: dict[str, str], topology: tutti.Topology) -> tutti.Plan:
    """The saved modules were compiled for an H100 with the row's memory, with XLA's own rematerialization off."""
    import jax
    run = steps.Run(*(convert(row[column]) for column, convert in steps.Run.__annotations__.items()))
    flags = [f"enable_pipelined_{op}=false" for op in ("all_gather", "all_reduce", "reduce_scatter")]
    options = " ".join(f"--xla_gpu_{flag}" for flag in flags + run.xla_gpu_flags.split())
    cluster = tutti.jax.Cluster(topology, run.devices, memory_fraction=run.memory_fraction, architecture="sm_90",
                                xla_options=f"{options} --xla_disable_hlo_passes=rematerialization")
    mesh = cluster.mesh(dp=run.dp, fsdp=run.fsdp, tp=run.tp)
    weights = steps.weight_shapes(run, mesh)
    tokens = jax.ShapeDtypeStruct((run.batch_per_device * run.devices, run.sequence), "int32",
                                  sharding=jax.NamedSharding(mesh, jax.P(steps.BATCH)))
    step = jax.jit(steps.train, static_argnums=0, donate_argnums=(1, 2, 3),
                   out_shardings=(*[jax.tree.map(lambda each: each.sharding, weights)] * 3, None))
    return cluster.plan(step, run, weights, weights, weights, tokens)


def compare_steps(folder: Path, part: str) -> bool:
    steps = module_in(folder, "make_steps")
    print_heading("Through a Cluster, against the saved module", "row", ["step time", "peak memory"])
    worst = 0.0
    for row in csv.DictReader((folder / "steps.csv").read_text().splitlines()):
        if part in row["name"]:
            topology = tutti.Topology(row["gpu"], **{key: row[key] for key in
                                                     ("memory_gib", "memory_gb_per_s", "nic_gb_per_s") if row[key]})
            ours = plan_row(steps, row, topology)
            saved = tutti.plan(folder / f"{row['name']}.hlo.gz", topology, library="nccl")
            gaps = [ours.step_time_us / saved.step_time_us - 1, ours.peak_bytes / saved.peak_bytes - 1]
            print_row(row["name"], *(f"{gap:+.2%}" for gap in gaps))
            worst = max(worst, abs(gaps[0]), abs(gaps[1]))
    return worst <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "one", "steps"], help="`one` times a single plan")
    parser.add_argument("--steps", type=Path, default=ROOT.parent / "shared" / "steps", help="the published steps")
    parser.add_argument("--rows", default="", help="compare only the rows with this in their names")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        print_speed()
    elif arguments.what == "one":
        time_one_plan()
    elif not compare_steps(arguments.steps, arguments.rows):
        sys.exit(f"Some figures differ by more than {TOLERANCE:.1%}.")


if __name__ == "__main__":
    main()
