"""Random programs whose devices differ: each device must end when it does in a simulation of every device and trip.

TUTTI names the binary. The arguments are the first seed and the count of seeds.
"""

import itertools
import math
import random
import sys

from support import seeds
from timed_programs import If, Loop, Permute, Pipeline, Receive, Reduce, Reference, Send, Work, simulate, to_hlo

OVERLAP = {"channel_share": 0.2, "slowdown": 0.15, "dispatch_us": 8}


class Generator:
    """Partners reach their communication in one order, so no program hangs."""

    def __init__(self, seed):
        self.random, self.channels = random.Random(seed), itertools.count(1)
        self.devices = self.random.choice([2, 4, 6, 8])

    def time(self):
        """Nearly equal times make slack that lasts for many trips."""
        return self.random.choice([10, 10, 10.25, 20, 30, self.random.randint(1, 100)])

    def pairs(self):
        shift = self.random.choice([1, -1, 2, self.devices // 2])
        wraps = self.random.random() < 0.5
        return [(device, (device + shift) % self.devices) for device in range(self.devices)
                if (wraps or 0 <= device + shift < self.devices) and shift % self.devices] or [(0, 1)]

    def groups(self):
        size = self.random.choice([2, self.devices])
        key = self.random.choice([lambda device: device // size, lambda device: device % (self.devices // size)])
        return [[device for device in range(self.devices) if key(device) == group]
                for group in range(self.devices // size)]

    def test(self, may_diverge):
        subject = self.random.choice(["device", "device", ("add", "device", "trip")] if may_diverge else ["trip"])
        return self.random.choice([("LT", subject, self.random.randint(1, 30 if subject != "device" else self.devices)),
                                   ("EQ", ("remainder", subject, self.random.choice([2, 3])), 0)])

    def compute(self, depth=0):
        kind = self.random.choice(["work", "work", "if", "loop"] if depth < 2 else ["work"])
        if kind == "if":
            return [If(self.test(True), self.compute(depth + 1), self.compute(depth + 1) * self.random.randint(0, 1))]
        if kind == "loop":
            return [Loop(self.random.choice([3, ("add", ("remainder", "device", 3), 1)]), self.compute(depth + 1))]
        return [Work(self.time())]

    def transfer(self):
        channel, pairs = next(self.channels), self.pairs()
        bounds = [(place, place + self.random.choice([5, 40])) for place in range(len(pairs))]
        bounds = bounds if self.random.random() < 0.2 else None
        send = Send(channel, pairs, self.time(), self.compute() * self.random.randint(0, 1), bounds)
        if self.random.random() < 0.5:
            return [Receive(channel, pairs, [send], bounds)]
        return [send, *self.compute(), Receive(channel, pairs, (), bounds)]

    def statement(self, trips):
        kind = self.random.choice(["compute", "compute", "reduce", "permute", "transfer", "if"]
                                  + ["loop"] * 2 * (trips > 8))
        if kind == "reduce":
            beside = [None, self.compute(), [Reduce(self.groups(), self.time(), self.compute())]]
            return [Reduce(self.groups(), self.time(), self.random.choice(beside))]
        if kind == "permute":
            return [Permute(self.pairs(), self.time(), self.compute())]
        if kind == "if":
            return [If(self.test(False), self.statement(trips), self.compute())]
        if kind == "loop":
            return [self.loop(trips)]
        return self.transfer() if kind == "transfer" else self.compute()

    def loop(self, most_trips):
        trips = self.random.choice([most_trips, self.random.randint(2, most_trips), math.isqrt(most_trips)])
        return Loop(trips, self.statements(most_trips // trips))

    def statements(self, trips):
        return [each for _ in range(self.random.randint(1, 3)) for each in self.statement(trips)]

    def program(self):
        if self.random.random() < 0.75:
            return [If(("EQ", "device", 0), [Work(self.time())]), self.loop(150), *self.statements(20)]
        width = self.random.choice([1, 2])
        times = [[self.time() for _ in range(self.devices // width)] for _ in "fb"]
        pipeline = Pipeline(*times, self.random.choice([0.5, 15]), width)
        schedule = self.random.choice([pipeline.gpipe, pipeline.one_forward_one_backward])
        step = [*schedule(self.random.choice([3, 40, 150])), Reduce(self.groups(), self.time())]
        return [If(("EQ", "device", 0), [Work(1)]), Loop(self.random.choice([1, 1, 7]), step)]


def check(seed):
    generator = Generator(seed)
    program, overlap = generator.program(), OVERLAP if seed % 2 else None
    reference, plan = Reference(program, generator.devices, overlap), simulate(program, generator.devices, overlap)
    figures = [("step", plan["step_time_us"], reference.step_us)]
    for each in plan["device_classes"]:
        for device in each["devices"]:
            figures += [(f"end of {device}", each["end_us"], reference.devices[device].now),
                        (f"compute of {device}", each["compute_us"], reference.devices[device].computed)]
    step = plan["step"]
    figures += [("compute and exposed", step["compute_us"] + step["exposed_us"], reference.step_us),
                ("critical path", step["critical_compute_us"] + step["critical_communication_us"], reference.step_us)]
    for name, got, wanted in figures:
        if not math.isclose(got, wanted, rel_tol=1e-7):
            sys.exit(f"{to_hlo(program, generator.devices)[0]}\n{program}\nseed {seed}: {name} is {got}, not {wanted}")


if __name__ == "__main__":
    for number in seeds():
        check(number)
