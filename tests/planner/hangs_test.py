"""tutti check, on one small program for each case that it detects. TUTTI names the binary."""

import json
import unittest

from support import ROOT, ScratchTest

RING = ROOT / "examples" / "hangs" / "ring.hlo"
SUM = "sum { a = u32[] parameter(0)  b = u32[] parameter(1)  c = u32[] add(a, b) }\n"
PRELUDE = "x = u32[] parameter(0)  id = replica-id()  zero = u32[] constant(0)  one = u32[] constant(1)\n"
BILLION = "n = u32[] constant(1000000000)\n"
ROWS, COLUMNS = "{{0,1},{2,3}}", "{{0,2},{1,3}}"


def reduce(name="total", groups="{}", operand="x", more=""):
    return f"{name} = u32[] all-reduce({operand}), replica_groups={groups}, to_apply=sum{more}\n"


def pairs(count, is_ring):
    return "{" + ",".join(f"{{{i},{(i + 1) % count}}}" for i in range(count - (not is_ring))) + "}"


def exchange(order, route, sent="x", shape="u32[]"):
    """`order` has r and s for the receive and the send, and capitals for their dones."""
    attributes = f"frontend_attributes={{_xla_send_recv_source_target_pairs={route}}}\n"
    steps = {"r": f"take = ({shape}, u32[], token[]) recv(begin), {attributes}",
             "R": f"take.done = ({shape}, token[]) recv-done(take)\n"
                  f"got = {shape} get-tuple-element(take.done), index=0\n",
             "s": f"give = (u32[], u32[], token[]) send({sent}, begin), {attributes}",
             "S": "give.done = token[] send-done(give)\n"}
    return "begin = token[] after-all()\n" + "".join(steps[step] for step in order)


def program(body, callees=""):
    return f"HloModule m, is_scheduled=true\n{SUM}{callees}ENTRY e {{ {PRELUDE}{body} ROOT end = u32[] copy(x) }}"


def branch(setup, if_zero, otherwise=""):
    """`setup` defines s."""
    callees = "".join(f"{name} {{ {PRELUDE}{body} ROOT end = u32[] copy(x) }}\n"
                      for name, body in (("yes", if_zero), ("no", otherwise)))
    return program(f"{setup}\n go = pred[] compare(s, zero), direction=EQ\n"
                   "out = u32[] conditional(go, x, x), true_computation=yes, false_computation=no\n", callees)


def loop(setup, body, step="one"):
    """`setup` defines s, the count of trips. The body may use the counter i."""
    state = "p = (u32[], u32[]) parameter(0)  i = get-tuple-element(p), index=0  x = get-tuple-element(p), index=1\n"
    callees = (f"more {{ {state} ROOT go = pred[] compare(i, x), direction=LT }}\n"
               f"step {{ {state} zero = u32[] constant(0)  one = u32[] constant(1)  next = add(i, {step})\n"
               f"{body} ROOT new = tuple(next, x) }}\n")
    return program(f"{setup}\n first = tuple(zero, s)\n"
                   "loop = (u32[], u32[]) while(first), condition=more, body=step\n", callees)


