"""Random counted loops: the trip counts that tutti derives must equal those from executing the loop.

A counter has any integer type, start, step, bound and comparison, and may differ by device. Its loop may be nested and
its condition fused, and a predicate on the counter may guard the collective.
TUTTI names the binary. The arguments are the first seed and the count of seeds.
"""

import json
import operator
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from support import seeds, tutti

DIRECTIONS = {"EQ": operator.eq, "NE": operator.ne, "LT": operator.lt, "LE": operator.le, "GT": operator.gt,
              "GE": operator.ge}
MAX_TRIPS = 70000
ENDLESS = float("inf")


class Integers:
    def __init__(self, name):
        self.name, self.bits = name, int(name[1:])
        self.least = -(1 << self.bits - 1) if name[0] == "s" else 0

    def wrap(self, value):
        return (value - self.least) % (1 << self.bits) + self.least


def truncated(a, b):
    return abs(a) // b * (1 if a >= 0 else -1)


OPERATIONS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "minimum": min, "maximum": max,
              "and": operator.and_, "xor": operator.xor, "divide": truncated, "shift-left": operator.lshift,
              "shift-right-arithmetic": operator.rshift, "remainder": lambda a, b: a - truncated(a, b) * b}


class Predicate:
    """Compares a function of the counter i with n."""

    def __init__(self, generator, kind, directions, operations):
        self.kind, self.direction, self.is_mirrored = kind, generator.choice(directions), generator.random() < 0.3
        self.operation = generator.choice(operations)
        self.constant = generator.choice([1, 2, 3, 4, 7] + [12, 100] * ("shift" not in self.operation))
        if self.operation == "shift-right-arithmetic" and not kind.least:
            self.operation = "divide"

    def value(self, i):
        return self.kind.wrap(OPERATIONS[self.operation](i, self.constant))

    def __call__(self, i, n):
        return DIRECTIONS[self.direction](*((n, self.value(i)) if self.is_mirrored else (self.value(i), n)))

    def computation(self, name):
        return f"{name} {{ i = {self.kind.name}[] parameter(0)  n = {self.kind.name}[] parameter(1)\n{self.text()} }}\n"

    def text(self):
        return (f"k = {self.kind.name}[] constant({self.constant})  v = {self.operation}(i, k)\n"
                f"holds = pred[] compare({'n, v' if self.is_mirrored else 'v, n'}), direction={self.direction}\n")


