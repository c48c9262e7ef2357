"""The rarer forms of XLA's text. Each program runs on two replicas, where x is {1, 2} and {11, 12}."""

import base64
import json
import struct
import unittest

from support import ROOT, ScratchTest

ADD = "add { ROOT sum = s32[] add(s32[] parameter(0), s32[] parameter(1)) }"
X = """me = s32[] convert(replica-id())
       x = add(s32[2] broadcast(multiply(me, s32[] constant(10))), s32[2] constant({1, 2}))"""
SUM = "total { v = s32[2] parameter(0)  ROOT w = s32[2] all-reduce(v), to_apply=add }"
ASYNC = "((s32[2]), s32[2], s32[])"


def program(body, others=""):
    return f"HloModule m, replica_count=2\n{ADD}\n{others}\nENTRY main {{\n{X}\n{body}\n}}\n".encode()


def loop(state, step):
    """Three trips over a counter, a value and an asynchronous state. The step makes `value` and `state`."""
    shape = f"(s32[], s32[2], {state})"
    return f"""more {{ s = {shape} parameter(0)  ROOT go = compare(s#0, s32[] constant(3)), direction=LT }}
               step {{ s = {shape} parameter(0)  {step}  ROOT t = tuple(add(s#0, s32[] constant(1)), value, state) }}"""


LOOP = "loop = while(tuple(s32[] constant(0), x, begun)), condition=more, body=step"


class FormsTest(ScratchTest):
    def plan(self, text):
        return self.json_of("plan", "-", input=text)

    def refusal(self, text):
        return self.run_tutti("plan", "-", input=text, status=2).stderr.decode()

    def assert_gives(self, text, *wanted, code="i"):
        """`wanted` has the elements of each result, on one device after the other."""
        self.assertIn(b"cannot hang", self.run_tutti("check", "-", input=text).stdout)
        self.run_tutti("plan", "-", "-o", "saved.plan", input=text)
        for words in [["-"], ["-", "--optimize"], ["saved.plan"]]:
            self.run_tutti("run", *words, "--outputs", "out", input=text)
            for i, values in enumerate(wanted):
                data = (self.folder / "out" / f"{i}.npy").read_bytes()
                elements = data[data.index(b"\n", 10) + 1:]
                self.assertEqual(list(struct.unpack(f"<{len(values)}{code}", elements)), values)


