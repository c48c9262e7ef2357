#!/usr/bin/env python3
"""Times PyTorch on tutti and on Gloo, on ordinary tensors. Both groups are in the same processes, and take turns."""

import argparse
import functools
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
import warnings
from typing import Any, Callable

import torch
import torch.distributed as dist
from torch import Tensor, nn

from launching import SIZES
from tables import figure, print_heading, print_row, size_label

import tutti.torch

Step = Callable[[], object]
TURNS = 3
WIDTH, HEADS, LAYERS, CONTEXT = 256, 8, 4, 64
TABLES = {"shm": ("2 processes", 2, "shm"), "crowded": ("4 processes on 2 cores", 4, "shm"),
          "tcp": ("2 processes over TCP", 2, "tcp")}


def collective(name: str, size: int) -> Callable[[Any], Step]:
    """`size` is that of the larger of the input and the output."""
    ranks = dist.get_world_size()
    whole, part = torch.zeros(size // 4), torch.zeros(size // 4 // ranks)
    forms: dict[str, list[Any]] = {"all-reduce": [dist.all_reduce, whole],
                                   "all-gather": [dist.all_gather_into_tensor, whole, part],
                                   "reduce-scatter": [dist.reduce_scatter_tensor, part, whole],
                                   "all-to-all": [dist.all_to_all_single, torch.empty_like(whole), whole]}
    call, *tensors = forms[name]

    def on(group: Any) -> Step:
        step = functools.partial(call, *tensors, group=group)
        tensors[-1].fill_(1)
        step()
        if not tensors[0].eq(ranks if "reduce" in name else 1).all():
            sys.exit(f"{name} of {size} bytes is wrong on {group.name()}")
        tensors[-1].zero_()
        return step
    return on


class Block(nn.Module):  # type: ignore[misc]
    """A transformer's layer, or one rank's part of it. `combine` adds up the parts."""

    def __init__(self, parts: int, combine: Callable[[Tensor], object]):
        super().__init__()
        own = WIDTH // parts
        self.heads, self.combine, self.norm = HEADS // parts, combine, nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * own), nn.Linear(own, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * own), nn.Linear(4 * own, WIDTH)
        self.cache = torch.randn(2, 1, self.heads, CONTEXT, WIDTH // HEADS)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if not self.training:
            self.cache[0, :, :, -1:], self.cache[1, :, :, -1:] = k, v
            k, v = self.cache
        attended = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.training)
        self.combine(y := self.out(attended.transpose(1, 2).flatten(2)))
        x = x + y
        self.combine(y := self.down(nn.functional.gelu(self.up(self.norm(x)))))
        return x + y


def ddp_step(group: Any) -> Step:
    layers = nn.Sequential(*(Block(1, lambda _: None) for _ in range(LAYERS)))
    model = nn.parallel.DistributedDataParallel(layers, process_group=group, bucket_cap_mb=4)
    optimizer, x = torch.optim.SGD(model.parameters(), 1e-4), torch.randn(2, CONTEXT, WIDTH)

    def step() -> None:
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
    return step


def decoding_step(group: Any) -> Step:
    combine = functools.partial(dist.all_reduce, group=group)
    model = nn.Sequential(*(Block(group.size(), combine) for _ in range(LAYERS))).eval()
    return functools.partial(torch.inference_mode()(model), torch.randn(1, 1, WIDTH))


def race(make: Callable[[Any], Step], groups: list[Any], turn_seconds: float) -> list[float]:
    """Gives each group's median in µs, over all of its calls. A call takes as long as on the slowest rank."""
    def timed(step: Step, count: int) -> list[float]:
        times = []
        dist.barrier()
        for _ in range(count):
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        dist.all_reduce(slowest := torch.tensor(times, dtype=torch.float64), dist.ReduceOp.MAX)
        return list(slowest.tolist())

    steps = [make(group) for group in groups]
    counts = [max(round(turn_seconds / min(timed(step, 2))), 2) for step in steps]
    turns = [[timed(step, count) for step, count in zip(steps, counts)] for _ in range(TURNS)]
    return [1e6 * statistics.median(sum(times, [])) for times in zip(*turns)]


def run_rank(rank: int, table: str, store: str, arguments: argparse.Namespace, summaries: Any) -> None:
    title, ranks, transport = TABLES[table]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    dist.init_process_group("tutti", f"file://{store}", rank=rank, world_size=ranks,
                            pg_options=tutti.torch.Options(transport=transport))
    groups = [dist.group.WORLD, dist.new_group(backend="gloo")]
    if rank:
        sys.stdout = open(os.devnull, "w")
    seconds, ratios, summary = arguments.turn_ms / 1000, [], [title, "", ""]
    if arguments.work != "steps":
        print_heading(f"PyTorch, {title}: µs on tutti / on Gloo (ratio)", "collective", map(size_label, SIZES))
        for name in "all-reduce", "all-gather", "reduce-scatter", "all-to-all":
            row = [race(collective(name, size), groups, seconds) for size in SIZES]
            ratios += [gloo / own for own, gloo in row]
            print_row(name, *(f"{figure(own)} / {figure(gloo)} ({gloo / own:.1f})" for own, gloo in row))
        summary[1:] = f"**{statistics.geometric_mean(ratios):.1f}×**", f"{min(ratios):.2f}×"
    if arguments.work != "collectives":
        print_heading(f"PyTorch, {title}: a small transformer", "work", ["tutti, µs", "Gloo, µs", "ratio"])
        for name, make in ("DDP training step", ddp_step), ("tensor-parallel decoding, one token", decoding_step):
            own, gloo = race(make, groups, 10 * seconds)
            print_row(name, figure(own), figure(gloo), f"{gloo / own:.2f}")
            summary.append(f"{gloo / own:.2f}×")
    if rank == 0:
        summaries.put(summary)
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES), help="the set-ups to time")
    parser.add_argument("--work", choices=["collectives", "steps"], help="time only these")
    parser.add_argument("--turn-ms", type=float, default=30, help="the length of a turn of one collective")
    arguments = parser.parse_args()
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    warnings.simplefilter("ignore", FutureWarning)  # 2.13 deprecates the names that 2.10 has.
    torch.set_num_threads(1)
    torch.optim.SGD([torch.zeros(1)])  # Its imports take seconds, which the ranks then need not repeat.
    summaries: Any = multiprocessing.SimpleQueue()
    for table in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.start_processes(run_rank, (table, f"{folder}/store", arguments, summaries),
                                                  TABLES[table][1], start_method="fork")
    print_heading("PyTorch: Gloo's time over tutti's", "set-up",
                  ["collectives, geometric mean", "least", "DDP step", "decoding"])
    for _ in arguments.only:
        print_row(*summaries.get())


if __name__ == "__main__":
    main()
