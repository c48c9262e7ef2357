"""--optimize, on one small program for each rule of its passes. TUTTI names the binary."""

import json
import random
import unittest

from support import ScratchTest

REDUCERS = "".join(f"{name} {{ a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] {name}(a, b) }}\n"
                   for name in ("add", "maximum"))
SMALL, LARGE, WHOLE = "s32[64]", "s32[4194304]", "s32[512,512]"
ROWS, COLUMNS = "{{0,1},{2,3}}", "{{0,2},{1,3}}"
WORK = "s32[4096,4096]"  # Its square takes longer than reducing LARGE.
AMPLE = ("--memory-limit", "1G")
KIB, MIB = 1 << 10, 1 << 20


def program(body, callees=""):
    return f"HloModule m, is_scheduled=true\n{REDUCERS}{callees}ENTRY e {{\n{body}\n}}"


def parameters(shape, names, first=0):
    return "".join(f"{name} = {shape} parameter({i})\n" for i, name in enumerate(names, first))


def reduce(name, operand, groups="{}", reducer="add", more=""):
    return f"{name} = all-reduce({operand}), replica_groups={groups}, to_apply={reducer}{more}\n"


def square(name, operand, more=""):
    return f"{name} = {WORK} dot({operand}, {operand}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}{more}\n"


def sliced(offsets, groups="{}", sizes="128,512", along="at, zero", result="piece"):
    """Each replica takes its offset from a table."""
    return program(f"x = {WHOLE} parameter(0)\n{reduce('total', 'x', groups)}"
                   f"table = s32[4] constant({offsets})  id = replica-id()  zero = s32[] constant(0)\n"
                   "entry = s32[1] dynamic-slice(table, id), dynamic_slice_sizes={1}  at = s32[] reshape(entry)\n"
                   f"piece = s32[{sizes}] dynamic-slice(total, {along}), dynamic_slice_sizes={{{sizes}}}\n"
                   f"ROOT all = tuple({result})")


def staging_of(plan):
    return plan["peak_bytes"] - sum(each["bytes"] for each in plan["allocations"])