class HangsTest(ScratchTest):
    def tutti(self, *arguments, status=0):
        return self.run_tutti(*arguments, status=status, text=True)

    def check(self, texts, status, replicas=4):
        for i, text in enumerate(texts):
            (self.folder / f"host{i}").write_text(text)
        hosts = [f"host{i}" for i in range(len(texts))]
        return self.json_of("check", *hosts, "--replicas", str(replicas), status=status)

    def assert_clean(self, text, replicas=4):
        result = self.check([text], 0, replicas)
        self.assertEqual((result["verdict"], result["findings"]), ("clean", []))
        return result

    def assert_finds(self, text, severity, cause, instruction, *phrases, replicas=4):
        finding, = self.check(text if isinstance(text, list) else [text], severity == "error", replicas)["findings"]
        self.assertEqual([finding[key] for key in ("severity", "cause", "instruction")], [severity, cause, instruction])
        for phrase in phrases:
            self.assertIn(phrase, finding["message"] + finding["advice"])

    def test_a_wait_cycle_names_each_wait(self):
        report = self.tutti("check", RING, status=1).stdout
        self.assertIn("error: device 0 waits in take.done (model.py:41) for device 3, which waits in take.done", report)
        self.assertIn("(model.py:41) for device 0.\n  Begin each send", report)
        self.assert_finds(program(exchange("rRsS", pairs(512, True))), "error", "wait-cycle", "take",
                          "for device 509, and so on through 507 more to device 1, which", replicas=512)

    def test_plan_prints_findings_and_run_refuses(self):
        self.assertIn("error: device 0 waits", self.tutti("plan", RING, "-o", "saved").stdout)
        self.assertIn("error: device 0 waits", self.tutti("plan", RING, "--format", "json").stderr)
        self.assertIn("(model.py:41) for device 3", self.tutti("check", "saved", status=1).stdout)
        for each in (RING, "saved"):
            self.assertIn("cannot finish, so it is not run", self.tutti("run", each, status=1).stderr)
        self.assertIn("not arrived", self.tutti("run", RING, "--force", "--timeout", "0.1", status=1).stderr)

    def test_run_prints_warnings(self):
        (self.folder / "ring").write_text(program(exchange("sSrR", pairs(4, True))))
        done = self.tutti("run", "ring", "--replicas", "4", "--format", "json")
        self.assertIn("warning: device 0 waits in give.done", done.stderr)
        self.assertIsInstance(json.loads(done.stdout), dict)

    def test_orders_of_an_exchange(self):
        for order in ("rRsS", "sSrR", "rsRS"):
            self.assert_clean(program(exchange(order, pairs(300, False))), replicas=300)
        for order in ("rsRS", "rsSR", "srRS"):
            self.assert_clean(program(exchange(order, pairs(4, True))))
        self.assert_finds(program(exchange("sSrR", pairs(4, True))), "warning", "needs-buffering", "give", "NCCL")
        self.assert_finds(program(exchange("rR", "{{0,0}}") + exchange("sS", "{{0,0}}").partition("\n")[2]), "error",
                          "wait-cycle", "take")

    def test_unmatched_transfers(self):
        self.assert_finds(program(exchange("sS", "{{2,1}}")), "error", "unmatched-send", "give",
                          "device 2 waits in give (line 5) for device 1, which never receives")
        self.assert_finds(program(exchange("rR", "{{2,1}}")), "error", "unmatched-receive", "take")
        self.assert_finds(program(exchange("rsRS", "{{0,1}}", shape="u32[2]")), "error", "unequal-sizes", "take",
                          "for 8 bytes, but device 0 sends 4")
        self.assert_clean(branch("s = copy(id)", exchange("sS", "{{0,1}}"), exchange("rR", "{{0,1}}")))
        self.assert_finds(branch("s = copy(id)", exchange("rsRS", "{{0,1}}")), "error", "unmatched-send", "give",
                          "device 1 takes another branch of out")
        self.assert_finds(loop("s = add(id, one)", exchange("rsRS", "{{0,1}}")), "error", "unmatched-receive", "take",
                          "once, not twice: device 0 makes fewer trips of loop")

    def test_partial_groups(self):
        self.assert_finds(branch("s = copy(id)", reduce()), "error", "partial-group", "total",
                          "for devices 1 to 511, which never get there", replicas=512)
        self.assert_clean(branch("s = and(id, one)", reduce(groups=COLUMNS)))
        self.assert_finds(branch("s = and(id, one)", reduce(groups=ROWS)), "error", "partial-group", "total")
        table = "t = u32[4] constant({0, 0, 7, 7})  r = u32[1] dynamic-slice(t, id), dynamic_slice_sizes={1}\n"
        self.assert_clean(branch(table + "s = u32[] reshape(r)", reduce(groups=ROWS)))
        self.assert_finds(loop("s = add(id, one)", reduce()), "error", "unequal-counts", "total", "once, not twice")
        self.assert_clean(loop("s = and(id, one)", reduce(groups=COLUMNS)))

    def test_different_collectives(self):
        gather = "v = u32[1] reshape(x)  all = u32[4] all-gather(v), dimensions={0}, replica_groups={}\n"
        self.assert_finds(branch("s = copy(id)", reduce(), gather), "error", "different-collectives", "total",
                          "which is in all")
        self.assert_clean(branch("s = copy(id)", reduce(), reduce("other")))
        self.assert_finds(branch("s = copy(id)", reduce(more=", channel_id=1"), reduce("other", more=", channel_id=2")),
                          "error", "different-collectives", "total", "these have 1 and 2")

    def test_cycles_of_collectives(self):
        def both(first, second, suffix=""):
            dones = "d = u32[] all-reduce-done(a)  e = u32[] all-reduce-done(b)\n" if suffix else ""
            return (reduce("a", first) + reduce("b", second)).replace("all-reduce", "all-reduce" + suffix) + dones
        diagonal = "h = shift-right-logical(id, one)  m = xor(h, id)  s = and(m, one)"
        self.assert_finds(branch(diagonal, both(ROWS, COLUMNS), both(COLUMNS, ROWS)), "error", "wait-cycle", "a",
                          "same order")
        self.assert_finds(branch(diagonal, both(ROWS, COLUMNS, "-start"), both(COLUMNS, ROWS, "-start")), "warning",
                          "needs-overtaking", "a")

    def test_equality_of_unknown_data(self):
        self.assert_finds(branch("s = copy(x)", reduce()), "warning", "depends-on-data", "total", "branch of out")
        self.assert_finds(loop("s = copy(x)", reduce()), "warning", "depends-on-data", "total", "length of loop")
        for make in (branch, loop):
            self.assert_clean(make(reduce("s"), reduce(groups=ROWS)))
            self.assert_clean(make(reduce("s", ROWS), reduce(groups=ROWS)))
            self.assert_clean(make(reduce("r", ROWS) + reduce("s", COLUMNS, "r"), reduce()))
            self.assert_clean(make("s = u32[] collective-broadcast(x), replica_groups={{0,1,2,3}}", reduce()))
            self.assert_clean(make(reduce("s"), exchange("rsRS", pairs(4, True))))
            self.assert_finds(make(reduce("s", ROWS), reduce(groups=COLUMNS)), "warning", "depends-on-data", "total")
            self.assert_finds(make(reduce("r") + "s = add(r, id)", reduce()), "warning", "depends-on-data", "total")
            self.assert_finds(make(reduce("s"), exchange("rRsS", pairs(4, True))), "warning", "wait-cycle", "take",
                              "for some inputs")

    def test_known_values_pass_through_communication(self):
        shifted = "n = add(id, one)  s = u32[] collective-permute(n), source_target_pairs={{0,2},{1,3}}"
        self.assert_clean(branch(shifted, reduce(groups=ROWS)))
        self.assert_finds(branch(shifted, reduce(groups=COLUMNS)), "error", "partial-group", "total")
        self.assert_finds(branch(exchange("rsRS", "{{0,1}}", "one") + "s = copy(got)", reduce()), "error",
                          "partial-group", "total", "for device 1,")
        self.assert_finds(loop(reduce("r", ROWS, "id") + "s = copy(r)", reduce()), "error", "unequal-counts", "total",
                          "once, not 5 times")

    def test_declared_inputs_are_trusted(self):
        text = branch("s = copy(x)", reduce())
        declared = text.replace("ENTRY e { x = u32[] parameter(0)",
                                "ENTRY e { x = u32[] parameter(0), parameter_replication={true}")
        self.assertIn("declares replicated", self.assert_clean(declared)["assumption"])
        self.tutti("plan", "host0", "--replicas", "4", "-o", "saved")
        self.assertIn("cannot hang", self.tutti("check", "saved").stdout)
        sharded = declared.replace("parameter_replication={true}", "sharding={replicated}")
        self.assert_finds(sharded, "warning", "depends-on-data", "total")
        across_partitions = sharded.replace("m, is", "m, num_partitions=4, is")
        across_partitions = across_partitions.replace("_apply=sum", "_apply=sum, channel_id=1")
        self.assert_clean(across_partitions, replicas=1)
        self.assert_finds(across_partitions.replace("{replicated}", "{manual}"), "warning", "depends-on-data", "total",
                          replicas=1)

    def test_long_loops(self):
        many = "n = u32[] constant(2000000000)\n"
        self.assert_clean(loop(many + "s = copy(n)", exchange("rsRS", pairs(4, True))))
        self.assert_finds(loop(many + "s = copy(n)", exchange("rRsS", pairs(4, True))), "error", "wait-cycle", "take")
        self.assert_finds(loop(many + "s = add(n, id)", reduce()), "error", "unequal-counts", "total",
                          "2000000000 times, not 2000000001 times")
        self.assert_finds(loop(many + "k = u32[] constant(1000)  m = multiply(id, k)  s = add(n, m)", reduce()),
                          "error", "unequal-counts", "total", "2000000000 times, not 2000001000 times",
                          replicas=512)
        self.assert_finds(loop(many + "all = multiply(n, id)  s = minimum(all, n)", reduce()), "error", "partial-group",
                          "total", "for device 0, which never gets there")
        self.assert_finds(loop("n = u32[] constant(5000)  s = add(n, id)", reduce()), "error", "unequal-counts",
                          "total", "5000 times, not 5001 times")
        self.assert_finds(loop("s = add(one, one)", reduce(), step="zero").replace("tuple(next, x)", "tuple(i, x)"),
                          "error", "endless-loop", "loop")

    def test_long_loops_with_predicates_on_the_counter(self):
        def guarded(test, trips="s = copy(n)"):
            body = (f"id = replica-id()  k = u32[] constant(700000000)  ten = u32[] constant(10)\n{test}\n"
                    "go = pred[] compare(v, w), direction=EQ\n"
                    "out = u32[] conditional(go, x, x), true_computation=yes, false_computation=no\n")
            callees = f"yes {{ x = u32[] parameter(0)  {reduce()} }}\nno {{ x = u32[] parameter(0) }}\n"
            return loop(BILLION + trips, body).replace("more {", callees + "more {")
        self.assert_clean(guarded("v = copy(i)  w = add(k, id)"))
        self.assert_finds(guarded("v = copy(i)  w = multiply(k, id)"), "error", "partial-group", "total", "devices 2")
        self.assert_clean(guarded("v = remainder(i, ten)  w = copy(zero)", "s = subtract(n, id)"))
        self.assert_finds(guarded("v = remainder(i, ten)  w = copy(zero)", "s = add(n, id)"), "error", "unequal-counts",
                          "total", "100000000 times, not 100000001 times")
        self.assert_finds(guarded("q = multiply(i, i)  v = and(q, k)  w = copy(zero)", "s = add(n, id)"), "warning",
                          "long-loop", "total", "count loop=")

    def test_long_loops_with_validation_bounds(self):
        def bounded(sends, receives):
            body = "".join(exchange(order, "{{0,1}},_xla_send_recv_validation={{%d,%d}}" % bounds).partition("\n")[2]
                           for order, bounds in (("sS", sends), ("rR", receives)))
            return loop(BILLION + "s = copy(n)", "begin = token[] after-all()\n" + body)
        self.assert_clean(bounded((1000, 700000000), (1000, 700000000)))
        self.assert_clean(bounded((1000, 700000000), (1001, 700000001)))
        self.assert_finds(bounded((1000, 700000000), (1000, 700000004)), "error", "unmatched-receive", "take",
                          "699999001 times, not 699999005 times")
        self.assert_finds(bounded((5, 2000000000), (5, 999999998)), "error", "unmatched-send", "give",
                          "999999994 times, not 999999995 times")

    def test_long_loops_in_different_branches(self):
        def stages(sender, receiver):
            """Each is a list of a loop's trips and its exchange."""
            callees, bodies = "", []
            for side, loops in enumerate((sender, receiver)):
                bodies.append("")
                for place, (trips, body) in enumerate(loops):
                    name = f"{side}.{place}"
                    callees += (f"more{name} {{ i = u32[] parameter(0)  n = u32[] constant({trips})\n"
                                "go = pred[] compare(i, n), direction=LT }\n"
                                f"step{name} {{ {PRELUDE}{body} ROOT next = add(x, one) }}\n")
                    bodies[-1] += f"loop{name} = u32[] while(zero), condition=more{name}, body=step{name}\n"
            return branch("s = copy(id)", *bodies).replace("yes {", callees + "yes {")
        give, take, many = exchange("sS", "{{0,1}}"), exchange("rR", "{{0,1}}"), 10**9
        self.assert_clean(stages([(many, give)], [(many, take)]))
        self.assert_clean(stages([(many, give)], [(1, take), (many - 1, take)]))
        self.assert_clean(stages([(many, give)], [(100, take), (many - 100, take)]))
        for more in (1, 4, many):
            self.assert_finds(stages([(many + more, give)], [(many, take)]), "error", "unmatched-send", "give",
                              f"{many} times, not {many + more} times")
        answer, wait = exchange("sS", "{{1,0}}"), exchange("rR", "{{1,0}}")
        self.assert_clean(stages([(many, give), (1, wait), (many, give)], [(many, take), (1, answer), (many, take)]))
        for late in (1, 4, 40):
            self.assert_finds(stages([(many, give), (1, wait), (many, give)],
                                     [(many + late, take), (1, answer), (many - late, take)]), "error", "wait-cycle",
                              "take")
        self.assert_finds(stages([(many, give)], [(many // 2, take)] * 2), "warning", "long-loop", "give")

    def test_a_loop_ends_or_is_assumed_to(self):
        for body in ("", reduce(groups="{{0},{1},{2},{3}}"), reduce()):
            self.assertEqual(self.assert_clean(loop(reduce("s"), body))["assumption"], "the loop loop ends")
            self.assertIn("cannot hang on 4 devices\nnote: this assumes that the loop loop ends\n",
                          self.tutti("check", "host0", "--replicas", "4").stdout)
            self.assert_finds(loop("s = copy(one)", body, step="zero"), "error", "endless-loop", "loop")
        self.assertNotIn("assumption", self.assert_clean(loop(BILLION + "s = add(n, id)", "")))
        in_twos = loop(BILLION + "s = add(n, id)", "two = add(one, one)", step="two").replace("=LT", "=NE")
        in_twos = in_twos.replace("next = add(i, two)\ntwo = add(one, one)", "two = add(one, one)  next = add(i, two)")
        self.assert_finds(in_twos, "error", "endless-loop", "loop", "device 1 enters loop and never leaves")
        self.assert_finds(loop("s = not(zero)", "").replace("=LT", "=LE"), "error", "endless-loop", "loop")
        stuck = loop("s = copy(one)", reduce(), step="id").replace("next = add", "id = replica-id()  next = add")
        counts, endless = self.check([stuck], 1)["findings"]
        self.assertIn("once, not forever", counts["message"])
        self.assertEqual(endless["cause"], "endless-loop")

    def test_an_endless_loop_is_not_run(self):
        text = loop("s = copy(one)", reduce(), step="zero")
        (self.folder / "program").write_text(text)
        self.assertIn("cannot finish", self.tutti("run", "program", "--replicas", "2", status=1).stderr)
        self.tutti("run", "program", "--replicas", "2", "--trip-count", "loop=3")
        callees = text[text.index("more {"):text.index("ENTRY")]
        body = "first = tuple(zero, one)  loop = (u32[], u32[]) while(first), condition=more, body=step\n"
        by_id, by_data = (branch(each, body).replace("yes {", callees.replace(reduce(), "") + "yes {")
                          for each in ("s = xor(id, one)", "s = copy(x)"))
        self.assert_finds(by_id, "error", "endless-loop", "loop", "device 1 enters")
        self.assert_finds(by_data, "warning", "endless-loop", "loop", "for some inputs")

    def test_the_outputs_of_a_fusion_are_tracked_separately(self):
        body = "both { a = u32[] parameter(0)  b = u32[] parameter(1)  c = negate(a)  d = not(b)  t = tuple(c, d) }\n"
        setup = "f = (u32[], u32[]) fusion(OPERANDS), kind=kLoop, calls=both\n s = get-tuple-element(f), index=0"
        text = branch(setup, reduce()).replace("yes {", body + "yes {")
        self.assert_clean(text.replace("OPERANDS", "zero, x"))
        self.assert_finds(text.replace("OPERANDS", "id, x"), "error", "partial-group", "total")
        self.assert_finds(text.replace("OPERANDS", "x, zero"), "warning", "depends-on-data", "total")

    def test_opaque_communication_is_named_in_the_assumption(self):
        text = program("t = token[] after-all()  r = (u32[], u32[], token[]) recv(t), channel_id=1\n")
        result = self.assert_clean(text)
        self.assertIn("r, whose communication tutti cannot analyze", result["assumption"])
        for waiting in ("(u32[], token[]) infeed(t)",
                        'u32[] custom-call(x), custom_call_target="callback", custom_call_has_side_effect=true'):
            result = self.assert_clean(program(f"t = token[] after-all()  r = {waiting}\n"))
            self.assertIn("r, whose communication tutti cannot analyze", result["assumption"])

    def test_dynamic_size_is_not_taken_for_full(self):
        # Only device 0 has no elements, and so a sum of zero. With full sizes, all would have the same sum.
        setup = ("n = s32[] convert(id)  full = u32[4] constant({0,0,0,0})  ones = u32[4] constant({1,1,1,1})\n"
                 'd = u32[<=4] custom-call(full, n), custom_call_target="SliceToDynamic"  e = add(d, ones)\n'
                 "s = u32[] reduce(e, zero), dimensions={0}, to_apply=sum")
        findings = self.check([branch(setup, reduce())], 1)["findings"]
        self.assertEqual([each["severity"] for each in findings], ["error"])

    def test_several_programs_differ_in_shapes(self):
        def host(shape, instruction):
            return program(f"v = {shape} broadcast(x), dimensions={{}}\n{instruction}\n")
        gather, all_to_all = "c = all-gather(v), dimensions={%d}", "c = all-to-all(v), dimensions={%d}"
        scatter = "c = reduce-scatter(v), to_apply=sum, dimensions={%d}"
        total, shift = "c = all-reduce(v), to_apply=sum", "c = collective-permute(v), source_target_pairs={{0,1}}"
        square, others = "u32[4,4]", ("u32[4,4]{0,1}", "u32[2,8]", "u32[16]")
        cases = [([host(square, each), host(other, each)], "c", other) for each in (total, shift) for other in others]
        cases += [([host(square, each % 0), host(square, each % 1)], "c", "dimensions={1}")
                  for each in (gather, all_to_all, scatter)]
        cases.append(([host(square, f"{total}, channel_id={each}") for each in (1, 2)], "c", "channel id 2"))
        for other in others + ("f32[4,4]",):
            hosts = [program(f"v = {shape} iota(), iota_dimension=0\n" + exchange("rsRS", "{{0,1}}", "v", shape))
                     .replace("give = (u32[],", f"give = ({shape},") for shape in (square, other)]
            cases.append((hosts, "take", other))
        for hosts, name, phrase in cases:
            self.assert_clean(hosts[1])
            self.tutti("plan", "host0", "--replicas", "4", "-o", "saved")
            saved = (self.folder / "saved").read_text()
            self.assertEqual(self.check([hosts[1], saved], 0)["findings"], [])
            for second in (hosts[1], saved):
                self.assert_finds([hosts[0], second], "error", "different-programs", name, phrase)

    def test_several_programs_differ_in_tiles_bounds_or_reducers(self):
        def host(shape, reducer="add"):
            text = program(f"v = {shape} broadcast(x), dimensions={{}}  c = {shape} all-reduce(v), to_apply=sum\n")
            return text.replace("add(a, b)", f"{reducer}(a, b)")
        for first, second in (("u32[4]{0:T(2)}", "u32[4]{0:T(8)(2)}"), ("u32[4]", "u32[4]{0:T(2)}"),
                              ("u32[4]", "u32[<=4]")):
            self.assert_finds([host(first), host(second)], "error", "different-programs", "c", second)
        subtract = host("u32[4]", "subtract")
        self.assert_finds([subtract, host("u32[4]", "divide")], "error", "different-programs", "c", "to_apply")
        for hosts in ([subtract, subtract.replace("sum", "renamed")],
                      [host("u32[4]{0:T(2)}"), host("u32[4]{0:T(2)S(1)}")]):
            self.assertEqual(self.check(hosts, 0), {"verdict": "clean", "findings": []})

    def test_protobuf_json_has_the_same_tiles_and_bounds_as_text(self):
        shape = {"element_type": "U32", "dimensions": ["4"], "is_dynamic_dimension": [True],
                 "layout": {"minor_to_major": ["0"], "tiles": [{"dimensions": ["8"]}, {"dimensions": ["2"]}]}}
        instructions = [{"name": "x", "opcode": "parameter", "shape": shape, "id": "1"},
                        {"name": "c", "opcode": "collective-broadcast", "shape": shape, "id": "2",
                         "operand_ids": ["1"]}]
        proto = json.dumps({"name": "m", "entry_computation_id": "3", "computations": [
            {"name": "e", "id": "3", "root_id": "2", "instructions": instructions}]})
        text = "HloModule m\nENTRY e { x = SHAPE parameter(0)  c = SHAPE collective-broadcast(x) }"
        self.assertEqual(self.check([proto, text.replace("SHAPE", "u32[<=4]{0:T(8)(2)}")], 0)["findings"], [])
        self.assert_finds([proto, text.replace("SHAPE", "u32[4]")], "error", "different-programs", "c",
                          "u32[<=4]{0:T(8)(2)}")

    def test_combined_collectives_keep_their_shapes(self):
        def plan(shape):
            body = (f"v = u32[4,4] broadcast(x), dimensions={{}}  w = {shape} broadcast(id), dimensions={{}}\n"
                    "a = all-reduce(v), to_apply=sum  b = all-reduce(w), to_apply=sum  ROOT end = tuple(a, b)")
            (self.folder / "program").write_text(f"HloModule m\n{SUM}ENTRY e {{ {PRELUDE}{body} }}")
            self.tutti("plan", "program", "--replicas", "4", "--optimize", "-o", "saved")
            return (self.folder / "saved").read_text()
        self.assert_finds([plan("u32[4,4]"), plan("u32[2,8]")], "error", "different-programs", "a+1", "u32[2,8]")

    def test_a_plan_without_signatures_is_compared_by_size(self):
        self.assert_clean(program(reduce()))
        self.tutti("plan", "host0", "--replicas", "4", "-o", "saved")
        plan = json.loads((self.folder / "saved").read_text())
        del plan["collectives"][0]["signature"]
        result = self.check([program(reduce()), json.dumps(plan)], 0)
        self.assertEqual(result["findings"], [])
        self.assertIn("host0 and host1 have equal shapes, which a plan file without signatures", result["assumption"])

    def test_a_replay_ends(self):
        def runs(text, *options):
            (self.folder / "program").write_text(text)
            done = self.tutti("run", "program", "--replicas", "2", "--compute", "skip", "--format", "json", *options)
            result = json.loads(done.stdout)
            self.assertEqual("warning" in result, "stops after 1000 trips (loop)" in done.stderr)
            return result["collectives"][0]["executions"], "warning" in result
        skipped = 's = u32[] custom-call(), custom_call_target="oracle"'
        for setup in (skipped, "s = copy(x)"):
            self.assertEqual(runs(loop(setup, reduce(), step="zero").replace("=LT", "=LE")), (1000, True))
            from_one = loop(setup, reduce()).replace("=LT", "=NE").replace("tuple(zero, s)", "tuple(one, s)")
            self.assertEqual(runs(from_one), (1000, True))
            self.assertEqual(runs(from_one, "--max-trips", "1500"), (1500, False))
        self.assertEqual(runs(loop("k = u32[] constant(1200)  z = multiply(id, zero)  s = add(k, z)", reduce())),
                         (1200, False))

    def test_several_programs(self):
        first = program(reduce("a") + reduce("b", ROWS))
        self.assertEqual(self.check([first, first.replace(" b = u32[] all", " c = u32[] all")], 0)["findings"], [])
        self.assert_finds([first, first, first.replace(ROWS, COLUMNS)], "error", "different-programs", "b",
                          "host0 and host2 first differ at collective 2", "has the groups {{0,2},{1,3}}")
        self.assert_finds([first, program(reduce("a"))], "error", "different-programs", "b", "second, there is none")
        self.assert_finds([loop(f"s = u32[] constant({trips})", reduce()) for trips in (3, 4)], "error",
                          "different-programs", "total", "runs 3 times", "runs 4 times")
        self.assert_finds([branch(each, reduce(groups=COLUMNS)) for each in ("s = and(id, one)", "s = copy(zero)")],
                          "error", "different-programs", "total", "device 1 does not reach")
        self.assert_finds([program(exchange(order, pairs(4, True))) for order in ("rsRS", "rRsS")], "error",
                          "wait-cycle", "take", "in host1, device 0 waits")
        hosts = [loop(BILLION + f"p = and(id, one)  s = {each}(n, p)", reduce(groups=COLUMNS))
                 for each in ("add", "subtract")]
        self.assertEqual(self.check(hosts[:1] * 2, 0)["findings"], [])
        self.assert_finds(hosts, "error", "different-programs", "total", "runs 1000000001 times on device 1",
                          "runs 999999999 times")
        agreed = reduce("all") + "s = and(all, MASK)"
        hosts = [branch(agreed.replace("MASK", mask), reduce()) for mask in ("one", "one", "all")]
        self.assertEqual(self.check(hosts[:2], 0)["findings"], [])
        self.assert_finds(hosts, "warning", "different-predicates", "total", "host0 and host2 may diverge")


if __name__ == "__main__":
    unittest.main()
