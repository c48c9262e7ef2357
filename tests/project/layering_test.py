"""The check of includes passes this tree, and fails one that breaks the layering."""

import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from docs_test import ROOT, SOURCE_FOLDERS


def check(root):
    script = ROOT / "scripts" / "check_includes.py"
    return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


class LayeringTest(unittest.TestCase):
    def test_this_tree(self):
        done = check(ROOT)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_violations(self):
        for folder, header in [("runtime/host", '"hlo_json/module.h"'), ("tools", "<base/error.h>"),
                               ("include/tutti", "<glib.h>"), ("base", '"base/../thunks/plan.h"'),
                               ("runtime/bootstrap", '"runtime/transport/conn.h"'),
                               ("runtime/host", '"runtime/gpu/context.h"'), ("thunks", '"thunks/sim/timeline.h"')]:
            with tempfile.TemporaryDirectory() as root:
                Path(root, folder).mkdir(parents=True)
                Path(root, folder, "x.h").write_text(f"\n#include {header}\n")
                done = check(root)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"{folder}/x.h:2:", done.stderr)

    def test_a_folder_in_no_layer(self):
        with tempfile.TemporaryDirectory() as root:
            Path(root, "runtime", "new").mkdir(parents=True)
            Path(root, "runtime", "new", "x.h").touch()
            self.assertIn("runtime/new/ is in no layer", check(root).stderr)

    def test_no_struct_tag_has_two_meanings(self):
        # The folders are named, since a user's checkout may also hold a prefix or a virtual environment.
        paths = [path for folder in (*SOURCE_FOLDERS, "bench", "python") for path in (ROOT / folder).rglob("*.[ch]")]
        tags = [tag for path in paths for tag in re.findall(r"struct (tutti_\w+) \{", path.read_text())]
        self.assertIn("tutti_plan", tags)
        self.assertEqual([tag for tag, count in Counter(tags).items() if count > 1], [])


if __name__ == "__main__":
    unittest.main()
