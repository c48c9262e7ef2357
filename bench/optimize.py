#!/usr/bin/env python3
"""Times 1,000 independent all-reduces of 256 bytes on 2 ranks, with --optimize and without: optimize.py TUTTI_BINARY"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

COUNT = 1000
LAUNCHES = 9
REPEAT = 2000


def program() -> dict[str, Any]:
    inputs = [{"name": f"x{i}", "op": "parameter", "shape": "f32[64]"} for i in range(COUNT)]
    sums = [{"name": f"sum{i}", "op": "all-reduce", "operands": [f"x{i}"], "reduce": "sum"} for i in range(COUNT)]
    root = {"name": "all", "op": "tuple", "operands": [f"sum{i}" for i in range(COUNT)]}
    return {"replicas": 2, "instructions": [*inputs, *sums, root]}


def time_us(binary: str, path: Path, *options: str) -> float:
    done = subprocess.run([binary, "run", path, "--repeat", str(REPEAT), "--format", "json", *options],
                          capture_output=True, check=True)
    return float(json.loads(done.stdout)["time_us"])


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "sums.json")
        path.write_text(json.dumps(program()))
        pairs = [(time_us(binary, path), time_us(binary, path, "--optimize")) for _ in range(LAUNCHES)]
    plain, optimized = (statistics.median(times) for times in zip(*pairs))
    ratios = [before / after for before, after in pairs]
    print("| plain, µs | optimized, µs | ratio | least and most of a pair |\n| ---: | ---: | ---: | ---: |")
    print(f"| {plain:.0f} | {optimized:.0f} | {plain / optimized:.1f}× | {min(ratios):.1f}× to {max(ratios):.1f}× |")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
