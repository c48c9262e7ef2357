"""Random programs of sends, receives, collectives, branches and loops: what tutti check calls clean must finish, and
what it calls an error must fail when forced to run.

Any value may control a branch or a loop: ids, counters, inputs, and what collectives and receives make of them.
TUTTI names the binary. The arguments are the first seed, the count of seeds, and options for tutti run.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import seeds, tutti

SCALAR = "u32[]"
GROUPS = [[[0, 1, 2, 3]], [[0, 1], [2, 3]], [[0, 2], [1, 3]]]
PAIRS = [[[0, 1], [1, 2], [2, 3], [3, 0]], [[0, 1], [1, 2], [2, 3]], [[0, 1], [1, 0], [2, 3], [3, 2]], [[0, 1], [2, 3]],
         [[2, 0], [3, 1]]]


class Computation:
    def __init__(self, generator, computations, depth):
        self.random, self.computations, self.depth = generator, computations, depth
        self.instructions, self.values, self.pending = [], [], []

    def emit(self, op, *operands, **attributes):
        name = f"{op}.{self.random.getrandbits(30)}"
        self.instructions.append({"name": name, "op": op, "operands": list(operands), **attributes})
        return name

    def constant(self, value):
        return self.emit("constant", shape=SCALAR, value=value)

    def pick(self):
        return self.random.choice(self.values[-self.random.choice([2, 99]):])

    def register(self):
        name = f"c{len(self.computations)}"
        self.computations[name] = self.instructions
        return name

    def inner(self):
        return Computation(self.random, self.computations, self.depth + 1)

    def unpack(self, count):
        state = self.emit("parameter", shape="(" + ", ".join([SCALAR] * count) + ")")
        self.values += [self.emit("get-tuple-element", state, index=i) for i in range(count)]
        return list(self.values)

    def fill(self):
        actions = [self.compute] + [self.collective] * 2 + [self.exchange] * 2 + [self.advance_pending] * 2
        actions += [self.loop, self.branch, self.transfer_across_branches] * (self.depth < 2)
        for _ in range(self.random.randrange(2, 7) if self.depth == 0 else self.random.randrange(4)):
            self.random.choice(actions)()
        while self.pending:
            self.advance_pending()
        return self.emit("add", self.pick(), self.constant(1))

    def compute(self):
        other = self.random.choice([self.pick(), self.constant(self.random.randint(1, 2)), self.emit("replica-id")])
        self.values.append(self.emit(self.random.choice(["add", "and", "xor", "minimum"]), self.pick(), other))

    def selector(self, bound):
        """A value below `bound`."""
        source = self.random.choice([self.pick(), self.pick(), self.emit("replica-id"), self.constant(3)])
        shifted = self.emit("shift-right-logical", source, self.constant(self.random.randrange(2)))
        return self.emit("remainder", shifted, self.constant(bound))

    def collective(self):
        op, attributes = self.random.choice([
            ("all-reduce", {"replica_groups": self.random.choice(GROUPS), "reduce": "sum"}),
            ("all-reduce", {"replica_groups": self.random.choice(GROUPS), "reduce": "max"}),
            ("collective-permute", {"source_target_pairs": self.random.choice(PAIRS)}),
            ("collective-reduce", {"replica_groups": self.random.choice(GROUPS), "reduce": "sum"}),
            ("collective-broadcast", {"replica_groups": self.random.choice(GROUPS)})])
        if op == "collective-broadcast" or self.random.random() < 0.6:
            self.values.append(self.emit(op, self.pick(), **attributes))
        else:
            start = self.emit(op + "-start", self.pick(), **attributes)
            self.pending.append([lambda: self.values.append(self.emit(op + "-done", start))])

    def route(self):
        pairs = self.random.randrange(len(PAIRS))
        channel = 1 + (pairs if self.random.random() < 0.9 else 0)
        return {"source_target_pairs": PAIRS[pairs], "channel_id": channel}

    def sending(self, route):
        sent = []
        return [lambda: sent.append(self.emit("send", self.pick(), **route)), lambda: self.emit("send-done", *sent)]

    def receiving(self, route):
        posted = []
        return [lambda: posted.append(self.emit("recv", shape=SCALAR, **route)),
                lambda: self.values.append(self.emit("recv-done", *posted))]

    def exchange(self):
        route = self.route()
        if self.random.random() < 0.1:
            bounds = ",".join(f"{{{self.random.randrange(2)},{self.random.randint(1, 2)}}}" for _ in
                              route["source_target_pairs"])
            route["frontend_attributes"] = {"_xla_send_recv_validation": f"{{{bounds}}}"}
        for steps in (self.sending(route), self.receiving(route)):
            if self.random.random() < 0.7:
                steps.pop(0)()
            if self.random.random() < 0.98 or len(steps) == 1:
                self.pending.append(steps)

    def advance_pending(self):
        if self.pending:
            steps = self.random.choice(self.pending)
            steps.pop(0)()
            self.pending = [each for each in self.pending if each]

    def choose(self, selector, prepare):
        names = []
        for index in range(2):
            branch = self.inner()
            branch.unpack(2)
            prepare(branch, index)
            branch.fill()
            names.append(branch.register())
        argument = self.emit("tuple", self.pick(), self.pick())
        self.values.append(self.emit("conditional", self.emit("convert", selector, shape="s32[]"), argument, argument,
                                     branch_computations=names))

    def branch(self):
        self.choose(self.selector(2), lambda branch, index: None)

    def transfer_across_branches(self):
        """Even devices send in one branch what odd ones receive in the other."""
        route = {"source_target_pairs": PAIRS[3], "channel_id": self.random.choice([4, 9])}
        self.choose(self.emit("and", self.emit("replica-id"), self.constant(1)),
                    lambda branch, index: branch.pending.append((branch.receiving if index else branch.sending)(route)))

    def loop(self):
        body, test = self.inner(), self.inner()
        counter, bound, _ = body.unpack(3)
        result = body.fill()
        body.emit("tuple", body.emit("add", counter, body.constant(1)), bound, result)
        test.emit("compare", *test.unpack(3)[:2], direction="LT")
        trips = self.selector(self.random.choice([2, 4, 7]))
        if self.random.random() < 0.3 / (1 + 2 * self.depth):  # Enough for the check to skip some.
            trips = self.emit("add", trips, self.constant(self.random.randrange(20, 60)))
        state = self.emit("tuple", self.constant(0), trips, self.pick())
        loop = self.emit("while", state, body=body.register(), condition=test.register())
        self.values.append(self.emit("get-tuple-element", loop, index=2))


def write_program(seed, path):
    generator, computations = random.Random(seed), {}
    entry = Computation(generator, computations, 0)
    data = entry.emit("parameter", shape=SCALAR)
    entry.values = [entry.constant(seed % 5), entry.emit("replica-id")] + [data] * (seed % 3 == 0)
    entry.fill()
    path.write_text(json.dumps({"replicas": 4, "computations": computations, "instructions": entry.instructions}))


def try_seed(seed, options, path):
    write_program(seed, path)
    checked = tutti("check", path, "--format", "json")
    assert checked.returncode in (0, 1) and checked.stdout, f"seed {seed}: {checked.stderr}"
    verdict = json.loads(checked.stdout)["verdict"]
    if verdict == "clean":
        ran = tutti("run", path, "--timeout", "60", *options)
        assert ran.returncode == 0, f"seed {seed} is called clean, but: {ran.stderr}"
    if verdict == "error":
        ran = tutti("run", path, "--force", "--timeout", "0.2", *options)
        assert ran.returncode == 1, f"seed {seed} ends with status {ran.returncode}, but: {checked.stdout}"
    return verdict


if __name__ == "__main__":
    count = len(seeds())
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = Counter(try_seed(each, sys.argv[3:], Path(scratch, "program.json")) for each in seeds())
    print(dict(verdicts))
    # A check that only ever warned would agree with anything.
    assert min(verdicts["clean"], verdicts["error"]) >= count // 5
