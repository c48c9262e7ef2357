"""Each limit is refused by name within 1 GiB, and long chains need no stack.

SANITIZED is set if TUTTI has a sanitizer, which needs address space beyond any cap and much more of everything else.
"""

import gzip
import itertools
import json
import os
import resource
import unittest

from support import ScratchTest

SANITIZED = bool(os.environ.get("SANITIZED"))
DEEP = 100_000
ADD = "add { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }\n"


def sums(*groups, header=""):
    lines = [f"s{i} = f32[4] all-reduce(p), to_apply=add, replica_groups={each}\n" for i, each in enumerate(groups)]
    return header + ADD + "e { p = f32[4] parameter(0)\n" + "".join(lines) + "}"


def in_json(shape="f32[4]", **keys):
    return json.dumps({"replicas": 2, "instructions": [
        {"name": "p", "op": "parameter", "shape": shape},
        {"name": "s", "op": "all-reduce", "reduce": "sum", "operands": ["p"], **keys}]})


def in_proto(shape='{"elementType": "F32"}', fields='"channelId": 0'):
    return ('{"computations": [{"name": "e", "instructions": [{"name": "p", "opcode": "collective-broadcast", '
            f'"shape": {shape}, {fields}}}]}}]}}')


def calls(count, body):
    return "c0 { x = f32[] constant(0) }\n" + "".join(f"c{i + 1} {{ {body.format(i)} }}\n" for i in range(count))


def doubling_calls(count, body):
    return "HloModule m, replica_count=2\n" + ADD + f"c0 {{ p = f32[4] parameter(0)  {body} }}\n" + "".join(
        f"c{i + 1} {{ p = f32[4] parameter(0)  a = call(p), to_apply=c{i}  b = call(a), to_apply=c{i} }}\n"
        for i in range(count))


def doubling_tuples(count):
    return "".join(f"t{i + 1} = tuple(t{i}, t{i})\n" for i in range(count))


# Each is within every fixed limit.
BEYOND_MEMORY = [
    doubling_calls(21, "r = all-reduce(p), to_apply=add"),
    doubling_calls(10, "c = f32[4000,4000]{0,1} constant(1)  r = negate(p)"),
    doubling_calls(12, f"t0 = negate(p)  {doubling_tuples(10)}  c = copy(t10)  r = negate(p)"),
    doubling_calls(16, f'r = f32[4] custom-call(p), custom_call_target="{"x" * 20000}"'),
    '{"instructions": [{"name": "c", "op": "constant", "shape": "f32[60000000]", "value": 1}]}',
    "f { c = f32[60000000] constant(1) }  e { r = f32[60000000] fusion(), kind=kLoop, calls=f }",
    doubling_calls(8, "c = f32[500000] constant(1)  r = negate(p)"),
    f"e {{ t0 = f32[4] parameter(0)  {doubling_tuples(22)} }}",
    '{"instructions": [' + "{}," * 6_000_000 + "{}]}"]

TRILLION = {"numReplicaGroups": 10**6, "numDevicesPerGroup": 10**6, "iotaReshapeDims": [10**12],
            "iotaTransposePerm": [0]}
REFUSALS = {
    "2^20 devices": [
        sums("[1000000,1000000]<=[1000000000000]"), sums("mesh['x'=1000000,'y'=1000000] {'x'}"),
        sums("{{0,999999999999}}"), sums("{}", header="HloModule m, replica_count=1000000000000\n"),
        sums("{}", header="HloModule m, replica_count=1048576, num_partitions=1048576\n"),
        in_json(replica_groups="[1000000,1000000]<=[1000000000000]"), '{"replicas": 1e12}',
        in_proto(fields=f'"iotaCollectiveDeviceList": {json.dumps(TRILLION)}')],
    "2^26 ids": [sums(*(f"[1,{size}]<=[{size}]" for size in range(2**20 - 1000, 2**20))),
                 sums(*("{{%d,%d,%d,%d,%d}}" % order for order in itertools.permutations(range(5))),
                      header="HloModule m, replica_count=5, num_partitions=200000\n")],
    "2^26 tuple members": [
        "e { t0 = tuple()\n" + doubling_tuples(22) + "".join(f"c{i} = copy(t22)\n" for i in range(100)) + "}"],
    "256 levels": [
        "e { p = " + "(" * DEEP + "f32[]" + ")" * DEEP + " parameter(0) }", in_json("(" * DEEP + "f32[]" + ")" * DEEP),
        in_proto('{"elementType": "TUPLE", "tupleShapes": [' * DEEP + "]}" * DEEP),
        "e { t0 = f32[] parameter(0)\n" + "".join(f"t{i + 1} = tuple(t{i})\n" for i in range(DEEP)) + "}",
        "e " + "{ x = f32[] call(), to_apply=" * DEEP, calls(DEEP, "x = f32[] call(), to_apply=c{0}")],
    "calls itself": [
        "c { x = f32[] call(), to_apply=c }",
        json.dumps({"computations": {"c": [{"name": "x", "op": "call", "to_apply": "c"}]},
                    "instructions": [{"name": "x", "op": "call", "to_apply": "c"}]})],
    "2^24 instructions": [calls(60, "x = f32[] call(), to_apply=c{0}  y = f32[] call(), to_apply=c{0}")],
    "2^62 bytes": [in_json("f32[4294967296,4294967296,4294967296]")],
    "64 dimensions": [in_json("f32[" + "1," * DEEP + "1]")],
    "256 MiB": ["e { c = f32[100000000000] constant(0) }"],
}


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


