"""Which sends, receives and collectives match, in the check and in a run. TUTTI names the binary."""

import json
import struct
import unittest

from support import ScratchTest

SUM = "sum { a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] add(a, b) }\n"
VALUES = "k = token[] after-all()  zero = s32[] constant(0)  one = s32[] constant(1)  big = s32[] constant(100)\n"
TRANSFER = "(s32[], u32[], token[])"
ROUTE = "frontend_attributes={_xla_send_recv_source_target_pairs={{0,1}}}"
SAME = ", channel_id=1"


def send(name, value, channel):
    return (f"{name} = {TRANSFER} send({value}, k), channel_id={channel}, {ROUTE}\n"
            f"{name}.done = token[] send-done({name})\n")


def post(name, channel):
    return f"{name} = {TRANSFER} recv(k), channel_id={channel}, {ROUTE}\n"


def finish(name, posted):
    return (f"{name}.done = (s32[], token[]) recv-done({posted})\n"
            f"{name} = s32[] get-tuple-element({name}.done), index=0\n")


def receive(name, channel):
    return post(name + ".post", channel) + finish(name, name + ".post")


def reduce(name, value, more=""):
    return f"{name} = s32[] all-reduce({value}), replica_groups={{{{0,1}}}}, to_apply=sum{more}\n"


def channel(number):
    return f", channel_id={number}"


class Program:
    """Its instructions run in the order written. `first` holds on device 0 alone, and `data` where the input is 0."""

    def __init__(self, grid="replica_count=2"):
        self.grid, self.callees = grid, []

    def callee(self, body):
        self.callees.append(f"f{len(self.callees)} {{ {body} }}\n")
        return f"f{len(self.callees) - 1}"

    def branch(self, name, predicate, yes, no):
        """Each branch defines u and v."""
        branches = [self.callee(f"p = s32[] parameter(0)  {VALUES}{arm} ROOT t = (s32[], s32[]) tuple(u, v)")
                    for arm in (yes, no)]
        return (f"{name} = (s32[], s32[]) conditional({predicate}, one, one), true_computation={branches[0]}, "
                f"false_computation={branches[1]}\n")

    def loop(self, name, trips, body):
        state = ("p = (s32[], s32[]) parameter(0)\n"
                 "i = get-tuple-element(p), index=0  n = get-tuple-element(p), index=1\n")
        test = self.callee(state + "ROOT go = pred[] compare(i, n), direction=LT")
        step = self.callee(f"{state}{VALUES}{body} next = add(i, one)  ROOT t = tuple(next, n)")
        return (f"{name}.n = s32[] {trips}  {name}.first = tuple(zero, {name}.n)\n"
                f"{name} = (s32[], s32[]) while({name}.first), condition={test}, body={step}\n")

    def text(self, body, result):
        own = "replica-id" if "replica" in self.grid else "partition-id"
        return (f"HloModule m, is_scheduled=true, {self.grid}\n{SUM}{''.join(self.callees)}"
                f"ENTRY e {{ x = s32[] parameter(0)  {VALUES} own = u32[] {own}()  id = s32[] convert(own)\n"
                "first = pred[] compare(id, zero), direction=EQ  second = not(first)\n"
                f"data = pred[] compare(x, zero), direction=EQ\n{body} ROOT end = tuple({result}) }}")


NOTHING = "u = copy(zero)  v = copy(zero)\n"
ONLY_U = "v = copy(zero)\n"


class WithProgram(ScratchTest):
    def tutti(self, *arguments, status=0):
        return self.run_tutti(*arguments, status=status, text=True)

    def findings(self, text, status=0):
        (self.folder / "m.hlo").write_text(text)
        found = self.json_of("check", "m.hlo", status=status)["findings"]
        return [(each["severity"], each["cause"]) for each in found]


