"""Files and streams as the command meets them: odd paths, full disks, closed pipes and hostile names."""

import gzip
import json
import os
import re
import resource
import subprocess
import unittest

from command_test import EXAMPLE, GATHER, npy
from support import ScratchTest

STEERING = "\x1b[2J\x07\r\x7f\x9b\u202e"


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))


class FilesTest(ScratchTest):
    def tutti(self, *words, status=0, **options):
        done = self.run_tutti(*words, status=status, **options)
        return (done.stderr if status else done.stdout or b"").decode()

    def test_paths_in_any_locale(self):
        clean = self.tutti("plan", EXAMPLE, "--format", "json")
        for name in ["größe 和.json".encode(), b"caf\xe9.json"]:
            (self.folder / os.fsdecode(name)).write_bytes(EXAMPLE.read_bytes())
            for locale in ["C", "C.UTF-8", "de_DE.UTF-8"]:
                self.tutti("plan", name, "-o", name + b".plan", env={**os.environ, "LC_ALL": locale})
                self.assertEqual((self.folder / os.fsdecode(name + b".plan")).read_text(), clean)

    def test_standard_input_from_powershell(self):
        plan = self.tutti("plan", EXAMPLE, "--topology", "h100", "--format", "json")
        self.assertEqual(self.tutti("plan", "-", "--format", "json", input=plan.encode("utf-16")), plan)
        topology = gzip.compress(self.tutti("topology", "h100").encode("utf-16"))
        self.assertEqual(self.tutti("plan", EXAMPLE, "--topology", "-", "--format", "json", input=topology), plan)

    def test_sizes(self):
        def cost(size, status=0):
            return self.tutti("cost", "ALL_REDUCE", "--bytes", size, "--topology", "h100", "--nodes", "1",
                              "--devices-per-node", "8", "--format", "json", status=status)
        for size in ["1GiB", "1G", "1Gi", "1 gib", "1024M", "0.0009765625T"]:
            self.assertEqual(cost(size), cost(str(2**30)))
        self.assertEqual(cost("64MB"), cost("64000000"))
        self.assertIn('found "1,5G"', cost("1,5G", status=2))
        self.assertIn("expected a whole number of bytes", cost("1.5", status=2))

    def test_what_is_not_npy(self):
        (self.folder / "in").mkdir()
        for data, message in [(npy(range(6), version=4), "found version 4"), (b"PK\3\4" * 9, "numpy.savez")]:
            (self.folder / "in" / "0.npy").write_bytes(data)
            self.assertIn(message, self.tutti("run", "-", "--inputs", "in", input=GATHER.encode(), status=2))

    def test_failed_write_leaves_what_was_there(self):
        (self.folder / "link").symlink_to("old")
        (self.folder / "dangling").symlink_to("new")
        for name in ["old", "0.npy"]:
            (self.folder / name).write_text("precious")
        before = sorted(os.listdir(self.folder))
        lines = [["plan", "-o", name] for name in ["old", "new", "link", "dangling"]]
        for line in [*lines, ["plan", "--trace", "old"], ["report", "-o", "old"], ["run", "--outputs", "."]]:
            with self.subTest(line=line):
                message = self.tutti(*line, "-", input=GATHER.encode(), status=1, preexec_fn=limit_file_size)
                self.assertIn("File too large", message)
                self.assertEqual(sorted(os.listdir(self.folder)), before)
                self.assertEqual({(self.folder / name).read_text() for name in ["old", "0.npy"]}, {"precious"})

    def test_saving_keeps_links_modes_and_descriptors(self):
        (self.folder / "link").symlink_to("old")
        (self.folder / "old").touch(0o600)
        plan = self.tutti("plan", EXAMPLE, "-o", "link", "--format", "json")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(((self.folder / "old").read_text(), (self.folder / "old").stat().st_mode & 0o777),
                         (plan, 0o600))
        with open(self.folder / "open", "w+") as file:
            self.tutti("plan", EXAMPLE, "-o", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
            self.assertEqual(file.read(), plan)

    def test_full_disk(self):
        self.assertIn("No space left", self.tutti("plan", EXAMPLE, "-o", "/dev/full", status=1))
        with open("/dev/full", "w") as full:
            for line in [["plan"], ["report", "-o", "-"]]:
                self.assertIn("standard output: No space left", self.tutti(*line, EXAMPLE, stdout=full, status=1))

    def test_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for line in [["plan"], ["report", "-o", "-"]]:
            self.assertEqual(self.tutti(*line, EXAMPLE, stdout=writing, status=1), "")

    def test_names_cannot_steer_the_terminal(self):
        program = {"name": STEERING, "replicas": 2, "instructions": [
            {"name": "p" + STEERING, "op": "parameter", "shape": "f32[4]"},
            {"name": "s" + STEERING, "op": "all-reduce", "reduce": "sum", "operands": ["p" + STEERING],
             "metadata": {"op_name": STEERING, "source_file": STEERING}}]}
        (self.folder / "good").write_text(json.dumps(program))
        (self.folder / "topology").write_text(json.dumps({"extends": "h100", "name": STEERING}))
        program["instructions"].append({"name": "r" + STEERING, "op": "recv", "shape": "f32[4]",
                                        "source_target_pairs": [[0, 1]]})
        program["instructions"].append({"name": "d" + STEERING, "op": "recv-done", "operands": ["r" + STEERING]})
        (self.folder / "hangs").write_text(json.dumps(program))
        (self.folder / "bad").write_text(json.dumps({STEERING: 1}))
        fine = ["plan good --thunks --optimize", "plan good --topology topology --topology h100", "check good",
                "report good -o -", "plan good --trace /dev/stdout", "run good --verbose", "run good --compute skip",
                "plan hangs", "topology topology"]
        statuses = {**dict.fromkeys(fine, 0), "check hangs": 1, "run hangs": 1, "check good hangs": 1, "plan bad": 2}
        for line, status in statuses.items():
            for form in ["text", "json"]:
                with self.subTest(line=line, form=form):
                    done = self.run_tutti(*line.split(), "--format", form, status=status, stderr=subprocess.STDOUT)
                    self.assertIsNone(re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", done.stdout.decode()))
        self.assertEqual(json.loads(self.tutti("plan", "good", "--format", "json"))["name"], STEERING)


if __name__ == "__main__":
    unittest.main()
