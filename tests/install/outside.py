"""What the tests that use tutti from outside its checkout share. TUTTI_BUILD names the build folder."""

import array
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import ROOT

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TUTTI_BUILD"])
CC, CMAKE = os.environ.get("CC", "cc"), os.environ.get("CMAKE", "cmake")
VERSION = re.search(r'TUTTI_VERSION "(.*)"', (ROOT / "include/tutti/version.h").read_text())[1]
SONAME = VERSION.split(".")[0]
SUM = (HERE / "consumer" / "sum.json").read_text()


def run(*command, stdin="", cwd=None, **environment):
    """The standard output of a command that must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", timeout=550,
                          env={**os.environ, "LC_ALL": "C", **{key: str(value) for key, value in environment.items()}})
    if done.returncode:
        raise AssertionError(f"{' '.join(words)} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def build(source, folder, *options):
    """Returns the commands that it took."""
    run(CMAKE, "-S", source, "-B", folder, *options)
    return run(CMAKE, "--build", folder, "--verbose", "--parallel", len(os.sched_getaffinity(0)))


def loaded(binary):
    """The path of each library that loading it brings in, by name."""
    return dict(re.findall(r"(\S+)\.so\S* => (.*?)(?: \(0x|$)", run("ldd", binary), re.MULTILINE))


class OutsideTest(unittest.TestCase):
    """Has a scratch folder for all of its cases."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()

    def check_main_job(self, tutti):
        """Plans a dump, reports on it, checks it, and runs its saved plan, which has a product and an FFT."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        module = "dump/module_0001.step.gpu_after_optimizations.txt"
        (folder / "dump").mkdir()
        shutil.copy(HERE / "step.hlo", folder / module)
        self.assertEqual(run(tutti, "--version"), f"tutti {VERSION}\n")
        self.assertIn(module, run(tutti, "plan", "dump", cwd=folder))
        run(tutti, "plan", module, "--topology", "h100", "-o", "plan.json", cwd=folder)
        run(tutti, "report", "plan.json", "-o", "step.html", cwd=folder)
        self.assertIn("summed", (folder / "step.html").read_text())
        self.assertIn("cannot hang on 4 devices", run(tutti, "check", module, cwd=folder))
        run(tutti, "run", "plan.json", "--outputs", "out", cwd=folder)
        expected = ([64 * 4 * 64] + [0] * 32) * 64 * 4  # The spectrum of a constant, for each row of each device.
        found = array.array("f", (folder / "out" / "0.npy").read_bytes()[-4 * len(expected):])
        self.assertEqual([round(each) for each in found], expected)

    def check_command(self, prefix):
        tutti, example = prefix / "bin" / "tutti", prefix / "share/doc/tutti/examples/grad_sync.json"
        self.check_main_job(tutti)
        self.assertEqual(json.loads(run(tutti, "run", example, "--format", "json", cwd=self.folder))["devices"], 8)

    def check_pair(self, plan_only, run_only, libraries):
        """One program plans and the other runs the plan, each with one library, from `libraries` or else static."""
        self.assertEqual(run(run_only, stdin=run(plan_only, stdin=SUM)), "10\n")
        for program, library in (plan_only, "libtutti_planner"), (run_only, "libtutti_runtime"):
            ours = {name: Path(path).parent.resolve() for name, path in loaded(program).items() if "tutti" in name}
            self.assertEqual(ours, {library: libraries} if libraries else {})

    def check_consumer(self, libraries, *options):
        """Builds and runs consumer/, and returns its build folder."""
        source, folder = shutil.copytree(HERE / "consumer", self.folder / "consumer"), self.folder / "built"
        commands = build(source, folder, *options)
        self.check_pair(folder / "plan_only", folder / "run_only", libraries)
        self.check_pair(folder / "plan_only_static", folder / "run_only_static", None)
        self.assertEqual(run(folder / "run_only", stdin=(folder / "plan.json").read_text()), "10\n")
        compiles = [line for line in commands.splitlines() if re.search(r" -c \S*_only\.c", line)]
        self.assertEqual(len(compiles), 4)
        for line in compiles:  # tutti adds its public headers, and nothing else.
            self.assertEqual(len(re.findall(r" (?:-I|-isystem )", line)), 1, line)
            self.assertNotRegex(line, r" -(D|W|f|std|pthread)")
        return folder

    def make_repository(self):
        """Of the files as they are now, committed or not."""
        repository = self.folder / "origin.git"
        alone = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_INDEX_FILE": self.folder / "index", "GIT_DIR": repository}
        run("git", "init", "--bare", "--initial-branch=main", **alone)
        git = ["git", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        run(*git, "add", "--all", cwd=ROOT, **alone)
        run(*git, "commit", "--message=Snapshot", cwd=ROOT, **alone)
        return repository.as_uri()
