"""The times of asynchronous work behind calls and loops, of host copies, and of XLA:CPU's modules.

TUTTI names the binary.
"""

import json
import unittest

from timed_programs import output_of, retimed

HEAD = """HloModule m, is_scheduled=true, num_partitions=2
add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
"""
SUM = "replica_groups={{0,1}}, channel_id=1, use_global_device_ids=true, to_apply=add"
STATE = "((f32[4]), f32[4])"
INNER = f"inner {{ p = f32[4] parameter(0)  ROOT sum = f32[4] all-reduce(p), {SUM} }}\n"
HOST, DEVICE = "f32[250000,100]{1,0:S(5)}", "f32[250000,100]{1,0}"
FAST_LINK = "--set host_link_gb_per_s=100 --set host_link_efficiency=1 --set compute.launch_us=0".split()  # 1 ms


def work(name, us):
    return f"{name} = f32[] compute(), time_us={us}\n"


def trips(count):
    return f'backend_config={{"known_trip_count":{{"n":"{count}"}}}}\n'


def plan(text, *options):
    return json.loads(output_of(text, "plan", "--topology", "h100", "--format", "json", *options))


def step_us(text):
    """Each collective takes 100 us."""
    times = {each["name"]: 100 for each in plan(text)["collectives"]}
    return json.loads(output_of(retimed(text, times), "plan", "--format", "json"))["step_time_us"]


class CallsTest(unittest.TestCase):
    def test_the_optimizer_takes_dones_whose_starts_are_in_a_group(self):
        text = HEAD + f"""both {{ p = f32[4] parameter(0)  q = f32[4] parameter(1)
              a = f32[4] all-reduce(p), {SUM}
              b = f32[4] all-reduce(q), {SUM.replace("channel_id=1", "channel_id=2")}
              ROOT t = (f32[4], f32[4]) tuple(a, b) }}
            ENTRY e {{ x = f32[4] parameter(0)  y = f32[4] parameter(1)
              start = ((f32[4], f32[4]), (f32[4], f32[4])) async-start(x, y), calls=both,
                frontend_attributes={{_collectives_group=""}}
              ROOT done = (f32[4], f32[4]) async-done(start) }}"""
        self.assertLessEqual(plan(text, "--optimize")["step_time_us"], plan(text)["step_time_us"])

    def test_a_collective_behind_calls_begins_at_the_start(self):
        call = "p = f32[4] parameter(0)  ROOT c = f32[4] call(p), to_apply="
        wrappers = {
            "call": f"outer {{ {call}inner }}",
            "two calls": f"middle {{ {call}inner }} outer {{ {call}middle }}",
            "fusion": "outer { p = f32[4] parameter(0)  ROOT c = f32[4] fusion(p), kind=kCustom, calls=inner }",
            "start and done": f"""outer {{ p = f32[4] parameter(0)  s = f32[4] all-reduce-start(p), {SUM}
                                           ROOT d = f32[4] all-reduce-done(s) }}""",
            "call and use": """outer { p = f32[4] parameter(0)  c = f32[4] call(p), to_apply=inner
                                       ROOT n = f32[4] negate(c) }"""}
        starts = {"async": "async-start(x), calls=outer", "call": "call-start(x), to_apply=outer"}
        for name, wrapper in wrappers.items():
            for kind, start in starts.items():
                with self.subTest(name, kind=kind):
                    self.assertEqual(step_us(f"""{HEAD}{INNER}{wrapper}
                        ENTRY e {{ x = f32[4] parameter(0)  s = {STATE} {start}
                                   {work("w", 150)} ROOT d = f32[4] {kind}-done(s) }}"""), 150)

    def test_a_done_in_the_next_trip_hides_the_collective_behind_what_precedes_it(self):
        for before, after in (70, 50), (150, 0):
            text = f"""{HEAD}{INNER}
                test {{ p = ({STATE}) parameter(0)  ROOT t = pred[] constant(true) }}
                body {{ p = ({STATE}) parameter(0)  old = {STATE} get-tuple-element(p), index=0
                        {work("a", before)} d = f32[4] async-done(old)
                        {work("b", after)} new = {STATE} async-start(d), calls=inner
                        ROOT r = ({STATE}) tuple(new) }}
                ENTRY e {{ x = f32[4] parameter(0)  s = {STATE} async-start(x), calls=inner  t = ({STATE}) tuple(s)
                           l = ({STATE}) while(t), condition=test, body=body, {trips(1000000)}
                           last = {STATE} get-tuple-element(l), index=0
                           {work("c", 30)} ROOT d = f32[4] async-done(last) }}"""
            self.assertEqual(step_us(text), 1000000 * (max(before, 100) + after) + 100)


