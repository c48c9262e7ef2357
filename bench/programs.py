"""Generates programs of any size, with the structures that large programs have."""

import random
from typing import Any, Callable, Iterator

HEADER = """HloModule made, is_scheduled=true, replica_count={replicas}, num_partitions=16

sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
"""
WHOLE, PART = "f32[64,64]", "f32[8,64]"
DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def channel(index: int, groups: str = "[8,8]<=[64]") -> str:
    return f"channel_id={index + 1}, replica_groups={groups}, use_global_device_ids=true"


def module(lines: Iterator[str], devices: int = 64) -> str:
    return "\n".join([HEADER.format(replicas=devices // 16), *lines, ""])


def tuple_of(shape: str, count: int) -> str:
    return f"({', '.join([shape] * count)})"


def layers(instructions: int) -> Iterator[str]:
    """An unrolled training step. Each layer's activations are live until the backward pass uses them."""
    count = instructions // 10
    yield f"ENTRY main {{\n  x0 = {WHOLE} parameter(0)\n  zero = s32[] constant(0)"
    for i in range(count):
        yield (f"  w{i} = {PART} parameter({i + 1})\n"
               f"  full{i} = {WHOLE} all-gather(w{i}), dimensions={{0}}, {channel(2 * i)}\n"
               f"  y{i} = {WHOLE} dot(x{i}, full{i}), {DOT}\n"
               f"  x{i + 1} = {WHOLE} tanh(y{i})")
    yield f"  d{count} = {WHOLE} negate(x{count})"
    for i in reversed(range(count)):
        yield (f"  e{i} = {WHOLE} multiply(d{i + 1}, y{i})\n"
               f"  d{i} = {WHOLE} dot(e{i}, full{i}), {DOT}\n"
               f"  g{i} = {WHOLE} dot(x{i}, e{i}), {DOT}\n"
               f"  s{i} = {WHOLE} all-reduce(g{i}), to_apply=sum, {channel(2 * i + 1, '[8,8]<=[8,8]T(1,0)')}\n"
               f"  p{i} = {PART} dynamic-slice(s{i}, zero, zero), dynamic_slice_sizes={{8,64}}\n"
               f"  n{i} = {PART} subtract(w{i}, p{i})")
    yield f"  ROOT new = {tuple_of(PART, count)} tuple({', '.join(f'n{i}' for i in range(count))})\n}}"


def chain(instructions: int) -> Iterator[str]:
    """Collectives and fusions, each of which depends on the previous one."""
    count = instructions // 4
    for i in range(count):
        yield f"fused{i} {{\n  p = {WHOLE} parameter(0)\n  ROOT n = {WHOLE} negate(p)\n}}"
    yield f"ENTRY main {{\n  x0 = {WHOLE} parameter(0)"
    for i in range(count):
        yield (f"  s{i} = {WHOLE} all-reduce(x{i}), to_apply=sum, {channel(i)}\n"
               f"  x{i + 1} = {WHOLE} fusion(s{i}), kind=kLoop, calls=fused{i}")
    yield "}"


def wide_loop(instructions: int) -> Iterator[str]:
    """A loop whose state is many arrays of several sizes, which are reduced separately."""
    shapes = [f"f32[{16 * (1 + i * 7 % 61)}]" for i in range(instructions // 4)]
    state = f"(s32[], {', '.join(shapes)})"
    counter = f"  state = {state} parameter(0)\n  i = s32[] get-tuple-element(state), index=0"
    yield f"condition {{\n{counter}\n  n = s32[] constant(10)\n  ROOT more = pred[] compare(i, n), direction=LT\n}}"
    yield f"body {{\n{counter}\n  one = s32[] constant(1)\n  next = s32[] add(i, one)"
    for i, shape in enumerate(shapes):
        yield (f"  x{i} = {shape} get-tuple-element(state), index={i + 1}\n  y{i} = {shape} tanh(x{i})\n"
               f"  s{i} = {shape} all-reduce(y{i}), to_apply=sum, {channel(i)}")
    yield f"  ROOT new = {state} tuple(next, {', '.join(f's{i}' for i in range(len(shapes)))})\n}}"
    yield "ENTRY main {\n  zero = s32[] constant(0)"
    yield from (f"  p{i} = {shape} parameter({i})" for i, shape in enumerate(shapes))
    yield f"  first = {state} tuple(zero, {', '.join(f'p{i}' for i in range(len(shapes)))})"
    yield f"  ROOT loop = {state} while(first), condition=condition, body=body\n}}"


FORMS: dict[str, Callable[[int], Iterator[str]]] = {"layers": layers, "chain": chain, "wide loop": wide_loop}


def over_a_mesh(collectives: int, devices: int) -> Iterator[str]:
    """Collectives of five kinds along the axes of a mesh of data, FSDP and tensor parallelism."""
    data = devices // 128
    fsdp = f"[{devices // 16},16]<=[{data},16,8]T(0,2,1)"
    across = f"[128,{data}]<=[{data},128]T(1,0)"
    ring = ",".join(f"{{{i},{(i + 1) % 16}}}" for i in range(16))
    yield "ENTRY main {\n  x0 = f32[64,1024] parameter(0)"
    for i in range(collectives // 5):
        yield (f"  a{i} = f32[1024,1024] all-gather(x{i}), dimensions={{0}}, {channel(5 * i, fsdp)}\n"
               f"  b{i} = f32[1024,1024] all-to-all(a{i}), dimensions={{0}}, channel_id={5 * i + 2}, "
               f"replica_groups=[2,8]<=[16]\n"
               f"  c{i} = f32[64,1024] reduce-scatter(b{i}), dimensions={{0}}, to_apply=sum, "
               f"{channel(5 * i + 2, fsdp)}\n"
               f"  d{i} = f32[64,1024] collective-permute(c{i}), channel_id={5 * i + 4}, "
               f"source_target_pairs={{{ring}}}\n"
               f"  x{i + 1} = f32[64,1024] all-reduce(d{i}), to_apply=sum, {channel(5 * i + 4, across)}")
    yield "}"


def long_lived(instructions: int) -> Iterator[str]:
    """Gathered arrays of many sizes, which are all live at once, and are then used in a random order."""
    count, generator = instructions // 5, random.Random(0)
    yield "ENTRY main {\n  total0 = f32[64] parameter(0)"
    for i in range(count):
        size = 16 * int(2**generator.uniform(2, 14))
        yield (f"  seed{i} = f32[] constant({i})\n  shard{i} = f32[{size}] broadcast(seed{i}), dimensions={{}}\n"
               f"  kept{i} = f32[{8 * size}] all-gather(shard{i}), dimensions={{0}}, {channel(i)}")
    for index, i in enumerate(generator.sample(range(count), count)):
        yield (f"  part{i} = f32[64] slice(kept{i}), slice={{[0:64]}}\n"
               f"  total{index + 1} = f32[64] add(total{index}, part{i})")
    yield "}"


Json = dict[str, Any]
VECTOR = "f32[256]"


def op(name: str, opcode: str, *operands: str, **attributes: Any) -> Json:
    return {"name": name, "op": opcode, "operands": list(operands), **attributes}


def constant(name: str, value: int) -> Json:
    return op(name, "constant", shape="u32[]", value=value)


def independent_sums(sums: int) -> Json:
    inputs = [op(f"x{i}", "parameter", shape="f32[64]") for i in range(sums)]
    results = [op(f"sum{i}", "all-reduce", f"x{i}", reduce="sum") for i in range(sums)]
    return {"replicas": 2, "instructions": [*inputs, *results, op("all", "tuple", *(each["name"] for each in results))]}


def loop(trips: int, body: list[Json], stages: int = 1) -> Json:
    """A loop that only its condition ends. `body` computes y from x and the counter i, and may call work and idle."""
    data = op("x", "parameter", shape=VECTOR)
    state = [op("state", "parameter", shape=f"(u32[], {VECTOR})"), op("i", "get-tuple-element", "state", index=0)]
    computations = {"work": [data, op("sum", "all-reduce", "x", reduce="sum")], "idle": [data, op("same", "copy", "x")],
                    "more": [*state, constant("trips", trips), op("is_left", "compare", "i", "trips", direction="LT")],
                    "body": [*state, op("x", "get-tuple-element", "state", index=1), *body, constant("one", 1),
                             op("next", "add", "i", "one"), op("new", "tuple", "next", "y")]}
    return {"replicas": 2, "partitions": stages, "computations": computations,
            "instructions": [data, constant("zero", 0), op("first", "tuple", "zero", "x"),
                             op("loop", "while", "first", condition="more", body="body")]}


def work_if(predicate: str, operand: str) -> Json:
    return op("y", "conditional", predicate, operand, operand, true_computation="work", false_computation="idle")


def counted_loop(trips: int) -> Json:
    return loop(trips, [op("y", "all-reduce", "x", reduce="sum")])


def periodic_loop(trips: int, period: int) -> Json:
    return loop(trips, [constant("period", period), constant("zero", 0), op("phase", "remainder", "i", "period"),
                        op("is_due", "compare", "phase", "zero", direction="EQ"), work_if("is_due", "x")])


def pipeline(trips: int, stages: int) -> Json:
    """Stage s joins its replicas' all-reduce from trip s on. Validation bounds make the check count the trips."""
    bounds = ",".join(f"{{{stage},{trips}}}" for stage in range(stages - 1))
    route = {"channel_id": 1, "source_target_pairs": [[stage, stage + 1] for stage in range(stages - 1)],
             "frontend_attributes": {"_xla_send_recv_validation": f"{{{bounds}}}"}}
    return loop(trips, [op("take", "recv", shape=VECTOR, **route), op("give", "send", "x", **route),
                        op("got", "recv-done", "take"), op("given", "send-done", "give"), op("stage", "partition-id"),
                        op("is_busy", "compare", "i", "stage", direction="GE"), work_if("is_busy", "got")], stages)
