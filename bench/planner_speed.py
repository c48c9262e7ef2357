"""Compares the planner's speed with XLA's parser and jansson, and measures how it scales."""

import gzip
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import programs
from launching import Command, Rig, output_of
from tables import figure, print_heading, print_row

COMMANDS = ["plan", "check"]
XLA_PARSE = """import sys, time
from jaxlib import _hlo
text = open(sys.argv[1]).read()
began = time.perf_counter()
module = _hlo.hlo_module_from_text(text)
print(time.perf_counter() - began)"""
XLA_SERIALIZE = """import sys
from jaxlib import _hlo
open(sys.argv[2], "wb").write(_hlo.hlo_module_from_text(open(sys.argv[1]).read()).as_serialized_hlo_module_proto())"""
XLA_LOAD = XLA_PARSE.replace("[1])", "[1], 'rb')").replace("hlo_module_from_text",
                                                           "HloModule.from_serialized_hlo_module_proto")
Sides = dict[str, Callable[[], list[float]]]


def cost_of(rig: Rig, command: str, program: Path) -> list[float]:
    """The seconds and peak bytes of a process. It runs under GNU time, since a direct child inherits our peak."""
    peak = program.with_suffix(".peak")
    began = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", peak, rig.binaries / "tutti", *command.split(), program],
                   stdout=subprocess.DEVNULL, check=True)
    return [time.perf_counter() - began, int(peak.read_text()) * 1024]


def seconds_printed_by(command: Command) -> list[float]:
    return [float(output_of(command))]


def read_dump(rig: Rig, name: str, dump: Path, scratch: Path) -> None:
    text = gzip.decompress(dump.read_bytes()) if dump.suffix == ".gz" else dump.read_bytes()
    path = scratch / "dump"
    path.write_bytes(text)
    is_json = text.lstrip().startswith(b"{")
    peer: Command = [rig.binaries / "jansson_load", path] if is_json else [rig.peers / "jaxlib/bin/python", "-c",
                                                                           XLA_PARSE, path]
    if not os.path.exists(peer[0]):
        print(f"{name} is left out: there is no {peer[0]}", file=sys.stderr)
        return
    race_reading(rig, name, path, peer, "jansson" if is_json else "XLA")
    if not is_json:
        binary = scratch / "dump.pb"
        output_of([peer[0], "-c", XLA_SERIALIZE, path, binary])
        race_reading(rig, "the same as binary protobuf", binary, [peer[0], "-c", XLA_LOAD, binary], "XLA")


def race_reading(rig: Rig, name: str, path: Path, peer: Command, peer_name: str) -> None:
    sides: Sides = {"tutti": partial(cost_of, rig, "plan", path), "peer": partial(seconds_printed_by, peer)}
    size = path.stat().st_size
    best = rig.race(sides)
    (seconds, peak), (peer_seconds,) = best["tutti"], best["peer"]
    print_row(f"{name}, {size / 1e6:.1f} MB", figure(seconds * 1e3),
              f"{figure(peer_seconds * 1e3)} ({peer_name})", f"**{seconds / peer_seconds:.2f}×**",
              f"{peak / size:.1f}×")


def read_dumps(rig: Rig, dumps: dict[str, Path], scratch: Path) -> None:
    print_heading("All of `tutti plan`, beside a peer that only parses", "program",
                  ["tutti, ms", "peer, ms", "time over the peer's", "peak memory over the text"])
    for name, dump in dumps.items():
        read_dump(rig, name, dump, scratch)


def growth(rig: Rig, small: Path, large: Path) -> Iterator[str]:
    for command in COMMANDS:
        sides: Sides = {"small": partial(cost_of, rig, command, small), "large": partial(cost_of, rig, command, large)}
        best = rig.race(sides)
        time_ratio, memory_ratio = (a / b for a, b in zip(best["large"], best["small"]))
        yield f"{time_ratio:.1f}×, {memory_ratio:.1f}× ({figure(best['large'][0])} s)"


def scaling(rig: Rig, scratch: Path) -> None:
    small, large = scratch / "small.hlo", scratch / "large.hlo"
    print_heading("Growth of time and of memory, and the larger program's time", "program",
                  (f"`{command}`" for command in COMMANDS))
    for name, form in programs.FORMS.items():
        small.write_text(programs.module(form(40_000)))
        large.write_text(programs.module(form(400_000)))
        print_row(f"{name}: 40,000 to 400,000 instructions", *growth(rig, small, large))
    for path, devices in [(small, 1024), (large, 131_072)]:
        path.write_text(programs.module(programs.over_a_mesh(10_000, devices), devices))
    print_row("10,000 collectives: 1,024 to 131,072 devices", *growth(rig, small, large))
