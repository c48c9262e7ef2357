#!/usr/bin/env python3
"""Times tutti plan --optimize as more buffers are long-lived: optimize_scaling.py TUTTI_BINARY [COUNT...]"""

import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

COUNTS = [1000, 4000, 16000, 32000]
REPLICAS = 8
PREAMBLE = f"""HloModule scaling, is_scheduled=true, replica_count={REPLICAS}
sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
ENTRY main {{
total0 = f32[64] parameter(0)
"""


def make(i: int, size: int) -> Iterator[str]:
    yield f"seed{i} = f32[] constant({i})"
    yield f"shard{i} = f32[{size}] broadcast(seed{i}), dimensions={{}}"


def gather(i: int, size: int) -> Iterator[str]:
    yield from make(i, size)
    yield f"kept{i} = f32[{size * REPLICAS}] all-gather(shard{i}), replica_groups={{}}, dimensions={{0}}"


def reduce(i: int, size: int) -> Iterator[str]:
    yield from make(i, size)
    yield f"kept{i} = f32[{size}] all-reduce(shard{i}), replica_groups={{}}, to_apply=sum"


def use(i: int, index: int) -> Iterator[str]:
    yield f"part{i} = f32[64] slice(kept{i}), slice={{[0:64]}}"
    yield f"total{index + 1} = f32[64] add(total{index}, part{i})"


def in_two_phases(sizes: list[int], produce: Callable[[int, int], Iterator[str]], order: list[int]) -> Iterator[str]:
    for i, size in enumerate(sizes):
        yield from produce(i, size)
    for index, i in enumerate(order):
        yield from use(i, index)


def stack(sizes: list[int]) -> Iterator[str]:
    return in_two_phases(sizes, gather, list(reversed(range(len(sizes)))))


def queue(sizes: list[int]) -> Iterator[str]:
    return in_two_phases(sizes, reduce, list(range(len(sizes))))


def shuffled(sizes: list[int]) -> Iterator[str]:
    return in_two_phases(sizes, gather, random.Random(1).sample(range(len(sizes)), len(sizes)))


def churn(sizes: list[int]) -> Iterator[str]:
    """Once half of the buffers are live, each new one is followed by the last use of a random one."""
    generator, live, index = random.Random(1), [], 0
    for i, size in enumerate(sizes):
        yield from gather(i, size)
        live.append(i)
        while len(live) > (len(sizes) // 2 if i + 1 < len(sizes) else 0):
            yield from use(live.pop(generator.randrange(len(live))), index)
            index += 1


def backward(sizes: list[int]) -> Iterator[str]:
    """Activations are kept for a backward pass, in which each gradient is summed and used at once."""
    for i, size in enumerate(sizes):
        yield from make(i, size)
    for index, (i, size) in enumerate(reversed(list(enumerate(sizes)))):
        yield f"first{i} = f32[1] slice(total{index}), slice={{[0:1]}}"
        yield f"factor{i} = f32[] reshape(first{i})"
        yield f"spread{i} = f32[{size}] broadcast(factor{i}), dimensions={{}}"
        yield f"gradient{i} = f32[{size}] multiply(shard{i}, spread{i})"
        yield f"kept{i} = f32[{size}] all-reduce(gradient{i}), replica_groups={{}}, to_apply=sum"
        yield from use(i, index)


def program(shape: Callable[[list[int]], Iterator[str]], count: int, is_mixed: bool) -> str:
    generator = random.Random(0)
    sizes = [16 * int(2**generator.uniform(2, 14)) if is_mixed else 4096 for _ in range(count)]
    return PREAMBLE + "\n".join(shape(sizes)) + "\n}\n"


def cpu_seconds(binary: str, text: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "scaling.hlo")
        path.write_text(text)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([binary, "plan", path, "--optimize"], stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(binary: str, counts: list[int]) -> None:
    print("| program | sizes | " + " | ".join(f"{count:,}" for count in counts) + " |")
    print("| --- | --- |" + " ---: |" * len(counts))
    for shape in (stack, queue, shuffled, churn, backward):
        for is_mixed in (False, True):
            times = " | ".join(f"{cpu_seconds(binary, program(shape, count, is_mixed)):.2f}" for count in counts)
            print(f"| {shape.__name__} | {'mixed' if is_mixed else 'equal'} | {times} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], [int(count) for count in sys.argv[2:]] or COUNTS) if len(sys.argv) > 1 else sys.exit(__doc__)
