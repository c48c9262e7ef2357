"""Plans that earlier versions saved still run, and give what their programs mean. TUTTI names the binary.

plans/vN/ has the plans of plans/programs/ in format version N. They are never made again or edited. A new version needs
a new folder, made by `tutti plan PROGRAM --topology h100 -o PLAN`, with `--optimize` for optimized.json.
"""

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import npy_file

PLANS = Path(__file__).resolve().parent / "plans"
DEVICES = range(4)
INPUT = [[3, -1, 4, 1], [-5, 9, 2, 6], [5, 3, -5, 8], [9, 7, 9, -3]]


def add(*rows):
    return [sum(column) for column in zip(*rows)]


# Each of these gives the outputs of a program, as a row for each device.
def control_flow(x):
    for _ in range(3):
        x = [add(x[device], x[device], x[device ^ 1]) for device in DEVICES]
    chosen = [[value * (i + 1) if device else -value for i, value in enumerate(x[device])] for device in DEVICES]
    table = [value for column in zip(*chosen) for value in column]
    return [[[0] * 4, *chosen[:-1]], [table] * 4]


def sends(x):
    """A receive that is skipped leaves what the last one brought."""
    last_trip_of_receiver, taken = [0, 2, 2, 1], [None] * 4
    for trip in range(3):
        taken = [x[device - 1] if trip <= last_trip_of_receiver[device] else taken[device] for device in DEVICES]
        x = [add(*rows) for rows in zip(x, taken)]
    return [x]


def optimized(x):
    return [[[total] for total in add(*x)], [[max(value**2 for value in column) for column in zip(*x)]] * 4,
            [[-min(column) for column in zip(*x)]] * 4]


def elements(rows):
    return struct.pack(f"<{sum(map(len, rows))}i", *(value for row in rows for value in row))


def tutti(*arguments):
    return subprocess.run([os.environ["TUTTI"], *arguments], check=True, stdout=subprocess.PIPE, timeout=300).stdout


class SavedPlansTest(unittest.TestCase):
    def outputs(self, plan, backend):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "0.npy").write_bytes(npy_file("<i4", (4, 4), elements(INPUT)))
            tutti("run", plan, "--backend", backend, "--inputs", folder, "--outputs", Path(folder, "out"))
            return [path.read_bytes()[10:].partition(b"\n")[2] for path in sorted(Path(folder, "out").iterdir())]

    def test_every_version(self):
        newest = json.loads(tutti("plan", PLANS / "programs" / "sends.json", "--format", "json"))["version"]
        for version in range(1, newest + 1):
            for meaning in control_flow, sends, optimized:
                plan = PLANS / f"v{version}" / f"{meaning.__name__}.json"
                with self.subTest(plan):
                    self.assertTrue(plan.exists(), f"format version {version} has no such saved plan")
                    saved = json.loads(plan.read_text())
                    self.assertEqual((saved["version"], "optimization" in saved), (version, meaning is optimized))
                    for backend in "host", "simt":
                        self.assertEqual(self.outputs(plan, backend), [elements(each) for each in meaning(INPUT)])


if __name__ == "__main__":
    unittest.main()
