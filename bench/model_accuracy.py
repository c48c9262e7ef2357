#!/usr/bin/env python3
"""How far the cost model is from published NCCL and RCCL timings, by system.

Everything goes through tutti calibrate and tutti cost. docs/performance.md explains the columns.
"""

import argparse
import csv
import json
import math
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tables import print_heading, print_row

Row = dict[str, str]
Shape = tuple[int, int, int]
SCORED = {"all_reduce", "all_gather", "reduce_scatter"}
# By the start of a system's name.
PRESETS = {"a100": "a100", "h100": "h100", "gh200": "h100", "b200": "b200", "mi250": "mi250x", "mi300": "mi300x",
           "mi325": "mi325x", "mi35": "mi355x"}
COLUMNS = ["preset", "calibrated", "left out", "between"]
# A little above what the model reaches, since a last bit can send the fit to another minimum.
LIMITS = [(0.25, 0.75), (0.06, 0.27), (0.13, 0.43)]


def shape(row: Row) -> Shape:
    return int(row["nodes"]), int(row["devices_per_node"]), int(row["groups"])


class Study:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def tutti(self, *arguments: str, given: str = "") -> str:
        return subprocess.run([self.binary, *arguments], input=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True, check=True).stdout

    def calibrate(self, rows: list[Row], preset: str, name: str) -> str:
        path = str(self.folder / f"{name}.json")
        table = "\n".join(",".join(cells) for cells in [list(rows[0]), *(list(row.values()) for row in rows)])
        self.tutti("calibrate", "-", "--topology", preset, "-o", path, given=table)
        return path

    def predict(self, topology: str, row: Row) -> float:
        options = [text for key in ("bytes", "nodes", "devices_per_node", "groups", "algorithm")
                   for text in ("--" + key.replace("_", "-"), row[key])]
        answer = self.tutti("cost", row["op"].replace("_", "-"), "--topology", topology, "--format", "json", *options)
        return float(json.loads(answer)["time_us"])

    def errors(self, topology: str, rows: list[Row]) -> list[float]:
        return [abs(self.predict(topology, row) / float(row["time_us"]) - 1) for row in rows if row["op"] in SCORED]

    def study(self, system: str, rows: list[Row]) -> list[list[float]]:
        """The errors of each column. A configuration is a shape of groups, with all of its operations and sizes."""
        preset = next(preset for start, preset in PRESETS.items() if system.startswith(start))
        shapes = sorted({shape(row) for row in rows})
        left_out: dict[Shape, list[float]] = {}
        for each in shapes if len(shapes) > 1 else []:
            topology = self.calibrate([row for row in rows if shape(row) != each], preset, system + "-part")
            left_out[each] = self.errors(topology, [row for row in rows if shape(row) == each])
        return [self.errors(preset, rows), self.errors(self.calibrate(rows, preset, system), rows),
                sum(left_out.values(), []), sum((left_out[each] for each in shapes[1:-1]), [])]

    def ring_or_tree(self, system: str, rows: list[Row]) -> tuple[int, int]:
        """In how many of the cases that have both, the calibrated model picks the faster."""
        cases = defaultdict(list)
        for row in rows:
            if row["algorithm"] in ("ring", "tree"):
                cases[row["op"], shape(row), row["bytes"]].append(row)
        pairs = [pair for pair in cases.values() if len(pair) == 2]
        topology = str(self.folder / f"{system}.json")
        return sum(min(pair, key=lambda row: float(row["time_us"])) is
                   min(pair, key=lambda row: self.predict(topology, row)) for pair in pairs), len(pairs)


def p90(errors: list[float]) -> float:
    return sorted(errors)[math.ceil(0.9 * len(errors)) - 1]


def print_errors(name: str, columns: list[list[float]]) -> None:
    cells = [f"{statistics.median(errors):.1%} / {p90(errors):.1%}" if errors else "" for errors in columns]
    print_row(name, f"{len(columns[0]):,}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutti")
    parser.add_argument("timings", help="a CSV of the form that tutti calibrate reads")
    parser.add_argument("--check", action="store_true", help="fail if the model has got worse on the published timings")
    arguments = parser.parse_args()
    systems: dict[str, list[Row]] = defaultdict(list)
    with open(arguments.timings, newline="") as file:
        for row in csv.DictReader(file):
            systems[row["system"]].append(row)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        study = Study(arguments.tutti, Path(folder))
        results = list(pool.map(study.study, systems, systems.values()))
        print_heading("Error of all-reduce, all-gather and reduce-scatter", "system", ["rows", *COLUMNS])
        for system, columns in zip(systems, results):
            print_errors(system, columns)
        pooled = [[error for columns in results for error in columns[i]] for i in range(len(COLUMNS))]
        print_errors("**pooled**", pooled)
        print()
        for system, rows in systems.items():
            right, cases = study.ring_or_tree(system, rows)
            if cases:
                print(f"On {system}, the fit picks the faster of ring and tree in {right} of {cases} cases.")
    for name, errors, (median, high) in zip(COLUMNS, pooled, LIMITS if arguments.check else []):
        if statistics.median(errors) > median or p90(errors) > high:
            raise SystemExit(f"The pooled error of the column '{name}' is above {median:.0%} / {high:.0%}.")


if __name__ == "__main__":
    main()