class Operands(FormsTest):
    def test_nested_elements_with_and_without_shapes(self):
        self.assert_gives(program("""t = tuple(me, tuple(negate(x), x))
                                     ROOT r = tuple(add(s32[2] %t#1#1, t#1#1), (s32[2], s32[2]) t#1)"""),
                          [2, 4, 22, 24], [-1, -2, -11, -12], [1, 2, 11, 12])

    def test_element_of_a_root_that_has_a_line(self):
        self.assert_gives(program("t = tuple(me, tuple(x))  ROOT r = s32[2] get-tuple-element(t#1), index=0"),
                          [1, 2, 11, 12])

    def test_elements_as_control_predecessors(self):
        for name in ["%t#0", "%get-tuple-element.7", "%psum.3"]:
            text = program(f"""t = (s32[2], s32[]) all-reduce(x, me), to_apply=add
                               u = s32[4] all-gather(x), dimensions={{0}}, control-predecessors={{{name}}}
                               ROOT r = tuple(u, t#1)""")
            self.assert_gives(text, [1, 2, 11, 12] * 2, [1, 1])
            plan = self.json_of("plan", "-", "--optimize", input=text)
            order = [(each["kind"], each["name"]) for each in plan["thunks"]]
            self.assertLess(order.index(("done", "t")), order.index(("start", "u")))

    def test_mistakes(self):
        pair = "t = (s32[], s32[2]) tuple(me, x)\n"
        for body, message in [
                (pair + "r = negate(t#2)", "expected 0..1, found 2"),
                (pair + "r = negate(t#1#0)", "expected a tuple with elements before '#', found t#1 of s32[2]"),
                (pair + "r = negate(s32[3] t#1)", "t#1: expected s32[2], found s32[3]"),
                (pair + "r = negate(get-tuple-element(t))", "write the element as tuple#index"),
                (pair + "r = negate(x), control-predecessors={typo}", 'earlier instruction, found "typo"'),
                (pair + "r = negate(t#1), control-predecessors={q}  q = negate(x)", 'earlier instruction, found "q"'),
                ("r = " + "negate(" * 300 + "x" + ")" * 300, "operands nest deeper than the limit of 256")]:
            self.assertIn(message, self.refusal(program(body)))

    def test_ordering_operand(self):
        text = program("""g = (s32[4], s32[]) all-gather(x, me), dimensions={0}
                          s = (s32[2], s32[1], s32[]) reduce-scatter(g#0, x, g#1), dimensions={0}, to_apply=add
                          ROOT r = tuple(g#0, s)""")
        self.assert_gives(text, [1, 2, 11, 12] * 2, [2, 4, 22, 24], [12, 14], [0, 1])
        self.assertEqual([(each["name"], each["bytes"]) for each in self.plan(text)["collectives"]],
                         [("g", 16), ("s", 24)])

    def test_ordering_operand_of_a_start(self):
        text = program("""a = ((s32[2], s32[]), (s32[4], s32[])) all-gather-start(x, me), dimensions={0}
                          b = ((s32[2], s32[]), (s32[1], s32[])) reduce-scatter-start(x, me), dimensions={0},
                              to_apply=add
                          ROOT r = tuple(all-gather-done(a), reduce-scatter-done(b))""")
        self.assert_gives(text, [1, 2, 11, 12] * 2, [0, 1], [12, 14], [0, 1])
        plan = self.plan(text)
        self.assertEqual([(each["name"], each["bytes"]) for each in plan["collectives"]], [("a", 16), ("b", 8)])
        self.assertEqual([each["kind"] for each in plan["thunks"] if each["kind"] in ("start", "done")],
                         ["start", "start", "done", "done"])


