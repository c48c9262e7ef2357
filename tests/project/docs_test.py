"""Runs the commands that the README and the manual show, and follows their links.

TUTTI names the binary. scripts/guides.py runs the pages' Python.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import ROOT, TUTTI

README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
CHANGELOG = ROOT / "CHANGELOG.md"  # It may name what is gone, so only its links are checked.
SOURCE_FOLDERS = "base cost_model hlo_json include kernels planner runtime thunks tools".split()
OTHER_FOLDERS = ".ci bench cmake docs examples python scripts tests".split()
COMMAND = re.compile(r"(\$ |    )((?:\(?cd|build/bin/tutti|tutti|mpirun|srun|python|XLA_FLAGS=\S+|cmake|cc) .*"
                     r"|(?:scripts|bench)/.*)")
SYNOPSIS = re.compile(r"tutti \w+ +(\[?[A-Z]{2}|.*\[BACK END)")
NOT_RUN_HERE = [
    r"scripts/(demo|test|fuzz|lint)",  # .ci/run calls them.
    r"bench/run",  # It takes minutes.
    r"\(cd tests",  # It needs a build of its own.
    r"cmake |\(cd build|cc |scripts/check-abi",  # The tests of installing do the same in folders of their own.
    r"python -m (pip|build)",  # The test of the wheel does the same.
    r"mpirun .* train\.py",  # The test pytorch/launch runs it.
    r"srun ",  # It needs a cluster with Slurm.
]
LOG = ("# Using devices\n" + "".join(f"#  Rank {rank} Group 0 Pid 7 on a device {rank}\n" for rank in range(8)) +
       "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n" +
       "".join(f"{1 << bits} 1 float sum -1 {time} 1 1 0 {time} 1 1 0\n"
               for bits, time in ((10, 21), (20, 45), (30, 4000))))


def steps(page):
    """The commands, each with the output that the page shows under it."""
    fence, shown = None, None
    for line in page.read_text().splitlines():
        match = COMMAND.fullmatch(line)
        if line.startswith("```"):
            fence, shown = None if fence is not None else line[3:], None
        elif match and (match[1] == "$ ") == (fence is not None) and not SYNOPSIS.match(match[2]):
            shown = []
            yield match[2], shown
        elif fence is not None and shown is not None and line not in ("", "..."):
            shown.append(line)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


class PageTest(unittest.TestCase):
    def make_folder(self):
        """As a checkout, with the files that the pages take a reader to have."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        folder = Path(scratch.name)
        (folder / "build" / "bin").mkdir(parents=True)
        (folder / "build" / "bin" / "tutti").symlink_to(TUTTI)
        (folder / "examples").symlink_to(ROOT / "examples")
        for name in ["module.hlo"] + [f"{place}/module_0007.jit_step.gpu_after_optimizations.txt"
                                      for place in ("host0", "host1", "dump")]:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / "tests" / "fuzz" / "inputs" / "program" / "seed-control.hlo", folder / name)
        for op in ("all_reduce", "all_gather"):
            (folder / f"{op}.log").write_text(LOG)
        return folder

    def follow(self, page, path):
        folder, count = self.make_folder(), 0
        environment = {**os.environ, "PATH": f"{folder}/build/bin:{path}", "OMPI_MCA_orte_tmpdir_base": str(folder),
                       "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                       "OMPI_MCA_rmaps_base_oversubscribe": "1"}
        for command, shown in list(steps(page)):
            if not re.match("|".join(NOT_RUN_HERE), command) and (shutil.which("mpirun") or "mpirun" not in command):
                done = subprocess.run(command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                                      capture_output=True, text=True, timeout=300)
                hangs = "hangs/" in command and "_fixed" not in command
                self.assertEqual(done.returncode, hangs, f"{page.name}: {command}: {done.stderr}")
                is_repeatable = re.search("tutti (plan|check|cost|calibrate)", command)
                for line in shown if is_repeatable else []:
                    self.assertIn(line, done.stdout.splitlines(), f"{page.name}: {command}")
                count += 1
        return count


class Manual(PageTest):
    def test_the_commands_work_and_print_what_is_shown(self):
        self.assertGreater(sum(self.follow(page, os.environ["PATH"]) for page in PAGES), 40)

    def test_links_lead_somewhere(self):
        for page in PAGES + [CHANGELOG]:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                path = page.parent / target if target else page
                with self.subTest(page=page.name, link=f"{target}#{anchor}"):
                    self.assertTrue(path.exists() and (not anchor or anchor in anchors(path)))

    def test_source_paths_exist(self):
        folders = "|".join(map(re.escape, SOURCE_FOLDERS + OTHER_FOLDERS))
        for page in PAGES:
            for path in re.findall(rf"`((?:{folders})/[\w./*-]*)", page.read_text()):
                is_test_name = any((ROOT / "tests").glob(path + "_test.*"))
                with self.subTest(page=page.name, path=path):
                    self.assertTrue(any(ROOT.glob(path)) or is_test_name)

    def test_named_functions_exist(self):
        headers = "".join(path.read_text() for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.h"))
        named = {name for page in PAGES for name in re.findall(r"`(tutti_\w+)\(\)`", page.read_text())}
        self.assertEqual(named - set(re.findall(r"\w+", headers)), set())

    def test_the_guide_quotes_the_examples(self):
        examples = {line.strip() for path in (ROOT / "examples").glob("*.c") for line in path.read_text().splitlines()}
        guides = "".join((ROOT / "docs" / "guides" / name).read_text() for name in ("embed.md", "communicator.md"))
        blocks = re.findall(r"```c\n(.*?)```", guides, re.S)
        self.assertEqual({line.strip() for block in blocks for line in block.splitlines()} - examples, {"..."})

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertRegex(README.read_text(), rf"\| \[.*\]\({page.relative_to(ROOT)}\) \|")

    def test_the_architecture_lists_every_folder(self):
        folders = {path.parent for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.[ch]")}
        listed = re.findall(r"`([\w/]+)/`", (ROOT / "docs" / "architecture.md").read_text())
        self.assertEqual(folders - {ROOT / folder for folder in listed}, set())


if __name__ == "__main__":
    unittest.main()
