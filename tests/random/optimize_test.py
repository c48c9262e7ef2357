"""Random programs of every collective, on integers: --optimize must change no result, and keep to its memory limit.

TUTTI names the binary. The arguments are the first seed, the count of seeds, and options for tutti run.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import seeds, tutti

DEVICES, SLACK = 4, 1 << 20
GROUPS = [[[0, 1, 2, 3]], [[3, 1, 0, 2]], [[0, 1], [2, 3]], [[2, 0], [1, 3]]]
PAIRS = [[[0, 1], [1, 2], [2, 3], [3, 0]], [[0, 2], [3, 1]]]


class Writer:
    """Values are two-dimensional. A program uses few kinds of collective, so that many can combine."""

    def __init__(self, generator):
        self.random, self.instructions, self.shapes = generator, [], {}
        self.groups, self.actions = generator.sample(GROUPS, 2), [self.work, self.work, self.control_dependency]
        self.actions += generator.choices([self.reduce, self.slice, self.gather, self.scatter, self.exchange,
                                           self.permute, self.broadcast, self.reduce_to_root, self.duplicate], k=4)
        for _ in range(4):
            self.value("parameter", [], generator.choice(["s32", "s32", "u8"]),
                       [generator.choice([1, 3, 4, 16, 96]), generator.choice([4, 20, 64])])
        for _ in range(generator.randrange(5, 60)):
            generator.choice(self.actions)(generator.choice(list(self.shapes)[-generator.choice([2, 99]):]))
        self.emit("tuple", [name for name in self.shapes if generator.random() < 0.4] + list(self.shapes)[-1:])

    def emit(self, op, operands=(), **attributes):
        self.instructions.append({"name": f"i{len(self.instructions)}", "op": op, "operands": operands, **attributes})
        return self.instructions[-1]["name"]

    def value(self, op, operands, element, dims, **attributes):
        layout = self.random.choice(["{1,0}", "{1,0}", "{0,1}"])
        name = self.emit(op, operands, shape=f"{element}[{dims[0]},{dims[1]}]{layout}", **attributes)
        self.shapes[name] = (element, dims)
        return name

    def resized(self, x, factor):
        """A dimension and the new shape, or None if there is none."""
        element, dims = self.shapes[x]
        axis = self.random.randrange(2)
        size = dims[axis] * factor
        return (axis, element, [*dims[:axis], int(size), *dims[axis + 1:]]) if size == int(size) <= 512 else None

    def work(self, x):
        other = self.random.choice([name for name in self.shapes if self.shapes[name] == self.shapes[x]])
        self.value(self.random.choice(["add", "xor", "multiply"]), [x, other], *self.shapes[x])

    def control_dependency(self, x):
        if self.random.random() < 0.3:
            earlier = self.random.choice(list(self.shapes))
            self.value("copy", [x], *self.shapes[x], **{"control-predecessors": [earlier]})

    def duplicate(self, _):
        name = self.random.choice(list(self.shapes))
        old = self.instructions[int(name[1:])]
        if old["op"] != "parameter":
            self.shapes[self.emit(**{key: value for key, value in old.items() if key != "name"})] = self.shapes[name]

    def reduce(self, x, groups=None):
        return self.value("all-reduce", [x], *self.shapes[x], replica_groups=groups or self.random.choice(self.groups),
                          reduce=self.random.choice(["sum", "sum", "sum", "max"]))

    def slice(self, x):
        groups = self.random.choice(self.groups)
        if not (piece := self.resized(x, 1 / len(groups[0]))):
            return
        axis, element, dims = piece
        total = self.reduce(x, groups)
        if self.random.random() < 0.9:
            del self.shapes[total]
        offsets = [next(group.index(device) for group in groups if device in group) * dims[axis]
                   for device in range(DEVICES)]
        if self.random.random() < 0.2:
            self.random.shuffle(offsets)
        table = self.emit("constant", shape="s32[4]", value=offsets)
        entry = self.emit("dynamic-slice", [table, self.emit("replica-id")], shape="s32[1]", dynamic_slice_sizes=[1])
        at = [self.emit("constant", shape="s32[]", value=0)] * 2
        at[axis] = self.emit("reshape", [entry], shape="s32[]")
        self.value("dynamic-slice", [total, *at], element, dims, dynamic_slice_sizes=dims)

    def along(self, op, x, power, **attributes):
        groups = self.random.choice(self.groups)
        result = self.resized(x, len(groups[0]) ** power)
        if result and (power or result[2][result[0]] % len(groups[0]) == 0):
            self.value(op, [x], *result[1:], dimensions=result[:1], replica_groups=groups, **attributes)

    def gather(self, x):
        self.along("all-gather", x, 1)

    def scatter(self, x):
        self.along("reduce-scatter", x, -1, reduce="sum")

    def exchange(self, x):
        self.along("all-to-all", x, 0)

    def permute(self, x):
        self.value("collective-permute", [x], *self.shapes[x], source_target_pairs=self.random.choice(PAIRS))

    def broadcast(self, x, op="collective-broadcast", **attributes):
        roots = [self.emit("constant", shape="s32[1]", value=[self.random.randrange(2)])] * self.random.randrange(2)
        self.value(op, [x, *roots], *self.shapes[x], has_dynamic_root=bool(roots),
                   replica_groups=self.random.choice([*self.groups, [[1, 3, 2]]]), **attributes)

    def reduce_to_root(self, x):
        self.broadcast(x, "collective-reduce", reduce="sum")


def check(seed, run_options, folder):
    """Returns the passes that changed something."""
    def succeed(*arguments):
        done = tutti(*arguments, cwd=folder)
        assert done.returncode == 0, f"seed {seed}: {done.stderr}"

    def plan_and_run(name, plan_options, run_options):
        succeed("plan", "program.json", "-o", "plan.json", *choices, *plan_options)
        succeed("run", "plan.json", "--outputs", f"{name}{seed}", "--timeout", "60", *run_options)
        outputs = sorted((folder / f"{name}{seed}").iterdir())
        return json.loads((folder / "plan.json").read_text()), [path.read_bytes() for path in outputs]

    generator = random.Random(seed)
    program = {"replicas": DEVICES, "instructions": Writer(generator).instructions}
    (folder / "program.json").write_text(json.dumps(program))
    choices = ["--topology", "h100", "--set", f"memory_gb_per_s={generator.choice([3, 3000])}",
               "--algorithm", generator.choice(["auto", "ring", "tree", "one-shot", "two-shot"]),
               "--protocol", generator.choice(["auto", "simple", "ll", "ll128"])]
    plain, expected = plan_and_run("plain", [], [])
    limit = plain["peak_bytes"] + generator.choice([0, 4096]) if seed % 2 else 0
    better, found = plan_and_run("better", ["--optimize"] + ["--memory-limit", str(limit)] * bool(limit), run_options)
    changed = [each["pass"] for each in better["optimization"]["passes"] if each["collectives"]]
    assert found == expected, f"seed {seed}: wrong results"
    assert (better["step_time_us"] < plain["step_time_us"]) == bool(changed), f"seed {seed}: a change saves nothing"
    assert better["peak_bytes"] <= (limit or plain["peak_bytes"] + SLACK * ("combine" in changed)), f"seed {seed}: peak"
    return changed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = Counter(name for seed in seeds() for name in check(seed, sys.argv[3:], Path(scratch)))
    print(dict(counts))
    assert len(counts) == 4, "some pass was never tried"