class OptimizeTest(ScratchTest):
    def tutti(self, *arguments, status=0):
        done = self.run_tutti(*arguments, status=status, text=True, timeout=120)
        return done.stdout + done.stderr

    def plan(self, text, *options, topology="h100"):
        """The optimized plan, which must load, and must not be slower than the plain one."""
        (self.folder / "m.hlo").write_text(text)
        common = ["plan", "m.hlo", "--replicas", "4", "--topology", topology]
        self.tutti(*common, "-o", "plain.json")
        self.printed = self.tutti(*common, "-o", "better.json", "--optimize", *options)
        self.tutti("plan", "better.json", "-o", "again.json")
        self.plain, better, again = (json.loads((self.folder / f"{name}.json").read_text())
                                     for name in ("plain", "better", "again"))
        self.assertEqual(better, again)
        self.assertNotIn("optimization", self.plain)
        self.passes = {each["pass"]: each for each in better["optimization"]["passes"]}
        self.assertAlmostEqual(sum(each["saved_us"] for each in self.passes.values()),
                               self.plain["step_time_us"] - better["step_time_us"], 6)
        self.assertEqual(better["optimization"]["peak_before_bytes"], self.plain["peak_bytes"])
        return better

    def outputs(self, name):
        self.tutti("run", f"{name}.json", "--outputs", name, "--timeout", "60")
        return [path.read_bytes() for path in sorted((self.folder / name).iterdir())]

    def expect(self, text, collectives, *options):
        better = self.plan(text, *options)
        self.assertEqual([f"{each['name']} {each['op']}" for each in better["collectives"]], collectives)
        self.assertTrue(self.outputs("plain") == self.outputs("better"), "the results differ")
        return better

    def order(self, plan):
        return [f"{each['name']}.{each['kind']}" for each in plan["thunks"] if each["kind"] != "copy"]

    def test_dead_and_duplicate_collectives_are_removed(self):
        body = parameters(SMALL, "x") + "y = negate(x)  z = negate(x)\n" + reduce("a", "y") + reduce("b", "z")
        self.expect(program(body + reduce("unused", "x") + "ROOT all = tuple(a, b)"), ["a all-reduce"])
        self.assertEqual(self.passes["drop"]["collectives"], 2)

    def test_near_duplicates_are_kept(self):
        first = parameters(SMALL, "x") + reduce("a", "x", ROWS)
        for second in (reduce("b", "x", COLUMNS), reduce("b", "x", ROWS, "maximum"),
                       "y = opt-barrier(x)\n" + reduce("b", "y", ROWS)):
            self.plan(program(first + second + "ROOT all = tuple(a, b)"))
            self.assertEqual(self.passes["drop"]["collectives"], 0, second)

    def test_fusions_are_equal_if_their_bodies_are_and_draw_no_random_numbers(self):
        bodies = {"three": "k = s32[] constant(3)  y = s32[64] broadcast(k), dimensions={}",
                  "four": "k = s32[] constant(4)  y = s32[64] broadcast(k), dimensions={}",
                  "noise": "k = s32[] constant(0)  n = s32[] constant(9)\n"
                           "y = s32[64] rng(k, n), distribution=rng_uniform"}
        callees = "".join(f"{name}{copy} {{ x = {SMALL} parameter(0)  {body}\n ROOT z = add(x, y) }}\n"
                          for name, body in bodies.items() for copy in "12")
        for first, second, dropped in (("three1", "three2", 1), ("three1", "four1", 0), ("noise1", "noise1", 0)):
            self.plan(program(f"x = {SMALL} parameter(0)  y = {SMALL} fusion(x), kind=kLoop, calls={first}\n"
                              f"z = {SMALL} fusion(x), kind=kLoop, calls={second}\n" + reduce("a", "y") +
                              reduce("b", "z") + "ROOT all = tuple(a, b)", callees))
            self.assertEqual(self.passes["drop"]["collectives"], dropped, first + second)

    def test_a_collective_that_feeds_a_side_effect_stays(self):
        effect = 'log = s32[] custom-call(a), custom_call_target="log", custom_call_has_side_effect=true\n'
        better = self.plan(program(parameters(SMALL, "x") + reduce("a", "x") + effect + "ROOT all = tuple(x)"))
        self.assertEqual(len(better["collectives"]), 1)

    def test_own_slices_make_a_reduce_scatter(self):
        for text in (sliced("{0,128,256,384}"), sliced("{-5,128,256,9999}"),
                     sliced("{0,128,256,384}", sizes="512,128", along="zero, at"),
                     sliced("{256,0,0,256}", "{{1,0},{2,3}}", "256,512")):
            better = self.expect(text, ["total reduce-scatter"])
            self.assertNotIn("dynamic-slice", [each.get("opcode") for each in better["thunks"]])
        self.expect(sliced("{0,128,256,384}").replace("ROOT", "unused = negate(total)  ROOT"), ["total reduce-scatter"])

    def test_other_slices_keep_the_all_reduce(self):
        for text in (sliced("{0,128,384,256}"), sliced("{0,0,0,0}"), sliced("{0,128,256,384}", sizes="64,512"),
                     sliced("{0,128,256,384}", sizes="128,256"), sliced("{0,256,0,256}", "{{1,0},{2,3}}", "256,512"),
                     sliced("{0,128,256,384}", result="piece, total")):
            self.expect(text, ["total all-reduce"])

    def test_loop_varying_offsets_keep_the_all_reduce(self):
        state = f"p = (u32[], {WHOLE}, s32[128,512]) parameter(0)  i = get-tuple-element(p), index=0\n"
        for step, op in ((0, "reduce-scatter"), (1, "all-reduce")):
            callees = (f"more {{ {state} n = u32[] constant(2)  ROOT go = pred[] compare(i, n), direction=LT }}\n"
                       f"trip {{ {state} x = get-tuple-element(p), index=1\n{reduce('total', 'x')} id = replica-id()\n"
                       "one = u32[] constant(1)  rows = u32[] constant(128)  zero = u32[] constant(0)\n"
                       f"turn = add(id, {'i' if step else 'zero'})  at = multiply(turn, rows)  next = add(i, one)\n"
                       "piece = s32[128,512] dynamic-slice(total, at, zero), dynamic_slice_sizes={128,512}\n"
                       "ROOT new = tuple(next, x, piece) }\n")
            self.expect(program(f"x = {WHOLE} parameter(0)  y = s32[128,512] parameter(1)  zero = u32[] constant(0)\n"
                                f"first = tuple(zero, x, y)  ROOT loop = (u32[], {WHOLE}, s32[128,512]) while(first), "
                                "condition=more, body=trip", callees), [f"total {op}"])

    def test_small_collectives_of_one_kind_combine(self):
        body = (parameters(SMALL, "wxyz") + reduce("a", "w", ROWS) + reduce("b", "x", COLUMNS) + "n = negate(a)\n" +
                reduce("c", "y", ROWS) + reduce("d", "z", ROWS, "maximum") + reduce("e", "n", ROWS))
        better = self.expect(program(body + "ROOT all = tuple(b, c, d, e)"),
                             ["a+1 all-reduce", "b all-reduce", "d all-reduce", "e all-reduce"])
        self.assertEqual(better["collectives"][0]["members"], ["a", "c"])

    def test_the_threshold_comes_from_the_model(self):
        text = program(parameters(LARGE, "xy") + reduce("a", "x") + reduce("b", "y") + "ROOT all = tuple(a, b)")
        self.assertEqual(len(self.plan(text, *AMPLE)["collectives"]), 2)
        slow = json.loads(self.tutti("topology", "h100", "--format", "json")) | {"launch_us": 5000}
        (self.folder / "slow.json").write_text(json.dumps(slow))
        self.assertEqual(len(self.plan(text, *AMPLE, topology="slow.json")["collectives"]), 1)
        self.assertIn("their collectives differ", self.tutti("plan", "m.hlo", "--replicas", "4", "--optimize", *AMPLE,
                                                             "--topology", "h100", "--topology", "slow.json"))

    def test_a_collective_with_its_own_algorithm_or_a_predecessor_is_not_combined(self):
        text = program(parameters(SMALL, "xy") + reduce("a", "x") + reduce("b", "y", more="MORE") +
                       "ROOT all = tuple(a, b)")
        self.expect(text.replace("MORE", ""), ["a+1 all-reduce"])
        self.expect(text.replace("MORE", ", control-predecessors={a}"), ["a all-reduce", "b all-reduce"])
        self.expect(text.replace("MORE", ', backend_config={"collective_backend_config":{"backend":"NVSHMEM"}}'),
                    ["a all-reduce", "b all-reduce"])
        self.expect(text.replace("all-reduce(y)", "all-reduce-start(y)").replace("tuple(a, b)", "tuple(a, c)").replace(
            "MORE", "\n n = negate(x)  c = all-reduce-done(b), control-predecessors={n}"),
            ["a all-reduce", "b all-reduce-start"])
        (self.folder / "m.hlo").write_text(text.replace("MORE", ""))
        self.assertNotIn("a+1", self.tutti("plan", "m.hlo", "--replicas", "4", "--optimize", "--algorithm", "b=tree"))

    def test_starts_move_early_and_dones_late(self):
        head = parameters(LARGE, "x") + parameters(WORK, "m", 1)
        for body in (square("work", "m") + reduce("a", "x"), reduce("a", "x") + square("work", "m")):
            better = self.plan(program(head + body + "ROOT all = tuple(a, work)"))
            self.assertEqual(self.order(better), ["a.start", "work.compute", "a.done"])
            self.assertEqual(better["step"]["exposed_us"], 0)
            self.assertFalse(any(each.get("async") for each in self.plain["thunks"]))

    def test_overlap_is_preferred_to_combining(self):
        body = (parameters("s32[1048576]", "x") + parameters(WORK, "m", 1) + reduce("a", "x") + square("work", "m") +
                "flat = s32[16777216] reshape(work)  y = s32[1048576] slice(flat), slice={[0:1048576]}\n" +
                reduce("b", "y") + "ROOT all = tuple(a, b)")
        self.assertEqual(len(self.plan(program(body), *AMPLE)["collectives"]), 2)
        idle = parameters("s32[1048576]", "xy") + reduce("a", "x") + reduce("b", "y") + "ROOT all = tuple(a, b)"
        self.assertEqual(len(self.plan(program(idle), *AMPLE)["collectives"]), 1)

    def test_nothing_moves_across_a_predecessor_a_barrier_or_a_side_effect(self):
        head = parameters(LARGE, "x") + parameters(WORK, "m", 1) + square("work", "m")
        for body in (reduce("a", "x", more=", control-predecessors={work}"),
                     "both = tuple(x, work)  held = opt-barrier(both)  y = get-tuple-element(held), index=0\n" +
                     reduce("a", "y"),
                     'log = s32[] custom-call(), custom_call_target="log", custom_call_has_side_effect=true\n' +
                     reduce("a", "x")):
            better = self.plan(program(head + body + "ROOT all = tuple(a, work)"))
            self.assertEqual(self.order(better), self.order(self.plain), body)

    def test_the_memory_limit_delays_a_start(self):
        text = program(parameters(LARGE, "x") + parameters(WORK, "m", 1) + square("work", "m") +
                       "few = s32[1,1] slice(work), slice={[0:1], [0:1]}\n"
                       "wide = s32[16777216] all-gather(x), dimensions={0}\n"
                       "first = s32[1] slice(wide), slice={[0:1]}  ROOT all = tuple(few, first)")
        held = self.plan(text)
        self.assertLessEqual(held["peak_bytes"], self.plain["peak_bytes"])
        wanted = held["optimization"]["unlimited_peak_bytes"]
        self.assertGreater(wanted, self.plain["peak_bytes"])
        self.assertRegex(self.printed, r"--memory-limit \d+M would save \d+ us more")
        self.assertGreater(self.plan(text, "--memory-limit", str(wanted - 1))["step"]["exposed_us"], 100)
        free = self.plan(text, "--memory-limit", str(wanted))
        self.assertEqual((free["peak_bytes"], free["step_time_us"]),
                         (wanted, held["optimization"]["unlimited_time_us"]))
        self.assertGreater(self.passes["overlap"]["saved_us"], 100)
        self.plan(text, "--memory-limit", "1K")
        self.assertIn("over the memory limit of 1 KiB", self.printed)

    def test_the_limit_counts_the_staging_of_combined_collectives(self):
        names = [f"x{i}" for i in range(64)]
        text = program(parameters("s32[16384]", names) + "".join(reduce(f"sum_{x}", x) for x in names) +
                       f"ROOT all = tuple({', '.join('sum_' + x for x in names)})")
        largest = []
        for options, limit in (([], 9 * MIB), (["--memory-limit", "8M"], 8 * MIB),
                               (["--memory-limit", "8448K"], 8448 * KIB), (["--memory-limit", "12M"], 12 * MIB),
                               (AMPLE, 16 * MIB)):
            better = self.plan(text, *options)
            largest.append(max(len(each.get("members", [])) for each in better["collectives"]))
            self.assertEqual(better["peak_bytes"], 8 * MIB + largest[-1] * 128 * KIB)
            self.assertLessEqual(better["peak_bytes"], limit)
        self.assertEqual(largest, [4, 0, 2, 16, 64])
        self.assertIn("staging takes 8 MiB", self.printed)

    def test_each_set_of_groups_has_a_staging_of_its_own_size(self):
        body = (parameters(SMALL, "xy") + parameters("s32[1024]", "zw", 2) + reduce("a", "x", ROWS) +
                reduce("b", "y", ROWS) + reduce("c", "z", COLUMNS) + reduce("d", "w", COLUMNS))
        better = self.expect(program(body + "ROOT all = tuple(a, b, c, d)"), ["a+1 all-reduce", "c+1 all-reduce"])
        self.assertEqual(staging_of(better), 4 * 256 + 4 * 4096)

    def test_the_peak_counts_the_staging_of_sends_and_the_tables_of_ragged_all_to_alls(self):
        def staging(body):
            self.plan(program(body))
            return staging_of(self.plain)

        def pass_on(pairs):
            route = f"channel_id=1, frontend_attributes={{_xla_send_recv_source_target_pairs={pairs}}}\n"
            return (f"x = {SMALL} parameter(0)  t = after-all()\n r = ({SMALL}, u32[], token[]) recv(t), {route}"
                    f"s = send(x, t), {route} sent = send-done(s), channel_id=1\n"
                    "ROOT got = recv-done(r), channel_id=1")

        self.assertEqual(staging(pass_on("{{0,1},{2,3}}")), 2 * 256)
        self.assertEqual(staging(pass_on("{{0,1},{1,2}}")), 4 * 256)
        self.assertEqual(staging(parameters(SMALL, "xy") + parameters("s32[8]", "abcd", 2) +
                                 f"ROOT r = {SMALL} ragged-all-to-all(x, y, a, b, c, d), replica_groups={{}}"),
                         2 * 8 * 24)

    def test_results_survive_searches_that_run_out_of_steps(self):
        """Hundreds of buffers of mixed sizes are live at once, and their live ranges end in random order."""
        count, generator, live = 1200, random.Random(1), []
        lines, total = ["total = s32[4] parameter(0)\n"], "total"
        for i in range(count):
            lines.append(f"k{i} = s32[] constant({i})  x{i} = s32[{generator.randrange(4, 2000)}] broadcast(k{i}), "
                         f"dimensions={{}}\n" + reduce(f"r{i}", f"x{i}"))
            live.append(i)
            while len(live) > (count // 2 if i + 1 < count else 0):
                k = live.pop(generator.randrange(len(live)))
                lines.append(f"p{k} = s32[4] slice(r{k}), slice={{[0:4]}}  t{k} = add({total}, p{k})\n")
                total = f"t{k}"
        better = self.plan(program("".join(lines)))
        self.assertLess(better["step_time_us"], self.plain["step_time_us"])
        self.assertLessEqual(better["peak_bytes"], self.plain["peak_bytes"] + MIB)
        for name in ("plain", "better"):
            self.tutti("run", f"{name}.json", "--outputs", name)
        self.assertEqual((self.folder / "plain/0.npy").read_bytes(), (self.folder / "better/0.npy").read_bytes())

    def test_collectives_that_match_across_branches_are_unchanged(self):
        head = f"x = {SMALL} parameter(0)\n"
        callees = (f"yes {{ {head}{reduce('unused', 'x')} ROOT y = negate(x) }}\n"
                   f"no {{ {head} ROOT {reduce('used', 'x')} }}\n")
        self.expect(program(head + "id = replica-id()  zero = u32[] constant(0)  go = compare(id, zero), direction=EQ\n"
                            f"ROOT out = {SMALL} conditional(go, x, x), true_computation=yes, false_computation=no",
                            callees), ["unused all-reduce", "used all-reduce"])

    def test_reordering_never_creates_a_deadlock(self):
        """The odd devices begin `slow` only once the even ones are past `quick`, which must not queue behind it."""
        pairs = "frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{2,3}}}\n"
        head, tail = "x = u32[] parameter(0)  begin = token[] after-all()\n", "ROOT y = copy(x) }\n"
        callees = (f"idle {{ {head}{tail}"
                   f"take {{ {head} r = (u32[], u32[], token[]) recv(begin), {pairs}"
                   f"d = (u32[], token[]) recv-done(r)  {tail}"
                   f"give {{ {head} s = (u32[], u32[], token[]) send(x, begin), {pairs}"
                   f"d = token[] send-done(s)  {tail}")
        body = (parameters(SMALL, "x") + parameters(LARGE, "y", 1) + parameters(WORK, "m", 2) +
                "id = replica-id()  one = u32[] constant(1)  low = and(id, one)\n"
                "odd = compare(low, one), direction=EQ\n"
                "first = u32[] conditional(odd, id, id), true_computation=take, false_computation=idle\n"
                f"slow = {SMALL} all-reduce-start(x), replica_groups=GROUPS, to_apply=maximum\n" +
                reduce("quick", "y", COLUMNS) + square("work", "m") +
                "second = u32[] conditional(odd, id, id), true_computation=idle, false_computation=give\n"
                f"end = {SMALL} all-reduce-done(slow)  ROOT all = tuple(first, second, end, quick, work)")
        for groups, is_moved in ((COLUMNS, True), (ROWS, False)):
            self.plan(program(body.replace("GROUPS", groups), callees))
            self.assertEqual(self.passes["overlap"]["saved_us"] > 0, is_moved)
            self.assertIn("cannot hang", self.tutti("check", "better.json"))

    def test_options_and_what_is_printed(self):
        self.plan(program(parameters(SMALL, "xy") + reduce("a", "x") + reduce("b", "y") + "ROOT all = tuple(a, b)"))
        self.assertRegex(self.printed, r"combine +2 +[\d.]+ us")
        self.assertRegex(self.tutti("run", "m.hlo", "--replicas", "2", "--optimize"), r"(?s)combine +2 .*ran 1 coll")
        self.assertIn("--optimize has no effect on a saved plan", self.tutti("run", "plain.json", "--optimize"))
        self.assertIn("--memory-limit needs --optimize", self.tutti("plan", "m.hlo", "--memory-limit", "1G", status=2))
        for size in ("0", "-1", "lots"):
            self.assertIn("--memory-limit: expected",
                          self.tutti("plan", "m.hlo", "--optimize", f"--memory-limit={size}", status=2))


if __name__ == "__main__":
    unittest.main()
