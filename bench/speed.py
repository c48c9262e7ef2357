"""Measures tutti beside its peers, and prints the figures of docs/performance.md. The machine should be idle."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import peers
import planner_scaling
import planner_speed
import plot
import runtime_limits
import runtime_speed
from launching import Rig

SHARED = Path("../shared")
DUMPS = {"Mixtral 8x7B": "dumps/gpu_mixtral_8x7b_bf16_1x8.hlo.gz",
         "Llama 8B, unrolled": "corpus/large/llama8b_unrolled_256/module.hlo.gz",
         "the same as protobuf JSON": "corpus/large/llama8b_unrolled_256/module.json.gz"}
OPTIMIZED_DUMPS = {"Mixtral 8x7B": DUMPS["Mixtral 8x7B"], "Llama 405B": "dumps/gpu_llama31_405b_bf16_64x8.hlo"}
COMMUNICATOR = ["collectives", "crowded", "all-reduces", "overlap", "limits"]


@dataclass
class Run:
    rig: Rig
    arguments: argparse.Namespace
    scratch: Path

    def fetch(self, peer: str) -> bool:
        return peers.fetch(self.rig.peers, peer)

    def with_mpis(self) -> Rig:
        self.fetch("openmpi")
        self.fetch("mpich")
        return self.rig

    def script(self, peer: str, name: str, *words: str | Path) -> None:
        """Runs a benchmark with the peer's Python."""
        if self.fetch(peer):
            subprocess.run([self.rig.peers / peer / "bin" / "python", "-B", peers.BENCH / name, *words], check=True,
                           env=os.environ | {"PYTHONPATH": str(self.rig.binaries.parent / "python")})


def collectives(run: Run) -> None:
    curves = runtime_speed.collectives(run.with_mpis())
    if run.arguments.plot:
        run.arguments.plot.write_text(plot.draw(curves))


def exists(path: Path, option: str) -> bool:
    if not path.exists():
        print(f"{path} is left out, since it does not exist; {option} names another.", file=sys.stderr)
    return path.exists()


def find_dumps(run: Run, defaults: dict[str, str]) -> dict[str, Path]:
    paths = {path.name: path for path in run.arguments.dump} or {name: SHARED / path for name, path in defaults.items()}
    return {name: path for name, path in paths.items() if exists(path, "--dump")}


def dumps(run: Run) -> None:
    paths = find_dumps(run, DUMPS)
    if paths:
        run.fetch("jaxlib")
        planner_speed.read_dumps(run.rig, paths, run.scratch)


def optimizer(run: Run) -> None:
    planner_scaling.optimizing_time(run.rig, find_dumps(run, OPTIMIZED_DUMPS), run.scratch)
    planner_scaling.optimized_run(run.rig, run.scratch)


def loops(run: Run) -> None:
    planner_scaling.long_loops(run.rig, run.scratch)
    planner_scaling.pipelines(run.rig, run.scratch)


def accuracy(run: Run) -> None:
    if exists(run.arguments.measured, "--measured"):
        subprocess.run([peers.BENCH / "accuracy", run.arguments.measured], check=True)


PARTS: dict[str, Callable[[Run], None]] = {
    "collectives": collectives,
    "crowded": lambda run: runtime_speed.crowded(run.with_mpis()),
    "all-reduces": lambda run: runtime_speed.other_all_reduces(run.with_mpis()),
    "overlap": lambda run: runtime_speed.overlap(run.with_mpis()),
    "limits": lambda run: runtime_limits.limits(run.rig),
    "replay": lambda run: runtime_limits.replay(run.rig),
    "pytorch": lambda run: run.script("pytorch", "torch_speed.py"),
    "jax": lambda run: run.script("jaxlib", "jax_psum.py"),
    "compute": lambda run: run.script("jaxlib", "compute_speed.py", run.rig.binaries / "tutti"),
    "dumps": dumps,
    "scaling": lambda run: planner_speed.scaling(run.rig, run.scratch),
    "optimizer": optimizer,
    "loops": loops,
    "search": lambda run: run.script("jaxlib-cuda", "jax_route.py", "speed"),
    "accuracy": accuracy,
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--binaries", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=[*PARTS, "communicator"], nargs="+", default=list(PARTS), metavar="PART",
                        help=f"of {', '.join(PARTS)}; communicator stands for the first {len(COMMUNICATOR)}")
    parser.add_argument("--launches", type=int, default=3, help="of each side")
    parser.add_argument("--batch-ms", type=float, default=5, help="the length of a batch of collectives")
    parser.add_argument("--dump", type=Path, nargs="+", default=[], help=f"programs to read, in place of {SHARED}'s")
    parser.add_argument("--measured", type=Path, default=SHARED, help="the measurements, as for bench/accuracy")
    parser.add_argument("--plot", type=Path, help="where to save the collectives' speed-ups, as SVG")
    arguments = parser.parse_args()
    if "communicator" in arguments.only:
        arguments.only += COMMUNICATOR
    return arguments


def main() -> None:
    arguments = read_arguments()
    rig = Rig(arguments.binaries.resolve(), arguments.peers.resolve(), arguments.launches, arguments.batch_ms)
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in PARTS.items():
            if name in arguments.only:
                part(Run(rig, arguments, Path(scratch)))
                sys.stdout.flush()  # The next part may print from another process.


if __name__ == "__main__":
    main()
