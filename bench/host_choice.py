#!/usr/bin/env python3
"""How much slower the host back end's automatic choice is than the best forced one. The machine should be idle."""

import argparse
import json
import subprocess
from collections import defaultdict

ALGORITHMS = {"all-reduce": ["ring", "tree", "one-shot", "two-shot", "halving-doubling"],
              "all-gather": ["ring", "one-shot", "halving-doubling"],
              "reduce-scatter": ["ring", "one-shot", "halving-doubling"],
              "all-to-all": ["direct"]}
PROTOCOLS = ["simple", "ll", "ll128"]
Choice = tuple[str, str]


def bench(arguments: argparse.Namespace, op: str, *options: str) -> dict[int, tuple[Choice, float]]:
    output = subprocess.run([arguments.tutti, "bench", op, "--ranks", str(arguments.ranks), "--max-bytes",
                             arguments.max_bytes, "--batch-ms", "2", "--format", "json", *options],
                            stdout=subprocess.PIPE, text=True, check=True).stdout
    if arguments.log:
        arguments.log.write(output)
    return {row["bytes"]: ((row["algorithm"], row["protocol"]), row["time_us"]) for row in json.loads(output)["rows"]}


def compare(arguments: argparse.Namespace, op: str) -> float:
    """The automatic choice is timed as the forced one that it equals, so both get the same number of tries."""
    times: dict[int, dict[Choice, float]] = defaultdict(dict)
    for _ in range(arguments.launches):
        for algorithm in ALGORITHMS[op]:
            for protocol in PROTOCOLS:
                rows = bench(arguments, op, "--algorithm", algorithm, "--protocol", protocol)
                for size, (choice, time) in rows.items():
                    times[size][choice] = min(time, times[size].get(choice, time))
    worst = 1.0
    for size, (chosen, _) in bench(arguments, op).items():
        best = min(times[size], key=times[size].__getitem__)
        ratio = times[size][chosen] / times[size][best]
        worst = max(worst, ratio)
        print(f"{op:<15} {size:>9} {' '.join(chosen):>24} {times[size][chosen]:>10.2f} "
              f"{' '.join(best):>24} {times[size][best]:>10.2f} {ratio:>6.2f}", flush=True)
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutti")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--max-bytes", default="16M")
    parser.add_argument("--launches", type=int, default=3, help="of which each time is the best")
    parser.add_argument("--log", type=argparse.FileType("w"), help="gets all timings, for tutti calibrate")
    arguments = parser.parse_args()
    print(f"{'op':<15} {'bytes':>9} {'automatic':>24} {'us':>10} {'best forced':>24} {'us':>10} {'ratio':>6}")
    print(f"The worst ratio is {max([compare(arguments, op) for op in ALGORITHMS]):.2f}.")


if __name__ == "__main__":
    main()