class Values(FormsTest):
    def test_changes_of_precision_on_a_tpu(self):
        self.assert_gives(program("""half = bf16[2,1]{0,1:T(8,128)(2,1)} reshape(f32[2] convert(x))
                                     wide = f32[2,1]{1,0:T(8,128)} copy(half)
                                     all = f32[4,1]{1,0:T(8,128)} all-gather(half), dimensions={0}
                                     ROOT r = tuple(wide, all)"""), [1, 2, 11, 12], [1, 2, 11, 12] * 2, code="f")
        self.assertIn("expected s32[2], found f32[2]", self.refusal(program("r = f32[2] copy(x)")))

    def test_total_order_in_either_spelling(self):
        for attribute, wanted in [("", 0), (", type=TOTALORDER", 1), (", order=TOTAL", 1), (", order=PARTIAL", 0)]:
            self.assert_gives(program(f"r = compare(f32[] constant(-0), f32[] constant(0)), direction=LT{attribute}"),
                              [wanted] * 2, code="b")

    def test_a_send_has_the_shape_of_its_operand(self):
        pairs = 'frontend_attributes={\n_xla_send_recv_source_target_pairs="{{0,1},{1,0}}"\n}'
        self.assert_gives(program(f"""take = (s32[2], u32[], token[]) recv(after-all()), {pairs}
                                      give = (s32[1], u32[], token[]) send(x, after-all()), {pairs}
                                      taken = recv-done(take)  given = send-done(give)  ROOT r = copy(taken#0)"""),
                          [11, 12, 1, 2])

    def test_negative_u64(self):
        self.assert_gives(program("r = u64[] constant(-2)"), [2**64 - 2] * 2, code="Q")

    def test_inferred_shapes(self):
        operands = """m = f32[4,6] parameter(0)  n = bf16[6,5] parameter(1)  i = s32[3,1] parameter(2)
                      image = f32[2,9,3] parameter(3)  kernel = f32[3,3,7] parameter(4)  z = f32[] constant(0)
                      v = f32[6] parameter(5)  c = c64[4,5] parameter(6)  experts = f32[2,6,5] parameter(7)"""
        others = """plus { ROOT s = add(f32[] parameter(0), f32[] parameter(1)) }
                    less { ROOT s = compare(f32[] parameter(0), f32[] parameter(1)), direction=LT }
                    running { s = add(f32[6] parameter(0), f32[6] parameter(1))  ROOT t = tuple(s, s) }"""
        for text, shapes in [
                ("dot(m, n), lhs_contracting_dims={1}, rhs_contracting_dims={0}", "f32[4,5]"),
                ("dot(n, m), lhs_batch_dims={0}, rhs_batch_dims={1}", "f32[6,5,4]"),
                ("ragged-dot(m, experts, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, "
                 "rhs_group_dims={0}", "f32[4,5]"),
                ("ragged-dot(m, n, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, lhs_ragged_dims={1}",
                 "f32[2,4,5]"),
                ("convolution(image, kernel), window={size=3 stride=2 pad=1_1}, dim_labels=b0f_0io->bf0", "f32[2,7,5]"),
                ("transpose(image), dimensions={2,0,1}", "f32[3,2,9]"),
                ("concatenate(m, m, m), dimensions={1}", "f32[4,18]"),
                ("pad(m, z), padding=1_2_1x-1_0", "f32[10,5]"),
                ("reduce(image, z), dimensions={1}, to_apply=plus", "f32[2,3]"),
                ("reduce-window(m, z), window={size=2x3 stride=2x1 rhs_dilate=1x2}, to_apply=plus", "f32[2,2]"),
                ("gather(m, i), offset_dims={0}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, "
                 "slice_sizes={1,6}", "f32[6,3]"),
                ("scatter(m, i, m), to_apply=plus", "f32[4,6]"),
                ("sort(m, m), dimensions={1}, to_apply=less", "f32[4,6] f32[4,6]"),
                ("topk(m), k=2", "f32[4,2] s32[4,2]"),
                ("map(m, m), dimensions={0,1}, to_apply=less", "pred[4,6]"),
                ("scan(m, v), dimensions={0}, num_carries=1, to_apply=running", "f32[4,6] f32[6]"),
                ("fft(m), fft_type=RFFT, fft_length={6}", "c64[4,4]"),
                ("fft(c), fft_type=IRFFT, fft_length={8}", "f32[4,8]"),
                ("batch-norm-training(m, v, v), epsilon=0.1, feature_index=1", "f32[4,6] f32[6] f32[6]"),
                ("tuple(abs(c), complex(v, v), is-finite(v), clamp(z, m, z))", "f32[4,5] c64[6] pred[6] f32[4,6]"),
                ("get-dimension-size(m), dimensions={0}", "s32[]")]:
            outputs = self.plan(program(f"{operands}  ROOT r = {text}", others))["outputs"]
            self.assertEqual(" ".join(each["shape"] for each in outputs), shapes, text)