def cap_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (2**20, 2**20))


class WithFile(ScratchTest):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "program"

    def tutti(self, line, status, cap, timeout):
        done = self.run_tutti(*line.split(), self.file, status=status, text=True, preexec_fn=cap, timeout=timeout)
        return done.stderr if status else done.stdout

    def refusal(self, line="plan", status=2):
        return self.tutti(line, status, cap_memory, timeout=120)


class Refusals(WithFile):
    def test_programs(self):
        for limit, programs in REFUSALS.items():
            for program in programs:
                with self.subTest(limit=limit, program=program[:200]):
                    self.file.write_text(program)
                    self.assertIn(limit, self.refusal())

    def test_large_file(self):
        with self.file.open("wb") as file:
            file.truncate(2**32)
        self.assertIn("limit of 512 MiB", self.refusal())

    def test_option_sets_the_size(self):
        self.file.write_bytes(gzip.compress(in_json().ljust(4096).encode()))
        self.assertIn("limit of 4.00 KiB", self.refusal("plan --max-program-bytes 4095"))
        self.tutti("plan --max-program-bytes 4K", 0, None, timeout=120)

    def test_run_beyond_memory(self):
        self.file.write_text(in_json("f32[1000000000000000]"))
        self.assertIn("exceed this machine's", self.refusal("run", status=1))


class UnderCap(WithFile):
    """Not for sanitizers, which need address space beyond any cap."""

    def test_expansion_beyond_memory(self):
        for program in BEYOND_MEMORY:
            self.file.write_text(program)
            for line in "plan", "check", "run":
                with self.subTest(line=line, program=program[:200]):
                    self.assertIn("limit of 1 GiB of memory", self.refusal(line, status=1))
        self.file.write_text(doubling_calls(18, "r = all-reduce(p), to_apply=add"))
        self.assertIn("optimizing the program", self.refusal("plan --optimize", status=1))

    def test_failed_allocation_gives_a_message(self):
        self.file.write_text("e { p = (" + "".join(f"u8[{i}]," for i in range(1_500_000)) + "()) parameter(0) }")
        self.assertIn("out of memory",
                      self.tutti("plan", 1, lambda: resource.setrlimit(resource.RLIMIT_AS, (2**27, 2**27)), 120))

    def test_gzip_bomb(self):
        self.file.write_bytes(gzip.compress(b" " * 2**24) * 512)
        self.assertIn("limit of 512 MiB", self.refusal())
        self.file.write_bytes(gzip.compress(b" " * 2**24) * 8)
        self.assertIn("over 128 times its size", self.refusal())

    def test_stacks_of_many_devices_are_not_refused(self):
        self.file.write_text("e { p = f32[4] parameter(0) }")
        self.tutti("run --replicas 1024", 0, lambda: resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33)), 120)


class Chains(WithFile):
    """Every hundredth link is a collective."""

    LINKS = 30_000 if SANITIZED else 1_000_000

    def assert_plans(self):
        for line, wanted in [("plan", f"{self.LINKS // 100} collectives"), ("check", "cannot hang"),
                             ("plan --optimize", "the predicted step")]:
            with self.subTest(line=line):
                self.assertIn(wanted, self.tutti(line, 0, cap_stack, timeout=500))

    def test_text(self):
        links = [f"x{i + 1} = f32[4] " + (f"negate(x{i})\n" if i % 100 else f"all-reduce(x{i}), to_apply=add\n")
                 for i in range(self.LINKS)]
        self.file.write_text(f"HloModule m, replica_count=4\n{ADD}e {{ x0 = f32[4] parameter(0)\n{''.join(links)}}}")
        self.assert_plans()

    def test_json_from_last_to_first(self):
        operations = ['"op": "negate"', '"op": "all-reduce", "reduce": "sum"']
        links = [f'{{"name": "x{i + 1}", {operations[i % 100 == 0]}, "operands": ["x{i}"]}},\n'
                 for i in reversed(range(self.LINKS))]
        self.file.write_text('{"replicas": 4, "instructions": [' + "".join(links)
                             + '{"name": "x0", "op": "parameter", "shape": "f32[4]"}]}')
        self.assert_plans()


if __name__ == "__main__":
    unittest.main()
