"""Measures what --optimize costs and gains, and how planning depends on the trips of a loop and on pipeline stages."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Callable

import programs
from launching import Command, Rig, output_of
from tables import figure, print_heading, print_row

INSTRUCTIONS = 400_000
FEW_TRIPS, MANY_TRIPS = 10, 100_000_000
LOOPS: dict[str, Callable[[int], programs.Json]] = {
    "an all-reduce in each trip": programs.counted_loop,
    "an all-reduce in every 4th trip": partial(programs.periodic_loop, period=4),
    "an all-reduce in every 10,000th trip": partial(programs.periodic_loop, period=10_000),
    "a pipeline of 4 stages, with sends": partial(programs.pipeline, stages=4),
}


def seconds_of(command: Command) -> list[float]:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return [time.perf_counter() - began]


def best_ms(rig: Rig, *commands: Command, rounds: int = 1) -> list[float]:
    """Of tutti with each list of arguments. Short commands need more rounds."""
    sides: dict[int, Callable[[], list[float]]] = {
        i: partial(seconds_of, [rig.binaries / "tutti", *words]) for i, words in enumerate(commands)}
    races = [rig.race(sides) for _ in range(rounds)]
    return [1e3 * min(race[i][0] for race in races) for i in sides]


def saved(program: programs.Json, path: Path) -> Path:
    path.write_text(json.dumps(program))
    return path


def optimizing_time(rig: Rig, dumps: dict[str, Path], scratch: Path) -> None:
    def measure(name: str, path: Path) -> None:
        plain, optimized = best_ms(rig, ["plan", path], ["plan", path, "--optimize"])
        print_row(name, figure(plain), figure(optimized), f"**{optimized / plain:.1f}×**")

    print_heading("The time of `plan --optimize` over a plain plan", "program", ["plain, ms", "optimized, ms", "ratio"])
    made = scratch / "made.hlo"
    forms = [(name, form, INSTRUCTIONS) for name, form in programs.FORMS.items()]
    for name, form, instructions in [*forms, ("long-lived buffers", programs.long_lived, INSTRUCTIONS // 10)]:
        made.write_text(programs.module(form(instructions)))
        measure(f"{name}, {instructions:,} instructions", made)
    for name, path in dumps.items():
        measure(name, path)


def optimized_run(rig: Rig, scratch: Path) -> None:
    def time_us(*options: str) -> list[float]:
        command: Command = [rig.binaries / "tutti", "run", path, "--repeat", "2000", "--format", "json", *options]
        return [json.loads(output_of(command))["time_us"]]

    path = saved(programs.independent_sums(1000), scratch / "sums.json")
    (plain,), (optimized,) = rig.race({"plain": time_us, "optimized": partial(time_us, "--optimize")}).values()
    print_heading("A run with `--optimize`, on 2 host ranks", "program", ["plain, µs", "optimized, µs", "speed-up"])
    print_row("1,000 independent all-reduces of 256 B", figure(plain), figure(optimized),
              f"**{plain / optimized:.1f}×**")


def long_loops(rig: Rig, scratch: Path) -> None:
    commands: dict[str, Command] = {"plan": ["plan"], "check": ["check"], "plan --optimize": ["plan", "--optimize"],
                                    "report": ["report", "-o", scratch / "report.html"]}
    print_heading("The time for a loop of 100 million trips over that for 10, and its own time", "loop",
                  (f"`{name}`" for name in commands))
    for name, form in LOOPS.items():
        paths = [saved(form(trips), scratch / f"loop{trips}.json") for trips in (FEW_TRIPS, MANY_TRIPS)]
        times = [best_ms(rig, *([*words, path] for path in paths), rounds=5) for words in commands.values()]
        print_row(name, *(f"{many / few:.1f}× ({figure(many)} ms)" for few, many in times))


def pipelines(rig: Rig, scratch: Path) -> None:
    print_heading("Pipelines of 2,000 microbatches, whose stages all differ", "stages", ["`plan`, ms", "`check`, ms"])
    for stages in (4, 16, 64, 256):
        path = saved(programs.pipeline(2000, stages), scratch / "pipeline.json")
        print_row(str(stages), *map(figure, best_ms(rig, ["plan", path], ["check", path])))
