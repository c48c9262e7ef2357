"""tutti check on programs that XLA runs. TUTTI names the binary; CORPUS and DUMPS name folders that are no part of
the repository."""

import json
import os
import unittest
from pathlib import Path

from support import tutti


def verdict(path, *options):
    done = tutti("check", path, "--format", "json", *options)
    assert done.stdout, f"{path}: {done.stderr}"
    return json.loads(done.stdout)["verdict"]


class ValidProgramsTest(unittest.TestCase):
    def test_the_corpus_has_no_error(self):
        cases = sorted(Path(os.environ["CORPUS"]).rglob("case.json"))
        self.assertGreater(len(cases), 50)
        for path in cases:
            case = json.loads(path.read_text())
            for module in path.parent.glob("module.*"):
                self.assertNotEqual(verdict(module, "--replicas", str(case["replicas"]), "--partitions",
                                            str(case["partitions"])), "error", module)

    def test_the_dumps_have_no_error_and_those_of_llama_and_mixtral_no_warning(self):
        folder = Path(os.environ["DUMPS"])
        names = [name for name in json.loads((folder / "index.json").read_text()) if "truncated" not in name]
        self.assertGreater(len(names), 10)
        for name in names:
            allowed = ["clean"] if "llama" in name or "mixtral" in name else ["clean", "warning"]
            self.assertIn(verdict(folder / name), allowed, name)


if __name__ == "__main__":
    unittest.main()
