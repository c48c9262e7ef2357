#!/usr/bin/env python3
"""Compares the time and the rounding error of a reproducible all-reduce with those of ring and tree."""

import argparse
import json
import math
import random
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any

VARIANTS = {"ring": ["--algorithm", "ring"], "tree": ["--algorithm", "tree"], "reproducible": ["--reproducible"]}
FREE_CHOICE = ["--algorithm", "auto"]
RANKS = [8, 64]
PER_NODE = 8
NPY_TYPES = {"bf16": "|V2", "f16": "<f2", "f32": "<f4"}
SIZES = {"4 KiB": "4K", "1 MiB": "1M", "256 MiB": "256M"}
HOST_SIZES = ["4 KiB", "1 MiB"]


def ask(tutti: str, *arguments: str) -> Any:
    return json.loads(subprocess.run([tutti, *arguments, "--format", "json"], stdout=subprocess.PIPE,
                                     check=True).stdout)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print_row(*["---:"] * len(columns))


def encode(values: list[float], element: str) -> bytes:
    if element != "bf16":
        return struct.pack(f"<{len(values)}{'e' if element == 'f16' else 'f'}", *values)
    words = struct.unpack(f"<{len(values)}I", encode(values, "f32"))
    return struct.pack(f"<{len(values)}H", *((word + 0x7FFF + (word >> 16 & 1)) >> 16 for word in words))


def decode(data: bytes, element: str) -> list[float]:
    if element == "bf16":
        return decode(b"".join(b"\0\0" + data[i:i + 2] for i in range(0, len(data), 2)), "f32")
    return [value for value, in struct.iter_unpack("<e" if element == "f16" else "<f", data)]


def all_reduce(tutti: str, element: str, inputs: list[bytes], count: int, options: list[str]) -> list[float]:
    """The first rank's result, on the host back end, with the ranks laid out as on nodes of GPUs."""
    header = repr({"descr": NPY_TYPES[element], "fortran_order": False, "shape": (len(inputs), count)}).encode()
    program = {"replicas": len(inputs), "instructions": [
        {"name": "x", "op": "parameter", "shape": f"{element}[{count}]"},
        {"name": "sum", "op": "all-reduce", "operands": ["x"], "reduce": "sum"}]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "0.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + b"".join(inputs))
        Path(folder, "sum.json").write_text(json.dumps(program))
        ask(tutti, "run", f"{folder}/sum.json", "--inputs", folder, "--outputs", f"{folder}/out", "--set",
            f"devices_per_node={PER_NODE}", *options)
        return decode(Path(folder, "out", "0.npy").read_bytes()[-len(inputs[0]):], element)


def relative_error(values: list[float], exact: list[float]) -> str:
    return f"{math.dist(values, exact) / math.hypot(*exact):.1e}"


def print_errors(tutti: str, count: int) -> None:
    print_heading("Error against the f64 sum:", "type", "ranks", *VARIANTS, "f64 sum, rounded once")
    for element in NPY_TYPES:
        for ranks in RANKS:
            draw = random.Random(ranks)
            inputs = [encode([draw.gauss(0, 1) for _ in range(count)], element) for _ in range(ranks)]
            exact = [math.fsum(column) for column in zip(*(decode(each, element) for each in inputs))]
            results = [all_reduce(tutti, element, inputs, count, options) for options in VARIANTS.values()]
            results.append(decode(encode(exact, element), element))
            print_row(element, ranks, *(relative_error(result, exact) for result in results))


def microseconds(time_us: float) -> str:
    return f"{time_us:,.0f}" if time_us >= 100 else f"{time_us:.1f}"


def print_predictions(tutti: str) -> None:
    print_heading("Predicted time (µs):", "topology", "ranks", "size", *VARIANTS, "free choice", "reproducible / free")
    for topology in ["h100", "mi300x"]:
        for ranks in RANKS:
            for label, size in SIZES.items():
                times = [ask(tutti, "cost", "all-reduce", "--bytes", size, "--topology", topology, "--nodes",
                             str(ranks // PER_NODE), "--devices-per-node", str(PER_NODE), "--library", "tutti",
                             *options)["time_us"] for options in [*VARIANTS.values(), FREE_CHOICE]]
                print_row(f"`{topology}`", ranks, label, *map(microseconds, times), f"{times[-2] / times[-1]:.1f}×")


def print_host_times(tutti: str, launches: int) -> None:
    print_heading("Measured time on the host (µs):", "ranks", "size", *VARIANTS)
    for ranks in RANKS:
        for label in HOST_SIZES:
            rounds = [[ask(tutti, "bench", "all-reduce", "--ranks", str(ranks), "--type", "bf16", "--min-bytes",
                           SIZES[label], "--max-bytes", SIZES[label], *options)["rows"][0]["time_us"]
                       for options in VARIANTS.values()] for _ in range(launches)]
            print_row(ranks, label, *(microseconds(min(times)) for times in zip(*rounds)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutti")
    parser.add_argument("--elements", type=int, default=16384, help="of each rank, for the errors")
    parser.add_argument("--launches", type=int, default=3, help="of which the best counts; 0 times nothing")
    arguments = parser.parse_args()
    print_errors(arguments.tutti, arguments.elements)
    print_predictions(arguments.tutti)
    if arguments.launches:
        print_host_times(arguments.tutti, arguments.launches)


if __name__ == "__main__":
    main()
