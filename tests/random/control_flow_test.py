"""Random programs of nested loops, branches, calls and overlapping transfers, against a reference in Python.

Values are used long after they are defined, and loop states are shuffled, to expose buffers that are reused too soon.
Every third program is scheduled HLO text with fusions, whose buffers are shared as XLA shares them.
TUTTI names the binary. The arguments are the first seed, the count of seeds, and options for tutti run.
"""

import json
import random
import struct
import sys
import tempfile
from pathlib import Path

from support import npy_file, seeds, tutti

DEVICES = 3
SHAPE = "u32[3]"
RING = [[device, (device + 1) % DEVICES] for device in range(DEVICES)]
SIZE = DEVICES * 3

# A value is the elements of all devices, concatenated.
REFERENCES = {
    "add": lambda a, b: [(x + y) % 2**32 for x, y in zip(a, b)],
    "xor": lambda a, b: [x ^ y for x, y in zip(a, b)],
    "reverse": lambda a: [a[i // 3 * 3 + 2 - i % 3] for i in range(SIZE)],
    "copy": lambda a: a,
    "all-reduce": lambda a: [sum(a[i % 3::3]) % 2**32 for i in range(SIZE)],
    "all-to-all": lambda a: [a[i % 3 * 3 + i // 3] for i in range(SIZE)],
    "collective-permute": lambda a: a[-3:] + a[:-3],
}
ATTRIBUTES = {"reverse": {"dimensions": [0], "shape": SHAPE}, "all-reduce": {"reduce": "sum"},
              "all-to-all": {"dimensions": [0]}, "collective-permute": {"source_target_pairs": RING}}


def tuple_shape(count, extra=()):
    return "(" + ", ".join([SHAPE] * count + list(extra)) + ")"


def hlo_value(value):
    return "{" + ",".join(map(hlo_value, value)) + "}" if isinstance(value, list) else str(value)


def hlo_line(name, op, operands, shape="", value=0, reduce=None, **attributes):
    inside = value if op in ("parameter", "constant") else ", ".join(operands)
    tail = "".join(f", {key}={hlo_value(each)}" for key, each in (attributes | {"to_apply": reduce}
                                                                  if reduce else attributes).items())
    return f"  {name} = {shape} {op}({inside}){tail}\n"


class Computations(dict):
    """The instructions of each computation, by name."""

    def __init__(self, is_hlo):
        super().__init__()
        self.is_hlo = is_hlo

    def program(self, entry, alias):
        if not self.is_hlo:
            return json.dumps({"replicas": DEVICES, "computations": self, "instructions": entry}
                              | ({"input_output_alias": alias} if alias else {}))
        text = f"HloModule m, is_scheduled=true, replica_count={DEVICES}, input_output_alias={alias or '{}'}\n"
        text += "sum { a = u32[] parameter(0) b = u32[] parameter(1) c = add(a, b) }\n"
        for name, instructions in (self | {"ENTRY main": entry}).items():
            text += name + " {\n" + "".join(hlo_line(**each) for each in instructions) + "}\n"
        return text


class Computation:
    """Generates instructions, along with the reference steps that compute their values."""

    def __init__(self, generator, computations, depth):
        self.random, self.computations, self.depth = generator, computations, depth
        self.instructions, self.steps, self.values, self.pending = [], [], [], []

    def emit(self, op, operands=(), **attributes):
        name = f"i{len(self.instructions)}"
        self.instructions.append({"name": name, "op": op, "operands": list(operands), **attributes})
        return name

    def register(self):
        name = f"c{len(self.computations)}"
        self.computations[name] = self.instructions
        return name

    def define(self, names, operands, reference):
        self.steps.append((names, operands, reference))
        self.values += names

    def members(self, source, count):
        return [self.emit("get-tuple-element", [source], index=i) for i in range(count)]

    def pick(self, count):
        return [self.random.choice(self.values[-self.random.choice([3, 99]):]) for _ in range(count)]

    def evaluate(self, arguments):
        known = dict(zip(self.values, arguments))
        for names, operands, reference in self.steps:
            known.update(zip(names, reference([known[operand] for operand in operands])))
        return [known[name] for name in self.results]

    def fill(self, inputs, outputs, counts=False):
        state = self.emit("parameter", shape=tuple_shape(inputs, ["s32[]"] * counts))
        self.values = self.members(state, inputs)
        choices = [self.operation] * 4 + [self.update, self.start, self.finish]
        choices += [self.fusion if self.computations.is_hlo else self.send]
        choices += [self.loop, self.branch, self.call] * (self.depth < 3)
        if self.computations.is_hlo and self.depth == 0:
            self.fusion()
        for _ in range(self.random.randrange(14 if self.depth == 0 else 6)):
            self.random.choice(choices)()
        while self.pending:
            self.finish()
        self.results = self.pick(outputs)
        count = [self.emit("add", [self.emit("get-tuple-element", [state], index=inputs),
                                   self.emit("constant", shape="s32[]", value=1)])] if counts else []
        self.emit("tuple", self.results + count)
        return self

    def inner(self, inputs, outputs, counts=False):
        return Computation(self.random, self.computations, self.depth + 1).fill(inputs, outputs, counts)

    def operation(self, ops=tuple(REFERENCES)):
        op = self.random.choice(ops)
        operands = self.pick(REFERENCES[op].__code__.co_argcount)
        self.define([self.emit(op, operands, **ATTRIBUTES.get(op, {}))], operands, lambda a: [REFERENCES[op](*a)])

    def update(self):
        operands = self.pick(2)
        zero, one = (self.emit("constant", shape="s32[]", value=value) for value in (0, 1))
        part = self.emit("dynamic-slice", [operands[1], zero], shape="u32[1]", dynamic_slice_sizes=[1])
        self.define([self.emit("dynamic-update-slice", [operands[0], part, one], shape=SHAPE)], operands,
                    lambda a: [[a[1][i - 1] if i % 3 == 1 else a[0][i] for i in range(SIZE)]])

    def fusion(self):
        operands, body = self.pick(2), Computation(self.random, self.computations, 0)
        body.values = [body.emit("parameter", shape=SHAPE, value=number) for number in range(2)]
        for _ in range(self.random.randint(1, 3)):
            self.random.choice([body.update, lambda: body.operation(["add", "xor", "reverse"])])()
        body.results = body.values[-1:]
        fusion = self.emit("fusion", operands, shape=SHAPE, kind="kLoop", calls=body.register())
        self.define([fusion], operands, body.evaluate)

    def start(self):
        op, operands = self.random.choice(["all-reduce", "collective-permute"]), self.pick(1)
        self.pending.append((op + "-done", self.emit(op + "-start", operands, **ATTRIBUTES[op]), operands, op))

    def send(self):
        operands = self.pick(1)
        self.pending.append(("recv-done", self.emit("recv", shape=SHAPE, source_target_pairs=RING), operands,
                             "collective-permute"))
        self.pending.append(("send-done", self.emit("send", operands, source_target_pairs=RING), operands, None))

    def finish(self):
        if self.pending:
            done, start, operands, op = self.pending.pop(self.random.randrange(len(self.pending)))
            name = self.emit(done, [start])
            if op:
                self.define([name], operands, lambda a: [REFERENCES[op](*a)])

    def hidden_constant(self, value):
        """A constant that the planner cannot fold, since it depends on replica-id."""
        device = self.emit("convert", [self.emit("replica-id")], shape="s32[]")
        return self.emit("add", [self.emit("subtract", [device, device]),
                                 self.emit("constant", shape="s32[]", value=value)])

    def loop(self):
        operands, trips = self.pick(self.random.randint(1, 4)), self.random.randrange(4)
        count = len(operands)
        body, test = self.inner(count, count, counts=True), Computation(self.random, self.computations, 0)
        counter = test.emit("get-tuple-element", [test.emit("parameter", shape=tuple_shape(count, ["s32[]"]))],
                            index=count)
        test.emit("compare", [counter, test.emit("constant", shape="s32[]", value=trips)], direction="LT")
        zero = self.hidden_constant(0) if self.random.random() < 0.5 else self.emit("constant", shape="s32[]", value=0)
        loop = self.emit("while", [self.emit("tuple", operands + [zero])], body=body.register(),
                         condition=test.register())

        def reference(state):
            for _ in range(trips):
                state = body.evaluate(state)
            return state
        self.define(self.members(loop, count), operands, reference)

    def branch(self):
        operands, outputs, taken = self.pick(2), self.random.randint(1, 3), self.random.randrange(2)
        branches, argument = [self.inner(2, outputs) for _ in range(2)], self.emit("tuple", operands)
        chosen = self.emit("conditional", [self.hidden_constant(taken), argument, argument],
                           branch_computations=[each.register() for each in branches])
        self.define(self.members(chosen, outputs), operands, branches[taken].evaluate)

    def call(self):
        operands, callee = self.pick(2), self.inner(2, 2)
        call = self.emit("call", [self.emit("tuple", operands)], to_apply=callee.register())
        self.define(self.members(call, 2), operands, callee.evaluate)


def check(seed, options, folder):
    generator, computations = random.Random(seed), Computations(is_hlo=seed % 3 == 0)
    entry = Computation(generator, computations, 0).fill(3, 4)
    alias = "{ {0}: (0, {1}), {1}: (0, {0}), {2}: (0, {2}) }" if seed % 2 else None
    (folder / "program").write_text(computations.program(entry.instructions, alias))
    inputs = [[generator.getrandbits(32) for _ in range(SIZE)] for _ in range(3)]
    for i, values in enumerate(inputs):
        (folder / f"{i}.npy").write_bytes(npy_file("<u4", (DEVICES, 3), struct.pack(f"<{SIZE}I", *values)))
    done = tutti("run", "program", "--inputs", ".", "--outputs", "out", "--timeout", "60",
                 "--algorithm", generator.choice(["ring", "one-shot", "two-shot"]), *options, cwd=folder)
    assert done.returncode == 0, f"seed {seed}: {done.stderr}"
    results = [list(struct.unpack(f"<{SIZE}I", (folder / "out" / f"{i}.npy").read_bytes()[-4 * SIZE:]))
               for i in range(4)]
    assert results == entry.evaluate(inputs), f"seed {seed}: wrong results"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in seeds():
            check(each, sys.argv[3:], Path(scratch))
