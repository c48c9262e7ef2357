"""Real GPUs' profiles against the figures that their makers' tools give. PROFILES names their folder."""

import os
import re
import unittest
from pathlib import Path

from support import ScratchTest

PROFILES = Path(os.environ["PROFILES"])
PAX, PGLE = PROFILES / "a100_pax_fsdp4.hlo.pb.gz", PROFILES / "a100_pax_fsdp4.pbtxt"


class Profiles(ScratchTest):
    def test_attention(self):
        plan = self.json_of("plan", PROFILES / "gfx950_attention.xplane.pb", "--topology", "mi355x")
        self.assertEqual((plan["name"], plan["profile"]["runs"], plan["profile"]["unmatched"]), ("jit_loss_fn", 5, []))
        self.assertAlmostEqual(sum(each.get("measured_us", 0) for each in plan["thunks"]), 2427, delta=1)

    def test_convolution(self):
        plan = self.json_of("plan", PROFILES / "mi300x_convolution.xplane.pb", "--topology", "mi300x")
        times = {each["name"]: each.get("measured_us", 0) for each in plan["thunks"]}
        self.assertAlmostEqual(5 * times["input_transpose_fusion"], 1951, delta=1)
        self.assertAlmostEqual(5 * sum(times.values()), 3586, delta=1)

    def test_every_name_of_pax_is_measured_or_listed(self):
        plan = self.json_of("plan", PAX, "--profile", PGLE, "--topology", "a100-40gb")
        costs = dict(re.findall(r'name: "(.*)"\s+cost_us: (\S+)', PGLE.read_text()))
        self.assertTrue(all("measured_us" in each for each in plan["collectives"]))
        found = [each["measured_us"] for each in plan["thunks"] if "measured_us" in each]
        found += [each["time_us"] for each in plan["profile"]["unmatched"]]
        self.assertEqual(sorted(found), sorted(map(float, costs.values())))

    def test_calibration_corrects_another_gpus_preset(self):
        fit = self.json_of("calibrate", PAX, PGLE, "--topology", "h100")["profiles"][0]
        self.assertLess(fit["before"]["step_time_us"], 0.7 * 127300)
        self.assertAlmostEqual(fit["after"]["step_time_us"] / 127300, 1, delta=0.15)


if __name__ == "__main__":
    unittest.main()
