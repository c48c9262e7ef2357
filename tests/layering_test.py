"""The check of includes passes this tree, and fails one that breaks the layering."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def check(root):
    script = ROOT / "scripts" / "check_includes.py"
    return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


class LayeringTest(unittest.TestCase):
    def test_this_tree(self):
        done = check(ROOT)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_breaches(self):
        for folder, header in [("runtime/host", '"hlo_json/module.h"'), ("tools", "<base/error.h>"),
                               ("include/tutti", "<glib.h>"), ("base", '"base/../thunks/plan.h"')]:
            with tempfile.TemporaryDirectory() as root:
                Path(root, folder).mkdir(parents=True)
                Path(root, folder, "x.h").write_text(f"\n#include {header}\n")
                done = check(root)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"{folder}/x.h:2:", done.stderr)


if __name__ == "__main__":
    unittest.main()