class Loop:
    def __init__(self, generator):
        kind = self.kind = Integers(generator.choice("su") + generator.choice(["8", "16", "16", "32", "64"]))
        self.condition = Predicate(generator, kind, ["NE", "LT", "LE", "GT", "GE"], ["add"] * 12 + list(OPERATIONS))
        self.guard = generator.random() < 0.5 and Predicate(generator, kind, list(DIRECTIONS), list(OPERATIONS))
        self.is_fused, self.repeats = generator.random() < 0.5, generator.choice([1, 1, 1, 77, 10**9])
        start = generator.choice([0, kind.least - 50, generator.getrandbits(64)])
        step = generator.choice([1, 1, -1, 2, -3, 6, 0, generator.getrandbits(64)])
        bound = self.condition.value(kind.wrap(start + step * generator.randrange(20000))) + (generator.random() < 0.1)
        guard_bound = self.guard.value(kind.wrap(start + step * generator.randrange(5000))) if self.guard else 0
        first = [start, step, bound, generator.choice([0] * 5 + [-1, 2]), guard_bound]
        second = list(first)
        if generator.random() < 0.7:
            second[generator.choice([0, 1, 2, 2, 4])] += generator.choice([1, -1, step, 1000])
        self.devices = [[kind.wrap(value) for value in each] for each in (first, second)]
        for _ in range(3):  # Most loops should make a trip.
            if not self.condition(self.devices[0][0], self.devices[0][2]):
                self.condition.direction = generator.choice(list(DIRECTIONS))

    def execute(self, i, step, n, bound_step, guard_bound):
        """The trips, and those that reach the collective. None if it is too long to tell."""
        first, reached = (i, n), 0
        for trips in range(MAX_TRIPS):
            if not self.condition(i, n):
                return trips, reached
            reached += not self.guard or self.guard(i, guard_bound)
            i, n = self.kind.wrap(i + step), self.kind.wrap(n + bound_step)
            if (i, n) == first:
                return ENDLESS, None
        return None

    def text(self):
        scalar = self.kind.name + "[]"
        state = "(" + ", ".join([scalar] * 5) + ")"
        names = ["i", "step", "n", "bound_step", "guard_bound"]
        unpack = f"p = {state} parameter(0)\n" + "".join(
            f"{name} = get-tuple-element(p), index={index}\n" for index, name in enumerate(names))
        reduce = "total = u32[] all-reduce(x), replica_groups={}, to_apply=sum\n"
        work = ("go = pred[] fusion(i, guard_bound), kind=kLoop, calls=guard\n"
                "out = u32[] conditional(go, x, x), true_computation=yes, false_computation=no\n")
        first = "id = replica-id()  zero = u32[] constant(0)  is_first = pred[] compare(id, zero), direction=EQ\n"
        for name, a, b in zip(names, *self.devices):
            first += (f"{name} = {scalar} constant({a})\n" if a == b else
                      f"{name}.0 = {scalar} constant({a})  {name}.1 = {scalar} constant({b})\n"
                      f"{name} = select(is_first, {name}.0, {name}.1)\n")
        test = "holds = pred[] fusion(i, n), kind=kLoop, calls=test" if self.is_fused else self.condition.text()
        return ("HloModule m, replica_count=2, is_scheduled=true\n"
                "sum { a = u32[] parameter(0)  b = u32[] parameter(1)  c = add(a, b) }\n"
                + (self.condition.computation("test") if self.is_fused else "")
                + (self.guard.computation("guard") + f"yes {{ x = u32[] parameter(0)  {reduce} }}\n"
                   "no { x = u32[] parameter(0) }\n" if self.guard else "")
                + f"more {{ {unpack}{test} }}\n"
                f"body {{ {unpack} x = u32[] constant(1)\n{work if self.guard else reduce}"
                "j = add(i, step)  m = add(n, bound_step)  t = tuple(j, step, m, bound_step, guard_bound) }\n"
                f"again {{ r = s32[] parameter(0)  most = s32[] constant({self.repeats})\n"
                "c = pred[] compare(r, most), direction=LT }\n"
                f"round {{ r = s32[] parameter(0)\n{first} t = tuple({', '.join(names)})\n"
                f"loop = {state} while(t), condition=more, body=body\n one = s32[] constant(1)  s = add(r, one) }}\n"
                "ENTRY e { z = s32[] constant(0)  outer = s32[] while(z), condition=again, body=round }\n")


def json_of(*arguments):
    done = tutti(*arguments, "--format", "json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def counts_in(message):
    words = re.search(r"which (never gets there|gets there (.*), not ([^:]*))", message)
    if not words[2]:
        return None
    return sorted({"once": 1, "twice": 2}.get(each) or int(each.split()[0]) for each in words.group(2, 3))


def try_seed(seed, path):
    loop = Loop(random.Random(seed))
    executed = [loop.execute(*device) for device in loop.devices]
    if None in executed:
        return "too long to execute"
    path.write_text(loop.text())
    result = json_of("check", path)
    findings = {finding["cause"]: finding for finding in result["findings"]}
    context = f"seed {seed}: executing gives {executed} x {loop.repeats}, and tutti {result}"
    trips, reached = zip(*executed)
    if ENDLESS in trips:
        assert "endless-loop" in findings or "loop" in result.get("assumption", ""), context
        return "endless" if "endless-loop" in findings else "undecided"
    assert "endless-loop" not in findings, context
    if loop.devices[0] == loop.devices[1]:
        executions = json_of("plan", path)["collectives"][0]["executions"]
        assert executions == trips[0] * loop.repeats, f"{context}, but the planner {executions}"
    if set(findings) == {"long-loop"}:
        return "undecided"
    if reached[0] == reached[1]:
        assert not findings, context
        return "undecided" if "assumption" in result else "clean"
    assert result["verdict"] == "error", context
    counts = sorted(each * loop.repeats for each in reached)
    assert counts_in(result["findings"][0]["message"]) == (counts if counts[0] else None), context
    return "error"


if __name__ == "__main__":
    count = len(seeds())
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = Counter(try_seed(each, Path(scratch, "program.hlo")) for each in seeds())
    print(dict(outcomes))
    # A check that never decided would agree with anything.
    assert min(outcomes["clean"], outcomes["error"]) >= count // 10 and outcomes["endless"] >= count // 50
    assert outcomes["undecided"] <= count // 10