class HostLinkTest(unittest.TestCase):
    def program(self, lines, computations=""):
        return f"""HloModule m, is_scheduled=true\n{computations}
            ENTRY e {{ x = {DEVICE} parameter(0)  h = {HOST} parameter(1)  i = s32[] parameter(2)\n{lines} }}"""

    def test_each_kind_of_copy_crosses_the_link(self):
        all_layers = "f32[2500000,100]{1,0:S(5)}"
        for line, effort in ((f"ROOT c = {HOST} copy(x)", "to-host"), (f"ROOT c = {DEVICE} copy(h)", "from-host"),
                             (f'ROOT c = {DEVICE} custom-call(x), custom_call_target="MoveToHost"', "to-host"),
                             (f'ROOT c = {DEVICE} custom-call(x), custom_call_target="MoveToDevice"', "from-host"),
                             (f"""all = {all_layers} parameter(3)
                                  ROOT c = {DEVICE} dynamic-slice(all, i, i), dynamic_slice_sizes={{250000,100}}""",
                              "from-host"),
                             (f"""all = {all_layers} custom-call(), custom_call_target="AllocateBuffer"
                                  ROOT c = {all_layers} dynamic-update-slice(all, x, i, i)""", "to-host")):
            with self.subTest(line):
                saved = plan(self.program(line), *FAST_LINK)
                self.assertAlmostEqual(saved["step_time_us"], 1000, 2)
                self.assertEqual([each["effort"] for each in saved["thunks"] if "effort" in each], [effort])

    def test_asynchronous_copies_overlap_compute_and_the_other_direction(self):
        out, back = f"({HOST}, {DEVICE}, u32[]) copy-start(x)", f"({DEVICE}, {HOST}, u32[]) copy-start(h)"
        for second, shape, wanted_us in (back, DEVICE, 1000), (out, HOST, 2000):
            saved = plan(self.program(f"""a = {out}  b = {second}\n{work("w", 600)}
                c = {HOST} copy-done(a)  d = {shape} copy-done(b)
                ROOT t = ({HOST}, {shape}) tuple(c, d)"""), *FAST_LINK)
            self.assertEqual((saved["step_time_us"], saved["step"]["exposed_us"]), (wanted_us, wanted_us - 600))
            self.assertEqual(saved["step"]["host_link_bytes"], 2e8)

    def test_the_optimizer_keeps_the_wait_for_a_copy(self):
        text = f"""{HEAD} ENTRY e {{ h = {HOST} parameter(0)  x = f32[4] parameter(1)
            unused = f32[4] all-reduce(x), {SUM}
            s = ({DEVICE}, {HOST}, u32[]) copy-start(h)  d = {DEVICE} copy-done(s)
            ROOT w = f32[] compute(d), time_us=600 }}"""
        saved = plan(text, "--optimize", *FAST_LINK)
        self.assertEqual((saved["step_time_us"], saved["collectives"]), (1600, []))

    def test_the_optimizer_does_not_use_a_copy_before_its_done(self):
        text = f"""{HEAD} ENTRY e {{ h = {HOST} parameter(0)  x = f32[4] parameter(1)
            s = ({DEVICE}, {HOST}, u32[]) copy-start(h)  sum = f32[4] all-reduce(x), {SUM}  d = {DEVICE} copy-done(s)
            w = f32[] compute(d), time_us=600  ROOT t = (f32[], f32[4]) tuple(w, sum) }}"""
        self.assertGreaterEqual(plan(text, "--optimize", *FAST_LINK)["step_time_us"], 1600)

    def test_a_copy_behind_an_async_start_overlaps_too(self):
        text = self.program(f"""s = (({DEVICE}), {HOST}) async-start(x), calls=move\n{work("w", 600)}
                                ROOT d = {HOST} async-done(s)""",
                            f"move {{ p = {DEVICE} parameter(0)  ROOT c = {HOST} copy(p) }}")
        self.assertEqual(plan(text, *FAST_LINK)["step_time_us"], 1000)

    def test_jaxs_annotations_are_copies_and_not_compute(self):
        def placed(name, operand, kind):
            return (f'{name} = {DEVICE} custom-call({operand}), custom_call_target="annotate_device_placement", '
                    f'frontend_attributes={{_xla_buffer_placement="{kind}"}}\n')

        for kind, wanted_us in ("pinned_host", 2600), ("device", 600):
            saved = plan(f"HloModule m, is_scheduled=true\nENTRY e {{ x = {DEVICE} parameter(0)\n{work('w', 600)}"
                         f"{placed('a', 'x', kind)} ROOT {placed('b', 'a', 'device')} }}", *FAST_LINK)
            self.assertAlmostEqual(saved["step_time_us"], wanted_us, 2)
            self.assertEqual([each["time_us"] for each in saved["compute_by_source"]], [600])

    def test_without_a_speed_the_copy_is_said_to_be_unpriced(self):
        saved = plan(self.program(f"ROOT c = {HOST} copy(x)"), "--set", "host_link_gb_per_s=0")
        self.assertEqual(saved["step"]["unpriced_thunks"], 1)


