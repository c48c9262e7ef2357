#!/usr/bin/env python3
"""How much slower the host back end's automatic choice is than the best forced one. The machine should be idle."""

import argparse
import json
import statistics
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


def forced(choice: Choice) -> list[str]:
    return ["--algorithm", choice[0], "--protocol", choice[1]]


def paired_ratio(arguments: argparse.Namespace, op: str, size: int, chosen: Choice, other: Choice) -> float:
    """A virtual machine's speed varies from second to second, so only consecutive launches are compared."""
    def time(choice: Choice) -> float:
        return bench(arguments, op, "--min-bytes", str(size), "--max-bytes", str(size), *forced(choice))[size][1]
    return statistics.median(time(chosen) / time(other) for _ in range(arguments.pairs))


def compare(arguments: argparse.Namespace, op: str) -> float:
    """Sweeps all choices to find the closest alternatives, and times each against the automatic one."""
    times: dict[int, dict[Choice, float]] = defaultdict(dict)
    for choice in 2 * [(algorithm, protocol) for algorithm in ALGORITHMS[op] for protocol in PROTOCOLS]:
        for size, (_, time) in bench(arguments, op, *forced(choice)).items():
            times[size][choice] = min(time, times[size].get(choice, time))
    worst = 1.0
    for size, (chosen, _) in bench(arguments, op).items():
        alternatives = sorted(times[size].keys() - {chosen}, key=times[size].__getitem__)[:3]
        ratio, best = max([(1.0, chosen)] + [(paired_ratio(arguments, op, size, chosen, other), other)
                                             for other in alternatives if times[size][other] < 2 * times[size][chosen]])
        worst = max(worst, ratio)
        print(f"{op:<15} {size:>9} {' '.join(chosen):>24} {' '.join(best):>24} {ratio:>6.2f}", flush=True)
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutti")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--max-bytes", default="16M")
    parser.add_argument("--pairs", type=int, default=9, help="of launches, whose ratios give the median")
    parser.add_argument("--log", type=argparse.FileType("w"), help="gets all timings, for tutti calibrate")
    arguments = parser.parse_args()
    print(f"{'op':<15} {'bytes':>9} {'automatic':>24} {'best forced':>24} {'ratio':>6}")
    print(f"The worst ratio is {max([compare(arguments, op) for op in ALGORITHMS]):.2f}.")


if __name__ == "__main__":
    main()
