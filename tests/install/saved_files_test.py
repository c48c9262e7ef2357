"""What each release saved still opens whole, and its plans give what their programs mean. TUTTI names the binary.

saved/VERSION/ has the files of that release, which are never made again or edited. For a new release, this adds them:

    TUTTI=build/bin/tutti PYTHONPATH=tests/support python3 tests/install/saved_files_test.py --save
"""

import json
import math
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import TUTTI, npy_file

SAVED = Path(__file__).resolve().parent / "saved"
RELEASES = sorted(SAVED.glob("[0-9]*"))
DERIVED = {"peak_bytes"}  # It is computed again, and counts more staging than it did in 0.1.0.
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
    return subprocess.run([TUTTI, *arguments], check=True, stdout=subprocess.PIPE, timeout=300).stdout


def differences(saved, opened, place=""):
    """The places of the saved values that are missing or changed."""
    if isinstance(saved, dict) and isinstance(opened, dict):
        pairs = [(value, opened.get(key), f"{place}.{key}") for key, value in saved.items() if key not in DERIVED]
    elif isinstance(saved, list) and isinstance(opened, list) and len(saved) == len(opened):
        pairs = [(*pair, f"{place}[{i}]") for i, pair in enumerate(zip(saved, opened))]
    else:
        is_close = isinstance(saved, float) and isinstance(opened, float) and math.isclose(saved, opened)
        return [] if is_close or saved == opened else [place]
    return [each for pair in pairs for each in differences(*pair)]


def own_folder():
    return SAVED / tutti("--version").decode().split()[1]


def save():
    own_folder().mkdir()
    (own_folder() / "topology.json").write_bytes(tutti("topology", "mi300x", "--format", "json"))
    for program, options in [("control_flow.hlo", []), ("sends.json", ["--mesh", "x=2,y=2"]),
                             ("optimized.json", ["--optimize"])]:
        tutti("plan", SAVED / "programs" / program, "--topology", "h100", *options,
              "-o", (own_folder() / program).with_suffix(".json"))


class SavedFilesTest(unittest.TestCase):
    def outputs(self, plan, backend):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "0.npy").write_bytes(npy_file("<i4", (4, 4), elements(INPUT)))
            tutti("run", plan, "--backend", backend, "--inputs", folder, "--outputs", Path(folder, "out"))
            return [path.read_bytes()[10:].partition(b"\n")[2] for path in sorted(Path(folder, "out").iterdir())]

    def test_this_release_has_saved_its_files(self):
        self.assertIn(own_folder(), RELEASES)

    def test_files_open_whole(self):
        for path in (path for release in RELEASES for path in release.iterdir()):
            with self.subTest(path):
                opened = tutti("topology" if path.stem == "topology" else "plan", path, "--format", "json")
                self.assertEqual(differences(json.loads(path.read_text()), json.loads(opened)), [])

    def test_plans_run(self):
        for release in RELEASES:
            for meaning in control_flow, sends, optimized:
                plan = release / f"{meaning.__name__}.json"
                with self.subTest(plan):
                    self.assertEqual("optimization" in json.loads(plan.read_text()), meaning is optimized)
                    for backend in "host", "simt":
                        self.assertEqual(self.outputs(plan, backend), [elements(each) for each in meaning(INPUT)])


if __name__ == "__main__":
    save() if sys.argv[1:] == ["--save"] else unittest.main()