class CpuModuleTest(unittest.TestCase):
    WIDE, NARROW = "f32[4096,4096]", "bf16[4096,4096]"
    DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"

    def widened(self, name, config=""):
        return f"""HloModule m, is_scheduled=true
            widen {{ p = {self.NARROW} parameter(0)  ROOT c = {self.WIDE} convert(p) }}
            round {{ p = {self.WIDE} parameter(0)  ROOT c = {self.NARROW} convert(p) }}
            ENTRY e {{ x = {self.NARROW} parameter(0)
                       {name} = {self.WIDE} fusion(x), kind=kLoop, calls=widen{config}
                       d = {self.WIDE} dot({name}, {name}), {self.DOT}
                       ROOT r = {self.NARROW} fusion(d), kind=kLoop, calls=round }}"""

    def test_it_is_named_and_priced_in_the_types_that_a_gpu_would_keep(self):
        native = plan(f"""HloModule m, is_scheduled=true
            ENTRY e {{ x = {self.NARROW} parameter(0)  ROOT d = {self.NARROW} dot(x, x), {self.DOT} }}""")
        mark = ', backend_config={"outer_dimension_partitions":[]}'
        for text in self.widened("wrapped_convert"), self.widened("w", mark):
            saved = plan(text)
            self.assertRegex(saved["notes"][0], "XLA:CPU compiled.*collectives and memory count f32")
            self.assertFalse(saved["scheduled"])
            self.assertEqual(saved["step_time_us"], native["step_time_us"])

    def test_a_gpus_module_and_a_plan_for_cpus_are_left_alone(self):
        for saved in plan(self.widened("loop_convert_fusion")), json.loads(
                output_of(self.widened("wrapped_convert"), "plan", "--topology", "host", "--format", "json")):
            self.assertTrue(saved["scheduled"])
            self.assertNotIn("XLA:CPU", " ".join(saved["notes"]))


if __name__ == "__main__":
    unittest.main()
