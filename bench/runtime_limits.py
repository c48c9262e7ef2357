"""The host back end beside bare loops, and beside its own predictions."""

import json
import re
import statistics
import tempfile
from functools import partial
from os import sched_getaffinity
from pathlib import Path

from launching import SIZES, Command, Rig, Times, medians, output_of
from runtime_speed import print_sizes, print_times
from tables import figure, print_heading, print_row, size_label

DEMO = Path(__file__).parent.parent / "examples" / "fsdp_loop.json"


def paired_ratios(slower: list[Times], quicker: list[Times]) -> list[float]:
    """A virtual machine's speed varies from second to second, so only launches of one turn are compared."""
    return medians([a / b for a, b in zip(*turn)] for turn in zip(slower, quicker))


def count_system_calls(rig: Rig, batch_ms: float) -> int:
    """Of all ranks and threads, apart from the yields and sleeps of a rank whose peer is late."""
    with tempfile.NamedTemporaryFile("r") as log:
        output_of(["strace", "-f", "-c", "-U", "calls", "-e", "trace=!sched_yield,futex", "-o", log.name,
                   rig.binaries / "tutti", "bench", "all-reduce", "--max-bytes", "64", "--batch-ms", str(batch_ms)])
        return int(re.findall(r"(\d+) total", Path(log.name).read_text())[0])


def all_reduces(rig: Rig) -> None:
    times = rig.take_turns({"processes": partial(rig.bench, "all-reduce", launcher=rig.tutti().start()),
                            "bare": partial(rig.bare_loop, "f32"),
                            "threads": partial(rig.bench, "all-reduce"),
                            "general": partial(rig.bench, "all-reduce", "--backend-option", "flat_schedule=off"),
                            "bf16": partial(rig.bench, "all-reduce", "--type", "bf16"),
                            "bare bf16": partial(rig.bare_loop, "bf16")})
    print_sizes("The all-reduce of `tutti bench` in shared memory, beside a bare loop")
    print_times("bare loop", medians(times["bare"]))
    for name, slower, quicker in [("time of threads over that", "threads", "bare"),
                                  ("time of processes over that", "processes", "bare"),
                                  ("bytes a second of bf16 over f32's", "threads", "bf16"),
                                  ("the same for the bare loop", "bare", "bare bf16"),
                                  ("time with `flat_schedule=off` over that with it on", "general", "threads")]:
        ratios = paired_ratios(times[slower], times[quicker])
        print_row(name, *(f"{ratio:.2f}×" for ratio in ratios), f"**{statistics.geometric_mean(ratios):.2f}×**")
    print(f"\nBesides yields and sleeps, a process makes {count_system_calls(rig, 1):,} system calls for batches of "
          f"1 ms of 64-byte calls, and {count_system_calls(rig, 100):,} for batches of 100 ms.")


def copies(rig: Rig) -> None:
    sizes = SIZES[3:]
    print_heading("All-gather and all-to-all beside a bare copy", "", map(size_label, sizes))
    for op in "all-gather", "all-to-all":
        for memory, way in ("shared", "bare copy"), ("private", "bare copy through a FIFO"):
            times = rig.take_turns({
                "bare": partial(rig.bare_loop, f"{op}/{memory}", sizes),
                "tutti": partial(rig.tutti().time, [f"{op}/plain/{memory}"], sizes, rig.batch_ms, 30)})
            print_row(f"{op} in {memory} memory: {way}, µs", *map(figure, medians(times["bare"])))
            print_row("tutti's time over that",
                      *(f"{ratio:.2f}×" for ratio in paired_ratios(times["tutti"], times["bare"])))


def limits(rig: Rig) -> None:
    if (rig.binaries / "bare_loop").exists():  # It needs AVX2.
        all_reduces(rig)
        copies(rig)


def replay(rig: Rig) -> None:
    """The demo's program, and its two collectives on 2 devices, which then have a core each."""
    cores = sorted(sched_getaffinity(0))
    pair = {"replicas": 2, "instructions": [
        {"name": "shard", "op": "parameter", "shape": "f32[128,256]"},
        {"name": "gather", "op": "all-gather", "operands": ["shard"], "dimensions": [0]},
        {"name": "scatter", "op": "reduce-scatter", "operands": ["gather"], "reduce": "mean", "dimensions": [0]}]}
    print_heading("Measured over predicted time in a replay", "", ["all-gather", "reduce-scatter"])
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(pair, file)
        file.flush()
        for name, program, count in [("8 devices on 2 cores", DEMO, 2), ("8 devices on 1 core", DEMO, 1),
                                     ("2 devices on 2 cores", Path(file.name), 2)]:
            command: Command = ["taskset", "-c", ",".join(map(str, cores[:count])), rig.binaries / "tutti", "run",
                                program, "--compute", "skip", "--format", "json"]
            ratios = medians([each["measured_us"] / each["predicted_us"]
                              for each in json.loads(output_of(command))["collectives"]]
                             for _ in range(3 * rig.launches))
            print_row(name, *(f"{ratio:.2f}×" for ratio in ratios))
