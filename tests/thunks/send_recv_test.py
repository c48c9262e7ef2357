"""Sends and receives in branches match by channel id, or else by pair and order, and never by a mixture."""

import itertools
import struct
import unittest

from support import ScratchTest

STATE = "(s32[], u32[], token[])"
TO_SECOND = "{{0,1}}"


class Program:
    """Each transfer is in a conditional of its own. The nth send carries n, and the result lists what is received."""

    def __init__(self, devices=2):
        self.devices, self.computations, self.lines = devices, ["skip { ROOT p = s32[] parameter(0) }"], []
        self.sent, self.received = 0, []

    def guarded(self, predicate, body):
        name = f"c{len(self.computations)}"
        self.computations.append(f"{name}.f {{ p = s32[] parameter(0)  k = token[] after-all()\n{body} }}")
        self.lines.append(f"{name} = s32[] conditional({predicate}, zero, zero), true_computation={name}.f, "
                          "false_computation=skip")
        return name

    def exchange(self, sends, receives, sender="first", receiver="rest", pairs=TO_SECOND):
        route = f"frontend_attributes={{_xla_send_recv_source_target_pairs={pairs}}}"
        for channel in sends:
            self.sent += 1
            self.guarded(sender, f"v = s32[] constant({self.sent})  s = {STATE} send(v, k), channel_id={channel}, "
                                 f"{route}\nd = token[] send-done(s)  ROOT r = copy(p)")
        for channel in receives:
            self.received.append(self.guarded(
                receiver, f"s = {STATE} recv(k), channel_id={channel}, {route}\n"
                          "d = (s32[], token[]) recv-done(s)  ROOT r = s32[] get-tuple-element(d), index=0"))
        return self

    def text(self, trips=None):
        """With `trips`, the transfers are in a loop whose counter is i, and the device's id is in its state."""
        result = "(" + ", ".join(["s32[]"] * len(self.received)) + ")"
        start = "own = u32[] partition-id()  id = s32[] convert(own)  zero = s32[] constant(0)  x = s32[] parameter(0)"
        body = "\n".join([
            "first = pred[] compare(id, zero), direction=EQ  rest = not(first)  never = and(first, rest)",
            "table = pred[3] constant({1,0,0})  row = pred[1] dynamic-slice(table, id), dynamic_slice_sizes={1}",
            "listed = pred[] reshape(row)  data = pred[] compare(x, x), direction=EQ  unknown = and(data, first)",
            "later = pred[] compare(i, zero), direction=GT  first_later = and(first, later)",
            "rest_later = and(rest, later)", *self.lines, f"out = {result} tuple({', '.join(self.received)})"])
        head = f"HloModule m, is_scheduled=true, num_partitions={self.devices}\n" + "\n".join(self.computations)
        if trips is None:
            return f"{head}\nENTRY e {{ {start}  i = copy(zero)\n{body} }}"
        state = f"(s32[], s32[], s32[], {result})"
        unpack = f"p = {state} parameter(0)\n" + "".join(
            f"{name} = get-tuple-element(p), index={index}\n" for index, name in enumerate(["i", "id", "x"]))
        return (f"{head}\ntest {{ {unpack} n = s32[] constant({trips})  go = pred[] compare(i, n), direction=LT }}\n"
                f"step {{ {unpack} zero = s32[] constant(0)  one = s32[] constant(1)\n{body}\n"
                "j = add(i, one)  t = tuple(j, id, x, out) }\n"
                f"ENTRY e {{ {start}  none = tuple({', '.join(['zero'] * len(self.received))})\n"
                f"t = tuple(zero, id, x, none)  w = {state} while(t), condition=test, body=step\n"
                "out = get-tuple-element(w), index=3 }")


class SendRecvTest(ScratchTest):
    def received(self, text, *options, program="m.hlo"):
        """On the last device."""
        (self.folder / "m.hlo").write_text(text)
        out = self.folder / f"out{len(list(self.folder.iterdir()))}"
        self.run_tutti("run", program, "--timeout", "60", "--outputs", out, *options)
        return [struct.unpack("<i", path.read_bytes()[-4:])[0] for path in sorted(out.glob("*.npy"))]

    def test_every_assignment_of_ids(self):
        for sends in (1, 1, 2), (1, 2, 3):
            for receives in itertools.product((1, 2, 4) if sends[1] == 1 else (2, 3, 1), repeat=3):
                wanted = [1, 2, 3]
                if sorted(sends) == sorted(receives):
                    queues = {each: [n + 1 for n in range(3) if sends[n] == each] for each in sends}
                    wanted = [queues[each].pop(0) for each in receives]
                with self.subTest(sends=sends, receives=receives):
                    self.assertEqual(self.received(Program().exchange(sends, receives).text()), wanted)

    def test_optimized_and_saved_plans_match_alike(self):
        text = Program().exchange((1, 2, 3), (2, 3, 4)).text()
        self.assertEqual(self.received(text, "--optimize"), [1, 2, 3])
        self.run_tutti("plan", "m.hlo", "-o", "saved.json")
        self.assertEqual(self.received(text, program="saved.json"), [1, 2, 3])

    def test_predicates_from_tables_and_loops(self):
        for trips, sender, receiver in ((None, "listed", "rest"), (3, "first", "rest"), (1500, "first", "rest"),
                                        (3, "first_later", "rest_later")):
            for receives, wanted in ((2, 3, 4), [1, 2, 3]), ((2, 3, 1), [2, 3, 1]):
                with self.subTest(trips=trips, sender=sender, receives=receives):
                    program = Program().exchange((1, 2, 3), receives, sender, receiver)
                    self.assertEqual(self.received(program.text(trips)), wanted)

    def test_validation_bounds_are_counted(self):
        bounded = TO_SECOND + ",_xla_send_recv_validation={{1,2}}"
        for receives, wanted in ((2, 3, 4), [1, 2, 3]), ((2, 3, 1), [2, 3, 1]):
            program = Program().exchange((1, 2, 3), (), pairs=bounded).exchange((), receives, receiver="rest_later")
            self.assertEqual(self.received(program.text(3)), wanted)

    def test_branches_that_are_never_taken_do_not_count(self):
        program = Program().exchange((1, 2), (2, 1)).exchange((7, 1), (8,), "never", "never")
        self.assertEqual(self.received(program.text()), [2, 1, 0])

    def test_one_pair_whose_ids_differ_puts_all_pairs_in_order(self):
        program = Program(3).exchange((5,), (6,)).exchange((1, 2), (2, 1), pairs="{{0,2}}")
        self.assertEqual(self.received(program.text()), [0, 2, 3])

    def test_ids_stay_apart_where_data_decides(self):
        self.assertEqual(self.received(Program().exchange((1, 2), (2, 1), "unknown").text()), [2, 1])
        program = Program().exchange((1, 2, 3), (), "unknown")
        program.lines.append("other = and(data, rest)")
        (self.folder / "m.hlo").write_text(program.exchange((), (2, 3, 4), receiver="other").text())
        self.run_tutti("run", "m.hlo", "--force", "--timeout", "5", status=1)


if __name__ == "__main__":
    unittest.main()
