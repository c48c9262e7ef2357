"""Programs with stated times, as HLO, and a reference that follows every device through every trip.

A program is a list of statements. An expression is a number, "device", "trip" (of the innermost loop), or a tuple of
an HLO opcode or comparison and two expressions.
"""

import itertools
import json
import operator
from collections import defaultdict, namedtuple

from support import tutti

Work = namedtuple("Work", "us")
Reduce = namedtuple("Reduce", "groups us beside", defaults=[None])  # It is synchronous if nothing is beside it.
Permute = namedtuple("Permute", "pairs us beside")
Send = namedtuple("Send", "channel pairs us beside bounds", defaults=[(), None])
Receive = namedtuple("Receive", "channel pairs beside bounds", defaults=[(), None])
If = namedtuple("If", "test then otherwise", defaults=[()])
Loop = namedtuple("Loop", "trips body")

COMPARISONS = {"LT": operator.lt, "GE": operator.ge, "EQ": operator.eq}
OPERATIONS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.floordiv,
              "remainder": operator.mod, **COMPARISONS}
STATE, DATA = "(s32[], s32[])", "f32[4]"


def braces(lists):
    return "{" + ",".join("{" + ",".join(map(str, each)) + "}" for each in lists) + "}"


class Writer:
    def __init__(self):
        self.computations, self.numbers, self.times = [], itertools.count(1), {}

    def add(self, lines, text, us=None):
        name = f"v{next(self.numbers)}"
        lines.append(f"{name} = {text}")
        if us is not None:
            self.times[name] = us
        return name

    def expression(self, lines, tree):
        if not isinstance(tree, tuple):
            return tree if isinstance(tree, str) else self.add(lines, f"s32[] constant({tree})")
        a, b = (self.expression(lines, each) for each in tree[1:])
        return self.add(lines, f"pred[] compare({a}, {b}), direction={tree[0]}" if tree[0] in COMPARISONS
                        else f"s32[] {tree[0]}({a}, {b})")

    def computation(self, head, statements, root, entry=""):
        lines = [*head, "id = u32[] partition-id()", "device = s32[] convert(id)", "k = token[] after-all()",
                 f"x = {DATA} constant({{1, 2, 3, 4}})"]
        self.statements(lines, statements)
        name = f"c{next(self.numbers)}"
        self.computations.append("\n  ".join([f"{entry}{name} {{", *lines, *root]) + "\n}\n")
        return name

    def transfer(self, lines, each):
        sends = isinstance(each, Send)
        bounds = f",_xla_send_recv_validation={braces(each.bounds)}" if each.bounds else ""
        call = "send(x, k)" if sends else "recv(k)"
        start = self.add(lines, f"({DATA}, u32[], token[]) {call}, channel_id={each.channel}, frontend_attributes="
                         f"{{_xla_send_recv_source_target_pairs={braces(each.pairs)}{bounds}}}",
                         each.us if sends else None)
        self.statements(lines, each.beside)
        done = "token[] send-done" if sends else f"({DATA}, token[]) recv-done"
        self.add(lines, f"{done}({start}), channel_id={each.channel}")

    def collective(self, lines, each):
        channel = f"channel_id={1000 + next(self.numbers)}"
        if isinstance(each, Permute):
            kind, shape, rest = "collective-permute", f"({DATA}, {DATA})", f"source_target_pairs={braces(each.pairs)}"
        else:
            kind, shape = "all-reduce", DATA
            rest = f"replica_groups={braces(each.groups)}, use_global_device_ids=true, to_apply=add"
        start = self.add(lines, f"{shape} {kind}{'' if each.beside is None else '-start'}(x), {channel}, {rest}",
                         each.us)
        if each.beside is not None:
            self.statements(lines, each.beside)
            self.add(lines, f"{DATA} {kind}-done({start})")

    def loop(self, lines, each):
        head = [f"state = {STATE} parameter(0)", "trip = s32[] get-tuple-element(state), index=0",
                "trips = s32[] get-tuple-element(state), index=1"]
        test = self.computation(head, [], ["ROOT go = pred[] compare(trip, trips), direction=LT"])
        body = self.computation(head, each.body, ["one = s32[] constant(1)", "next = s32[] add(trip, one)",
                                                  f"ROOT r = {STATE} tuple(next, trips)"])
        state = self.add(lines, f"{STATE} tuple({self.expression(lines, 0)}, {self.expression(lines, each.trips)})")
        self.add(lines, f"{STATE} while({state}), condition={test}, body={body}")

    def statements(self, lines, statements):
        for each in statements:
            if isinstance(each, Work):
                self.add(lines, f"f32[] compute(), time_us={each.us}")
            elif isinstance(each, (Send, Receive)):
                self.transfer(lines, each)
            elif isinstance(each, (Reduce, Permute)):
                self.collective(lines, each)
            elif isinstance(each, Loop):
                self.loop(lines, each)
            else:
                yes, no = (self.computation(["trip = s32[] parameter(0)"], branch, ["ROOT r = () tuple()"])
                           for branch in (each.then, each.otherwise))
                self.add(lines, f"() conditional({self.expression(lines, each.test)}, trip, trip), "
                         f"true_computation={yes}, false_computation={no}")


