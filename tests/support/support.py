"""What the tests in Python share."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TUTTI = os.environ["TUTTI"]


def skip(reason):
    """CTest takes the status 77 as a skip."""
    print(f"Skipped: {reason}")
    sys.exit(77)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            skip(f"there is no {program}; scripts/test installs it")


def seeds():
    """Those that a random test's first two arguments give, as the first seed and a count."""
    first, count = map(int, sys.argv[1:3])
    return range(first, first + count)


def tutti(*words, **options):
    """Runs the binary that TUTTI names, and leaves its status to the caller."""
    return subprocess.run([TUTTI, *words], capture_output=True, encoding="utf-8", timeout=300, **options)


def npy_file(descr, shape, data, fortran_order=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(header)) + header + data


class ScratchTest(unittest.TestCase):
    """Each case has a folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_tutti(self, *words, status=0, timeout=300, **options):
        """Runs the binary that TUTTI names, in the folder. `options` are those of subprocess.run()."""
        done = subprocess.run([TUTTI, *words], cwd=self.folder, timeout=timeout,
                              **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})
        self.assertEqual(done.returncode, status, done.stderr or done.stdout)
        return done

    def json_of(self, *words, **options):
        return json.loads(self.run_tutti(*words, "--format", "json", **options).stdout)
