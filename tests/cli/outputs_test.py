"""The files that the command reads and saves: nothing is overwritten, mixed, half saved or left behind."""

import contextlib
import os
import signal
import struct
import subprocess
import time
import unittest

from support import TUTTI, ScratchTest, npy_file

ONE = "HloModule m, replica_count=2\nENTRY e { p = s32[] parameter(0)  ROOT t = (s32[]) tuple(p) }"
TWO = "HloModule m, replica_count=2\nENTRY e { p = s32[] parameter(0)  ROOT t = (s32[], s32[]) tuple(p, p) }"
TIMINGS = "op,nodes,devices_per_node,bytes,time_us\nall-reduce,1,8,1024,20\nall-reduce,1,8,1073741824,5000\n"


class OutputsTest(ScratchTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.out.mkdir()
        for name, text in {"one": ONE, "two": TWO, "timings": TIMINGS, "machine": '{"extends": "h100"}',
                           "devices": "[[1], [0]]"}.items():
            (self.folder / name).write_text(text)

    def tutti(self, line, status=0, **options):
        return self.run_tutti(*line.split(), status=status, **options).stderr.decode()

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def test_nothing_is_overwritten(self):
        self.tutti("run one --outputs out")
        (self.folder / "link").symlink_to("one")
        (self.folder / "alias").symlink_to("out")
        (self.folder / "twins").mkdir()
        (self.folder / "twins" / "1.npy").symlink_to("0.npy")
        before = self.files()
        for line in ["plan one -o one", "plan link -o out/../one", "plan one --trace link", "report one -o ./one",
                     "plan one -o new --trace ./new", "plan one --topology machine -o machine",
                     "plan one --device-assignment devices -o devices", "run one --trace one",
                     "run one --inputs out --outputs alias", "run one --inputs out --trace alias/0.npy",
                     "run one --outputs new --trace new/0.npy", "run two --outputs twins",
                     "run one --outputs out/new --trace alias/new/0.npy", "run one --inputs out --outputs out/new/..",
                     "calibrate timings --topology h100 -o timings", "calibrate timings --topology machine -o machine"]:
            with self.subTest(line=line):
                self.assertIn("would overwrite", self.tutti(line, status=2))
                self.assertEqual(self.files(), before)
        with open(self.folder / "one") as program:
            self.assertIn("would overwrite standard input", self.tutti("plan - -o one", status=2, stdin=program))
        with open(self.folder / "table", "w") as table:
            self.assertIn("would overwrite each other", self.tutti("plan one -o table", status=2, stdout=table))
        os.link(self.folder / "one", self.folder / "hard")
        with open(self.folder / "hard", "a") as program:
            for command in ["plan", "check", "run"]:
                self.assertIn("would overwrite each other", self.tutti(f"{command} one", status=2, stdout=program))

    def test_what_only_looks_alike_is_saved(self):
        self.tutti("plan one -o /dev/null --trace /dev/null")
        self.tutti("plan one --topology h100 -o h100")
        os.link(self.folder / "one", self.folder / "hard")
        self.tutti("plan one -o hard")
        self.assertEqual((self.folder / "one").read_text(), ONE)

    def test_two_runs_are_not_mixed(self):
        self.tutti("run two --outputs out")
        before = self.files()
        self.assertIn("out has 1.npy from another run", self.tutti("run one --outputs out", status=2))
        self.assertEqual(self.files(), before)
        self.tutti("run two --outputs out")
        self.assertEqual(self.files(), before)

    def test_links_and_modes_stay(self):
        (self.out / "0.npy").symlink_to("../elsewhere")
        (self.out / "1.npy").touch()
        (self.out / "1.npy").chmod(0o660)
        self.tutti("run two --outputs out", umask=0o022)
        self.assertTrue((self.out / "0.npy").is_symlink())
        self.assertEqual((self.folder / "elsewhere").read_bytes()[:6], b"\x93NUMPY")
        self.assertEqual((self.out / "1.npy").stat().st_mode & 0o777, 0o660)

    def test_all_or_nothing(self):
        (self.out / "0.npy").write_text("old")
        before = self.files()
        for line in ["run one --outputs out --trace missing/trace", "run one --outputs out --trace /dev/full",
                     "plan one -o out/0.npy --trace /dev/full", "plan one -o new --trace out"]:
            with self.subTest(line=line):
                self.assertIn("cannot save", self.tutti(line, status=1))
                self.assertEqual(self.files(), before)

    @contextlib.contextmanager
    def held_before_commit(self, **options):
        """A run that has written its results to temporary files, and waits for a reader of its trace."""
        os.mkfifo(self.folder / "trace")
        with subprocess.Popen([TUTTI, *"run two --outputs out --trace trace".split()], cwd=self.folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options) as run:
            try:
                while len([path for path in self.out.glob(".*") if path.stat().st_size]) < 2:
                    self.assertIsNone(run.poll())
                    time.sleep(0.01)
                yield run
            finally:
                run.kill()
                (self.folder / "trace").unlink()

    def test_signals_leave_nothing(self):
        (self.out / "0.npy").write_text("old")
        before = self.files()
        for number in [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1]:
            with self.held_before_commit(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as run:
                run.send_signal(number)
                self.assertEqual(run.wait(), -number)
            self.assertEqual(self.files(), before)

    def test_nohup_and_a_second_run(self):
        with self.held_before_commit(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as run:
            run.send_signal(signal.SIGHUP)
            self.assertIn("another run is writing to out", self.tutti("run two --outputs out", status=1))
            (self.folder / "trace").read_bytes()
            self.assertEqual(run.wait(), 0)
        self.assertEqual(sorted(os.listdir(self.out)), ["0.npy", "1.npy"])

    def test_a_failed_commit_is_undone(self):
        for name in ["0.npy", "1.npy"]:
            (self.out / name).write_text("old " + name)
        before = self.files()
        for lost in range(2):
            with self.held_before_commit() as run:
                sorted(self.out.glob(".*"))[lost].unlink()
                (self.folder / "trace").read_bytes()
                self.assertEqual(run.wait(), 1)
            self.assertEqual(self.files(), before)

    def test_seeded_inputs_are_replicated_as_declared(self):
        def origins(attributes):
            (self.folder / "m").write_text("HloModule m, replica_count=2, num_partitions=2\n"
                                           f"ENTRY e {{ ROOT p = s32[64] parameter(0){attributes} }}")
            self.tutti("run m --outputs out")
            rows = struct.unpack("256s" * 4, (self.out / "0.npy").read_bytes()[-1024:])
            return [rows.index(row) for row in rows]
        self.assertEqual(origins(""), [0, 1, 2, 3])
        self.assertEqual(origins(", sharding={devices=[2]0,1}"), [0, 1, 2, 3])
        for sharding in ["replicated", "mesh[], replicated", "mesh['x'=2], replicated", "mesh['x'=2], [{}]"]:
            self.assertEqual(origins(f", sharding={{{sharding}}}"), [0, 0, 2, 2])
        self.assertEqual(origins(", sharding={devices=[1,2]<=[2] last_tile_dim_replicate}"), [0, 0, 2, 2])
        self.assertEqual(origins(", parameter_replication={true}"), [0, 1, 0, 1])
        self.assertEqual(origins(", parameter_replication={true}, sharding={replicated}"), [0, 0, 0, 0])

    def test_narrow_types_that_differ(self):
        for element, descr, byte, complaint in [
                ("f8e5m2", "<f1", 0x3C, None), ("f8e5m2", "|V1", 0x3C, None), ("f8e5m2", "|u1", 0x3C, None),
                ("f8e4m3fn", "<V1", 0x38, None), ("s4", "<V1", 0xF8, None), ("s4", "<V1", 0x08, None),
                ("f8e5m2", "<V1", 0x38, "its other 8-bit types"), ("f8e4m3fn", "<f1", 0x3C, "float8_e5m2"),
                ("f4e2m1fn", "<V1", 0x38, "wider type"), ("s4", "<V1", 0xF7, "wider type")]:
            with self.subTest(element=element, descr=descr, byte=byte):
                (self.folder / "m").write_text(f"ENTRY e {{ ROOT p = {element}[] parameter(0) }}")
                (self.out / "0.npy").write_bytes(npy_file(descr, (1,), bytes([byte])))
                self.assertIn(complaint or "", self.tutti("run m --inputs out", status=2 if complaint else 0))


if __name__ == "__main__":
    unittest.main()