class Matching(WithProgram):
    def results(self, *arguments):
        """Runs the program, and returns the results of device 1."""
        out = self.folder / f"out{len(list(self.folder.iterdir()))}"
        self.tutti("run", *arguments, "--timeout", "60", "--outputs", out)
        return [struct.unpack("<i", path.read_bytes()[-4:])[0] for path in sorted(out.glob("*.npy"))]

    def assert_gives(self, text, wanted, findings=()):
        self.assertEqual(self.findings(text), list(findings))
        self.tutti("plan", "m.hlo", "-o", "saved.json")
        for arguments in (["m.hlo"], ["m.hlo", "--optimize"], ["saved.json"]):
            self.assertEqual(self.results(*arguments), wanted)

    def assert_ambiguous(self, text):
        self.assertIn(("warning", "look-alikes"), self.findings(text))
        self.tutti("plan", "m.hlo", "--optimize", "-o", "saved.json")
        plan = json.loads((self.folder / "saved.json").read_text())
        del plan["ambiguity"]
        (self.folder / "older.json").write_text(json.dumps(plan))
        for each in ("m.hlo", "saved.json", "older.json"):
            self.assertIn("could pair in more than one way", self.tutti("run", each, status=1).stderr)

    def exchange(self, sends, receives, unreached=""):
        """Device 0 sends 1 and then 100."""
        program = Program("num_partitions=2")
        body = program.branch("out", "first", send("s", "one", sends[0]) + send("r", "big", sends[1]) + NOTHING,
                              receive("u", receives[0]) + receive("v", receives[1]))
        if unreached:
            body += "never = and(first, second)\n" + program.branch("dead", "never", unreached + NOTHING, NOTHING)
        return program.text(body, "out")

    def test_ids_that_differ_match_in_order(self):
        for sends, receives in (((1, 2), (3, 4)), ((1, 2), (2, 3)), ((1, 2), (3, 1)), ((1, 2), (2, 2)),
                                ((1, 1), (2, 1))):
            with self.subTest(sends=sends, receives=receives):
                self.assert_gives(self.exchange(sends, receives), [1, 100])

    def test_ids_that_match_are_separate_channels(self):
        buffered = [("warning", "needs-buffering")]
        self.assert_gives(self.exchange((1, 2), (2, 1)), [100, 1], buffered)
        self.assert_gives(self.exchange((1, 2), (2, 1), unreached=send("s", "one", 7)), [100, 1], buffered)

    def test_ids_whose_counts_differ_match_in_order(self):
        sends = send("a", "one", 1) + send("b", "big", 1) + send("c", "zero", 2)
        receives = post("pa", 2) + post("pb", 2) + post("pc", 1)
        dones = finish("u", "pa") + finish("v", "pb") + finish("w", "pc")
        self.assert_gives(Program("num_partitions=2").text(receives + sends + dones, "u, v, w"), [1, 100, 0])

    def test_receives_in_a_loops_state_keep_their_places(self):
        for ids in ((1, 1, 1, 1), (3, 4, 3, 4), (3, 4, 5, 6)):
            program = Program("num_partitions=2")
            state = f"(s32[], {TRANSFER}, {TRANSFER}, s32[])"
            unpack = "".join(f"{name} = get-tuple-element(p), index={i}\n" for i, name in enumerate("iabs"))
            test = program.callee(f"p = {state} parameter(0)  {unpack} n = s32[] constant(2)\n"
                                  "ROOT go = pred[] compare(i, n), direction=LT")
            sends = send("x1", "big", 1) + send("x2", "one", 1)
            dones = finish("v", "b") + finish("u", "a") + "d = subtract(u, v)  total = add(s, d)\n"
            step = program.callee(f"p = {state} parameter(0)  {unpack}{VALUES}{dones}{post('c', ids[2])}"
                                  f"{post('e', ids[3])}{sends} next = add(i, one)  ROOT t = tuple(next, c, e, total)")
            body = (f"{post('c', ids[0])}{post('e', ids[1])}{sends} init = tuple(zero, c, e, zero)\n"
                    f"p = {state} while(init), condition={test}, body={step}\n{unpack}{dones}")
            with self.subTest(ids=ids):
                self.assert_gives(program.text(body, "total"), [3 * 99])

    def test_staging_is_counted(self):
        def text(trips, spare=0):
            program = Program("num_partitions=2")
            count = f"constant({trips})"
            before = "".join(post(f"p{i}", 1) + send(f"s{i}", "one", 1) + finish(f"r{i}", f"p{i}")
                             for i in range(spare))
            return program.text(before + program.loop("give", count, send("s", "one", 1))
                                + reduce("all", "one", SAME + ", use_global_device_ids=true")
                                + program.loop("take", count, receive("u", 1)), "all")
        self.assert_gives(text(2), [2], [("warning", "needs-buffering")])
        for trips in (3, 1000, 2000000000):
            self.assertEqual(self.findings(text(trips), status=1), [("error", "staging-full")])
        self.assertEqual(self.findings(text(42, spare=20)), [("warning", "needs-buffering")])
        for trips in (43, 2000000000):
            self.assertEqual(self.findings(text(trips, spare=20), status=1), [("error", "staging-full")])
        self.findings(text(3), status=1)
        self.assertIn("no progress", self.tutti("run", "m.hlo", "--force", "--timeout", "0.2", status=1).stderr)

    def swapped(self, predicate, u="", v=""):
        program = Program()
        return program.text(program.branch("out", predicate, reduce("u", "one", u) + reduce("v", "big", v),
                                           reduce("v", "big", v) + reduce("u", "one", u)), "out")

    def test_different_ids_never_match(self):
        for ids in ((channel(1), channel(2)), (channel(1), "")):
            self.assertEqual(self.findings(self.swapped("first", *ids), status=1), [("error", "different-collectives")])
            self.tutti("plan", "m.hlo", "-o", "saved.json")
            self.assertIn("same channel_id", self.tutti("run", "saved.json", status=1).stderr)
            for backend in ("host", "simt"):
                for protocol in ("simple", "ll", "ll128"):
                    stderr = self.tutti("run", "m.hlo", "--force", "--backend", backend, "--protocol", protocol,
                                        "--algorithm", "ring", "--timeout", "3600", status=1).stderr
                    self.assertIn("disagree", stderr)

    def test_look_alikes_in_no_fixed_order_are_refused(self):
        for predicate in ("first", "data"):
            for ids in ("", SAME):
                self.assert_ambiguous(self.swapped(predicate, ids, ids))
        self.findings(self.swapped("first"))
        self.assertEqual(self.results("m.hlo", "--force"), [101, 101])

    def test_look_alikes_are_told_apart_by_call_site(self):
        for predicate in ("first", "data"):
            program = Program()
            shared = program.callee("p = s32[] parameter(0)\n" + reduce("r", "p"))
            u, v = (f"{name} = s32[] call({value}), to_apply={shared}\n"
                    for name, value in (("u", "one"), ("v", "big")))
            self.assert_ambiguous(program.text(program.branch("out", predicate, u + v, v + u), "out"))

    def test_async_and_sync_collectives_look_alike(self):
        def arm(early, late):
            start = reduce("s", early[1]).replace("all-reduce", "all-reduce-start")
            return start + reduce(*late) + f"{early[0]} = s32[] all-reduce-done(s)\n"
        u, v = ("u", "one"), ("v", "big")
        for predicate in ("first", "data"):
            program = Program()
            self.assert_ambiguous(program.text(program.branch("out", predicate, arm(u, v), arm(v, u)), "out"))
        chain = arm(u, ("w", "big", channel(1))) + reduce("v", "u")
        program = Program()
        self.assert_gives(program.text(program.branch("out", "first", chain, chain), "out"), [2, 4])

    def test_only_a_real_dependence_orders_look_alikes(self):
        pair, arguments = "(s32[], s32[])", "a = s32[] parameter(0)  b = s32[] parameter(1)\n"

        def fusion(program):
            body = program.callee(arguments + "c = abs(a)  d = abs(b)  ROOT t = tuple(c, d)")
            return f"o = {pair} fusion(u, big), kind=kLoop, calls={body}\n"

        def combined(program):
            return f"o = {pair} all-reduce(u, big), replica_groups={{{{0,1}}}}, to_apply=sum\n"

        def conditional(program):
            branches = [program.callee(f"p = {pair} parameter(0)  a = get-tuple-element(p), index=0\n"
                                       f"b = get-tuple-element(p), index=1  ROOT t = tuple(a, {second})")
                        for second in "ba"]
            return (f"both = tuple(u, big)  yes = pred[] constant(true)\n o = {pair} conditional(yes, both, both), "
                    f"true_computation={branches[0]}, false_computation={branches[1]}\n")

        def loop(program):
            state = "p = (s32[], s32[], s32[]) parameter(0)\n" + "".join(
                f"{name} = get-tuple-element(p), index={i}\n" for i, name in enumerate("abi"))
            test = program.callee(state + "n = s32[] constant(2)  ROOT go = pred[] compare(i, n), direction=LT")
            step = program.callee(f"{state}{VALUES} next = add(i, one)  c = abs(a)  ROOT t = tuple(c, b, next)")
            return f"init = tuple(u, big, zero)  o = while(init), condition={test}, body={step}\n"

        def text(carrier, index):
            """Member 0 of what the carrier gives comes from the first sum, and member 1 does not."""
            program = Program()
            branches = [reduce("u", "one") + carrier(program) + f"w = get-tuple-element(o), index={index}\n"
                        + reduce("v", "w") for _ in range(2)]
            return program.text(program.branch("out", "first", *branches), "out")

        for carrier, total in ((fusion, 4), (combined, 8), (conditional, 4), (loop, 4)):
            with self.subTest(carrier=carrier.__name__):
                self.assert_gives(text(carrier, 0), [2, total])
                self.assert_ambiguous(text(carrier, 1))

    def test_only_equal_shapes_and_layouts_match(self):
        def text(use, shapes):
            program = Program("num_partitions=2")
            branches = [f"i = {shape} iota(), iota_dimension=0\n{use(shape, side)}{NOTHING}"
                        for side, shape in enumerate(shapes)]
            return program.text(program.branch("out", "first", *branches), "out")

        def total(shape, side):
            return reduce("r", "i", SAME + ", use_global_device_ids=true").replace("s32[]", shape)

        def transfer(shape, side):
            return (receive("r", 1) if side else send("s", "i", 1)).replace("s32[]", shape)

        for use, cause in ((transfer, "unequal-sizes"), (total, "different-collectives")):
            self.assertEqual(self.findings(text(use, ["s32[2,2]{0,1}"] * 2)), [])
            for other in ("s32[2,2]{1,0}", "s32[4]"):
                self.assertEqual(self.findings(text(use, ["s32[2,2]{0,1}", other]), status=1), [("error", cause)])
                self.assertIn("s32[2,2]{0,1}", self.tutti("run", "m.hlo", status=1).stderr)
        self.assertIn("disagree", self.tutti("run", "m.hlo", "--force", "--timeout", "3600", status=1).stderr)

    def test_look_alikes_in_several_branches_are_refused(self):
        for early, late in (("first", "second"), ("data", "data")):
            program = Program()
            self.assert_ambiguous(program.text(
                program.branch("a", early, reduce("u", "one") + ONLY_U, NOTHING) + reduce("all", "big")
                + program.branch("b", late, reduce("u", "one") + ONLY_U, NOTHING), "a, all, b"))
        program = Program()
        self.assert_ambiguous(program.text(program.loop("a", "copy(x)", reduce("u", "one"))
                                           + program.loop("b", "negate(x)", reduce("u", "big")), "a, b"))

    def test_look_alikes_with_one_way_to_pair_run(self):
        for predicate, findings in (("first", []), ("data", [("warning", "depends-on-data")])):
            program = Program()
            single = [reduce("u", value) + ONLY_U for value in ("one", "big")]
            body = (reduce("before", "one") + program.branch("a", predicate, single[0], single[0])
                    + program.branch("b", predicate, single[1], single[1]) + reduce("after", "big"))
            self.assert_gives(program.text(body, "before, a, b, after"), [2, 2, 0, 200, 0, 200], findings)
            for arm in (reduce("u", "one") + "w = add(u, big)\n" + reduce("v", "w"),
                        reduce("u", "one", channel(1)) + "w = s32[] constant(102)\n" + reduce("v", "w", channel(2))):
                program = Program()
                self.assert_gives(program.text(program.branch("out", predicate, arm, arm), "out"), [2, 204], findings)
        program = Program()
        self.assert_gives(program.text(program.branch("a", "first", single[0], NOTHING)
                                       + program.branch("b", "second", single[1], NOTHING), "b"), [101, 0])

    def test_look_alikes_that_a_whole_group_reaches_run(self):
        text = self.swapped("agreed").replace("out = ", reduce("r", "x", channel(9)) + "sign = multiply(r, zero)\n"
                                              "agreed = pred[] compare(sign, zero), direction=EQ\nout = ")
        self.assert_gives(text, [2, 200])


class TooLarge(WithProgram):
    """It uses up the whole work budget of the check, which takes minutes under a sanitizer."""

    def test_look_alikes_in_a_program_too_large_to_check_are_refused(self):
        def text(u, v):
            program, body = Program(), ""
            for depth in range(30):  # Each of these loops is interpreted at least twice.
                body = program.loop(f"l{depth}", 'custom-call(), custom_call_target="f"',
                                    body or reduce("r", "one", channel(7)))
            return program.text(body + program.branch("out", "first", reduce("u", "one", u) + ONLY_U,
                                                      reduce("u", "big", v) + ONLY_U), "out")
        self.assertEqual(self.findings(text(channel(1), channel(2))), [("warning", "too-large")])
        self.assertEqual(self.findings(text("", "")), [("warning", "too-large"), ("warning", "look-alikes")])
        self.assertIn("too large to show", self.tutti("run", "m.hlo", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