def to_hlo(program, devices):
    """Returns the module, and the time of each collective and send by its name."""
    writer = Writer()
    writer.computation(["trip = s32[] constant(0)"], program, ["ROOT r = () tuple()"], "ENTRY ")
    return (f"HloModule timed, is_scheduled=true, num_partitions={devices}\n"
            "add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }\n"
            + "".join(writer.computations)), writer.times


def output_of(text, *words):
    done = tutti(words[0], "-", *words[1:], input=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def retimed(text, times, overlap=None):
    """The module's plan file, in which only stated compute and the named communication take time."""
    saved = json.loads(output_of(text, "plan", "--topology", "h100", "--format", "json"))
    for each in saved["collectives"] + saved["transfers"]:
        each["time_us"] = times.get(each["name"], 0)
    for each in saved["collectives"]:
        each["channels"] = 1
    for thunk in saved["thunks"]:
        if thunk.get("effort") == "memory":
            thunk["time_us"] = 0
    del saved["step"]
    saved["overlap"] = overlap or {}
    return json.dumps(saved)


def simulate(program, devices, overlap=None):
    return json.loads(output_of(retimed(*to_hlo(program, devices), overlap), "plan", "--format", "json"))


def flatten(statements):
    for each in statements:
        yield each
        for field in ("beside", "then", "otherwise", "body"):
            yield from flatten(getattr(each, field, None) or ())


class Device:
    """Its methods that wait are generators, which yield until other devices have got far enough."""

    def __init__(self, number, world):
        self.number, self.world, self.now, self.computed = number, world, 0, 0
        self.queues, self.counts = defaultdict(list), defaultdict(int)
        self.last_collective, self.sends_end = {}, 0

    def value(self, tree, trip):
        if isinstance(tree, tuple):
            return OPERATIONS[tree[0]](self.value(tree[1], trip), self.value(tree[2], trip))
        return {"device": self.number, "trip": trip}.get(tree, tree)

    def count(self, key):
        self.counts[key] += 1
        return self.counts[key] - 1

    def issue(self, stream, us):
        share, slowdown, dispatch = self.world.overlap
        work = {"left": us, "pace": us / (us * (1 + slowdown) + dispatch), "share": share}
        self.queues[stream].append(work)
        return work

    def pass_time(self, us, computes):
        while us > 1e-9:
            running = [queue[0] for queue in self.queues.values() if queue]
            rate = 1 - sum(each["share"] for each in running) * computes
            step = min([us / rate] + [each["left"] / (each["pace"] if computes else 1) for each in running])
            self.now, self.computed, us = self.now + step, self.computed + step * computes, us - step * rate
            for each in running:
                each["left"] -= step * (each["pace"] if computes else 1)
            for queue in self.queues.values():
                if queue and queue[0]["left"] <= 1e-9:
                    queue.pop(0)

    def wait(self, work, until):
        while work and work["left"] > 1e-9:
            self.pass_time(min(queue[0]["left"] for queue in self.queues.values() if queue), False)
        self.pass_time(until - self.now, False)

    def collective(self, each, trip):
        if isinstance(each, Permute):
            stream, sets = "p2p", [pair for pair in each.pairs if self.number in pair]
        else:
            stream = "compute" if each.beside is None else "collective"
            sets = [group for group in each.groups if self.number in group]
        own = {"issued": self.now, "before": self.last_collective.get(stream), "us": each.us, "peers": []}
        for members in sets:
            key = stream, str(getattr(each, "groups", "")), tuple(members)
            arrived = self.world.arrivals[key, self.count(key)]
            arrived.append(own)
            own["peers"].append((arrived, len(members)))
        self.last_collective[stream] = own
        work = None if each.beside is None else self.issue(stream, each.us)
        yield from self.run(each.beside or (), trip)
        while end_of(own) is None:
            yield
        self.wait(work, end_of(own))

    def transfer(self, each, trip):
        sends = isinstance(each, Send)
        channel = None
        for number, pair in enumerate(each.pairs):
            if pair[not sends] == self.number and (
                    not each.bounds or each.bounds[number][0] <= self.count(id(each)) <= each.bounds[number][1]):
                channel = each.channel, tuple(pair)
        if channel:
            place, arrivals, taken = self.count((channel, sends)), *self.world.channels[channel]
        if channel and sends:
            work, end = self.issue("p2p", each.us), max(self.now, self.sends_end) + each.us
            self.sends_end = arrivals[place] = end
        yield from self.run(each.beside, trip)
        if channel and sends:
            freed = place - self.world.capacity(*channel)
            while freed >= len(taken):
                yield
            self.wait(work, max(end, taken[freed] if freed >= 0 else 0))
        elif channel:
            while place not in arrivals:
                yield
            self.wait(None, arrivals[place])
            taken.append(self.now)

    def run(self, statements, trip):
        for each in statements:
            self.world.steps += 1
            if isinstance(each, Work):
                self.pass_time(each.us, True)
            elif isinstance(each, (Reduce, Permute)):
                yield from self.collective(each, trip)
            elif isinstance(each, (Send, Receive)):
                yield from self.transfer(each, trip)
            elif isinstance(each, If):
                yield from self.run(each.then if self.value(each.test, trip) else each.otherwise, trip)
            else:
                for inner in range(self.value(each.trips, trip)):
                    yield from self.run(each.body, inner)
            self.world.steps += 1


def ready_of(collective):
    before = end_of(collective["before"]) if collective["before"] else 0
    return None if before is None else max(collective["issued"], before)


def end_of(collective):
    """When it ends if nothing slows it, or None while a partner has not got there."""
    if "end" not in collective and all(len(arrived) == size for arrived, size in collective["peers"]):
        ready = [ready_of(each) for each in [collective]
                 + [peer for arrived, _ in collective["peers"] for peer in arrived]]
        if None not in ready:
            collective["end"] = max(ready) + collective["us"]
    return collective.get("end")


class Reference:
    def __init__(self, program, devices, overlap=None):
        self.overlap = [(overlap or {}).get(key, 0) for key in ("channel_share", "slowdown", "dispatch_us")]
        self.transfers = [each for each in flatten(program) if isinstance(each, (Send, Receive))]
        self.arrivals, self.channels, self.steps = defaultdict(list), defaultdict(lambda: ({}, [])), 0
        self.devices = [Device(number, self) for number in range(devices)]
        running = [device.run(program, 0) for device in self.devices]
        while running:
            before = self.steps
            running = [each for each in running if next(each, "ended") != "ended"]
            assert not running or self.steps > before, "the reference deadlocks"
        self.step_us = max(device.now for device in self.devices)

    def capacity(self, channel, pair):
        return sum(each.channel == channel and pair in map(tuple, each.pairs) for each in self.transfers)


def on_stage(stages, programs, width=1):
    """Gives each stage its own program. A stage is `width` consecutive devices."""
    return [If(("EQ", ("divide", "device", width), stage), programs(stage)) for stage in range(stages)]


class Pipeline:
    """Forward and backward passes of microbatches through stages. Stage s has the devices from s * width on."""

    def __init__(self, forward_us, backward_us, hop_us, width=1):
        self.forward_us, self.backward_us, self.hop_us, self.width = forward_us, backward_us, hop_us, width
        self.stages = len(forward_us)

    def pairs(self, source, target):
        return [(source * self.width + i, target * self.width + i) for i in range(self.width)]

    def step(self, stage, way, us):
        """`way` is 1 forward and -1 backward. Each direction has a channel."""
        channel, stages = 1 + (way < 0), range(self.stages)
        return [*[Receive(channel, self.pairs(stage - way, stage))] * (stage - way in stages), Work(us[stage]),
                *[Send(channel, self.pairs(stage, stage + way), self.hop_us)] * (stage + way in stages)]

    def forward(self, stage):
        return self.step(stage, 1, self.forward_us)

    def backward(self, stage):
        return self.step(stage, -1, self.backward_us)

    def gpipe(self, microbatches):
        return on_stage(self.stages, lambda stage: [Loop(microbatches, self.forward(stage)),
                                                    Loop(microbatches, self.backward(stage))], self.width)

    def one_forward_one_backward(self, microbatches):
        def program(stage):
            warm_up = min(self.stages - 1 - stage, microbatches)
            return [Loop(warm_up, self.forward(stage)),
                    Loop(microbatches - warm_up, self.forward(stage) + self.backward(stage)),
                    Loop(warm_up, self.backward(stage))]
        return on_stage(self.stages, program, self.width)