class AsynchronousState(FormsTest):
    def order(self, text):
        plan = self.plan(text)
        return [each["kind"] for each in plan["thunks"] if each["kind"] in ("start", "done", "while")], plan["notes"]

    def test_overlaps_a_loop_that_hands_it_on(self):
        for state, start, update, done in [
                (ASYNC, "async-start(x), calls=total", "async-update(s#2)", "async-done"),
                ("s32[2]", "all-reduce-start(x), to_apply=add", None, "all-reduce-done")]:
            step = loop(state, "value = negate(s#1)" + (f"  state = {update}" if update else ""))
            text = program(f"begun = {state} {start}  {LOOP}  ROOT r = tuple(loop#1, s32[2] {done}(loop#2))",
                           SUM + (step if update else step.replace("value, state", "value, s#2")))
            self.assert_gives(text, [-1, -2, -11, -12], [12, 14] * 2)
            kinds, notes = self.order(text)
            self.assertEqual(kinds, ["start", "while", "done"])
            self.assertNotIn("may overlap more", " ".join(notes))

    def test_pipelined(self):
        for state, start, done in [(ASYNC, "async-start({}), calls=total", "async-done"),
                                   ("s32[2]", "all-reduce-start({}), to_apply=add", "all-reduce-done")]:
            step = loop(state, f"value = s32[2] {done}(s#2)  state = {state} {start.format('value')}")
            text = program(f"""begun = {state} {start.format('x')}  {LOOP}
                               ROOT r = tuple(loop#1, s32[2] {done}(loop#2))""", SUM + step)
            self.assert_gives(text, [48, 56] * 2, [96, 112] * 2)
            self.assertEqual(sum(each["executions"] for each in self.plan(text)["collectives"]), 4)
            self.assertIn("waits for 2 asynchronous starts at the edge of a loop", " ".join(self.order(text)[1]))

    def test_pipelined_permute(self):
        state, swap = "(s32[2], s32[2], u32[], u32[])", "source_target_pairs={{0,1},{1,0}}"
        step = loop(state, f"""value = add(s#1, collective-permute-done(s#2))
                               state = {state} collective-permute-start(value), {swap}""")
        self.assert_gives(program(f"""begun = {state} collective-permute-start(x), {swap}  {LOOP}
                                      r = collective-permute-done(loop#2)""", step), [48, 56] * 2)

    def test_through_tuples_barriers_and_copies(self):
        text = program("""begun = (s32[2], s32[4]) all-gather-start(x), dimensions={0}
                          held = opt-barrier(tuple(begun, x))
                          other = all-reduce(held#1), to_apply=add
                          ROOT r = tuple(all-gather-done(copy(held#0)), other)""")
        self.assert_gives(text, [1, 2, 11, 12] * 2, [12, 14] * 2)
        self.assertEqual(self.order(text)[0], ["start", "start", "done", "done"])

    def test_control_dependency_on_a_start(self):
        self.assert_gives(program("""begun = s32[2] all-reduce-start(x), to_apply=add
                                     order = () custom-call(begun, me), custom_call_target="control_dep"
                                     ROOT r = all-reduce-done(begun)"""), [12, 14] * 2)

    def test_late_binding(self):
        both = "both { ROOT s = all-reduce(subtract(s32[2] parameter(0), s32[2] parameter(1))), to_apply=add }"
        self.assert_gives(program("""begun = ((), (), s32[]) async-start(), calls=both
                                     first = ((s32[2]), (), s32[]) async-update(begun, x)
                                     y = multiply(x, x)
                                     second = ((s32[2], s32[2]), (), s32[]) async-update(first, y)
                                     ROOT r = s32[2] async-done(second)""", both), [-110, -134] * 2)

    def test_while_start(self):
        state = "(s32[], s32[2], s32[2])"
        step = loop("s32[2]", "value = all-reduce(s#1), to_apply=add  state = negate(s#2)")
        text = program(f"""s = (({state}), {state}) while-start(tuple(s32[] constant(0), x, x)), condition=more,
                               body=step
                           d = while-done(s)  ROOT r = copy(d#1)""", step)
        self.assert_gives(text, [48, 56] * 2)
        self.run_tutti("check", "-", input=text.replace(b"tuple(s32[] constant(0),", b"tuple(me,"), status=1)
        endless = text.replace(b"add(s#0, s32[] constant(1))", b"s#0")
        self.assertIn(b"never leaves", self.run_tutti("check", "-", input=endless, status=1).stdout)

    def test_conditional_start(self):
        text = program("""s = ((s32[], s32[2], s32[2]), s32[2]) conditional-start(s32[] constant(0), x, x),
                              branch_computations={total, same}
                          ROOT r = conditional-done(s)""", SUM + " same { ROOT v = s32[2] parameter(0) }")
        self.assert_gives(text, [12, 14] * 2)
        self.run_tutti("check", "-", input=text.replace(b"start(s32[] constant(0),", b"start(me,"), status=1)

    def test_a_done_needs_a_start(self):
        step = loop("s32[2]", "value = negate(s#1)  state = negate(s#2)")
        self.assertIn("expected all-reduce-start, found negate",
                      self.refusal(program(f"begun = negate(x)  {LOOP}  r = all-reduce-done(loop#2)", step)))


def protobuf(fields, module_fields=None, opcode="collective-permute-start"):
    """XLA's own JSON of an asynchronous permute, with more fields."""
    tree = json.loads((ROOT / "tests/data/async_permute.json").read_text())
    for instruction in tree["computations"][-1]["instructions"]:
        if instruction["opcode"] == opcode:
            instruction.update(fields)
    return json.dumps({**tree, **(module_fields or {})}).encode()


class UnknownAttributes(FormsTest):
    def assert_only_planned(self, text, listed):
        self.assertTrue(self.plan(text)["collectives"])
        self.assertIn(f"note: the plan ignores unknown attributes, and so cannot be run: {listed}",
                      self.run_tutti("plan", "-", input=text).stdout.decode())
        self.assertIn(listed, self.run_tutti("check", "-", input=text).stdout.decode())
        self.run_tutti("report", "-", "-o", "page.html", input=text)
        self.run_tutti("plan", "-", "--optimize", "-o", "saved.plan", input=text)
        for words in [["-"], ["-", "--force"], ["-", "--optimize"], ["-", "--compute", "skip"], ["saved.plan"]]:
            said = self.run_tutti("run", *words, input=text, status=1).stderr.decode()
            self.assertIn("can be planned but not run", said)
            self.assertIn(listed, said)

    def test_text(self):
        for value in ["true", '"a, b"', "{{0,1},{1,0}}", "mesh['x'=2] {'x'}"]:
            self.assert_only_planned(program(f"r = all-reduce(x), staging={value}, to_apply=add"), '"staging" on r')

    def test_wherever_the_collective_is(self):
        self.assert_only_planned(program("r = all-reduce(x), replica_groups={{0},{1}}, phase=1, lanes=2, to_apply=add"),
                                 '"phase" and "lanes" on r')
        wrapped = SUM.replace("to_apply", "phase=1, to_apply")
        self.assert_only_planned(program("s = async-start(x), calls=total  r = async-done(s)", wrapped),
                                 '"phase" on w')
        self.assert_gives(program("r = negate(x)", wrapped), [-1, -2, -11, -12])

    def test_named_beside_a_shape_that_they_might_explain(self):
        self.assertRegex(self.refusal(program("r = s32[6] all-gather(x), dimensions={0}, copies=3")),
                         r'expected s32\[4\], found s32\[6\].*unknown attributes: "copies"')

    def test_hidden_in_a_custom_call(self):
        for body in ['hidden = s32[4] custom-call(x), custom_call_target="all-gather-start"',
                     'hidden = s32[2] custom-call(x), custom_call_target="all-reduce"',
                     """hidden = ((s32[2]), s32[2]) custom-call-start(x), custom_call_target="all-reduce"
                        r = custom-call-done(hidden)"""]:
            self.assertIn("leaves out 1 communicating instruction", " ".join(self.plan(program(body))["notes"]))
            self.assertIn(b"hidden, whose communication", self.run_tutti("check", "-", input=program(body)).stdout)

    def test_sends_receives_starts_and_dones(self):
        pairs = 'frontend_attributes={_xla_send_recv_source_target_pairs="{{0,1},{1,0}}"}'
        lines = {"a": "all-reduce-start(x), to_apply=add", "b": "all-reduce-done(a)",
                 "c": "async-start(x), calls=total", "d": "async-update(c)", "e": "async-done(d)",
                 "f": f"(s32[2], u32[], token[]) recv(after-all()), {pairs}", "g": f"send(x, after-all()), {pairs}",
                 "h": "recv-done(f)", "i": "send-done(g)", "j": "call-start(x), to_apply=total", "k": "call-done(j)"}

        def with_attribute(chosen, attribute):
            return program("\n".join(f"{name} = {line}{attribute * (name == chosen)}" for name, line in lines.items()),
                           SUM)
        for name in lines:
            text = with_attribute(name, ", staging=1")
            self.assertIn(f'"staging" on {name}', self.run_tutti("run", "-", input=text, status=1).stderr.decode())
            self.assertIn('did you mean "metadata"?', self.refusal(with_attribute(name, ", metdata={}")))
        self.assertIn('did you mean "channel_id"?', self.refusal(with_attribute("g", ", chanel_id=1")))
        self.assert_only_planned(protobuf({"stagingDepth": "2"}, opcode="collective-permute-done"), '"staging_depth"')

    def test_do_not_matter_without_communication(self):
        self.assert_gives(program("s = async-start(x), calls=minus, staging=1  r = async-done(s), staging=1",
                                  "minus { ROOT n = negate(s32[2] parameter(0)) }"), [-1, -2, -11, -12])

    def test_stated_mode(self):
        self.assert_gives(program("r = all-reduce(x), mode=cross_replica, to_apply=add"), [12, 14] * 2)
        self.assertIn('unknown mode "bogus"', self.refusal(program("r = all-reduce(x), mode=bogus, to_apply=add")))
        self.assertIn("mode: expected cross_replica_and_partition",
                      self.refusal(program("r = all-reduce(x), channel_id=1, mode=cross_replica, to_apply=add")))
        self.assertIn("found flattened_id",
                      self.refusal(protobuf({"collectiveOpGroupMode": "COLLECTIVE_OP_GROUP_MODE_FLATTENED_ID"})))

    def test_protobuf_json(self):
        self.assert_only_planned(protobuf({"stagingDepth": "2"}), '"staging_depth" on ')

    def test_protobuf_json_with_defaults_written_out(self):
        defaults = {"constrainLayout": False, "allReduceId": "0", "fusionKind": "", "epsilon": 0, "fftType": "FFT",
                    "backendConfig": "", "stagingDepth": "0"}
        self.assertEqual(self.plan(protobuf(defaults)), self.plan(protobuf({})))

    def test_configuration_in_a_payload(self):
        config = base64.b64encode(b'{"collective_backend_config":{"is_sync":true}}').decode()
        wanted = self.plan(protobuf({"backendConfig": config}))
        self.assertNotEqual(wanted, self.plan(protobuf({})))
        self.assertEqual(self.plan(protobuf({"backendConfigPayload": {"value": config}})), wanted)
        self.assertEqual(self.plan(protobuf({"backendConfigPayload": {"id": "1"}}, {"payloads": ["", config]})), wanted)
        self.assertIn("the index of a payload", self.refusal(protobuf({"backendConfigPayload": {"id": "0"}})))

    def test_named_sharding_is_not_replicated(self):
        for sharding, is_same in [({"type": "REPLICATED"}, True), ({"namedSharding": {"dimShardings": [{}]}}, False)]:
            first = self.plan(protobuf({"sharding": sharding}, opcode="parameter"))["inputs"][0]
            self.assertEqual(first.get("same_on_partitions", False), is_same)

    def test_replication_of_each_leaf(self):
        for attribute, key, wanted in [
                ('sharding={{replicated metadata={op_name="}{devices="}}, {manual metadata={op_name="replicated"}}}',
                 "same_on_partitions", [True, False]),
                ("sharding={{devices=[2]0,1}, /*index=1*/{ replicated }}", "same_on_partitions", [False, True]),
                ("parameter_replication={false, /*true*/ true}", "same_on_replicas", [False, True])]:
            inputs = self.plan(program(f"r = (f32[2], f32[2]) parameter(0), {attribute}"))["inputs"]
            self.assertEqual([each.get(key, False) for each in inputs], wanted, attribute)

    def test_near_misses_and_tutti_json(self):
        for text in [program("r = all-reduce(x), chanel_id=1, to_apply=add"), protobuf({"chanelId": "0"})]:
            self.assertIn('did you mean "channel_id"?', self.refusal(text))
        instructions = [{"name": "x", "op": "parameter", "shape": "f32[2]"},
                        {"name": "r", "op": "all-reduce", "operands": ["x"], "reduce": "sum", "staging": 1}]
        self.assertIn('unknown key "staging"',
                      self.refusal(json.dumps({"replicas": 2, "instructions": instructions}).encode()))


if __name__ == "__main__":
    unittest.main()
