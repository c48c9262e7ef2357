"""What the tests that start tutti under mpirun share. TUTTI names the binary."""

import json
import os
import shutil
import struct
import subprocess
import time

from support import TUTTI, ScratchTest, npy_file

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
# Two mpiruns that share this folder race to make and remove the same subfolder.
LAUNCHER_FOLDER = "OMPI_MCA_orte_tmpdir_base"
TIMEOUT_SECONDS = 200
SUM = "sum { x = s32[] parameter(0)  y = s32[] parameter(1)  z = s32[] add(x, y) }\n"
FOREVER = ["--repeat", "2000000000"]

# Each rank keeps its pid, its standard error and its status in files, and mpirun sees no failure: it would end the
# other ranks before they could show what they do by themselves.
WRAPPER = 'r=$PMIX_RANK; "$@" 2>err$r & echo $! >pid$r; wait $!; echo $? >draft$r; mv draft$r status$r'


def ring_program(devices, elements):
    """Each device adds its input to the sum of all, and sends that to the next."""
    pairs = ",".join(f"{{{device},{(device + 1) % devices}}}" for device in range(devices))
    ring = f"channel_id=0, source_target_pairs={{{pairs}}}"
    return SUM + f"""e {{
      p = s32[{elements}] parameter(0)
      total = all-reduce(p), to_apply=sum, metadata={{source_file="model.py" source_line=7}}
      mine = add(total, p)
      r = s32[{elements}] recv(), {ring}
      s = send(mine), {ring}
      d = recv-done(r)
      f = send-done(s)
      ROOT x = copy(d)
    }}"""


class JobTest(ScratchTest):
    launcher = MPIRUN

    def setUp(self):
        super().setUp()
        os.environ[LAUNCHER_FOLDER] = str(self.folder)

    def launch(self, *words, status=0):
        done = subprocess.run([*self.launcher, *map(str, words)], cwd=self.folder, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def report(self, processes, *arguments):
        report = json.loads(self.launch("-n", processes, TUTTI, *arguments, "--format", "json").stdout)
        self.assertEqual(report["processes"], processes)
        return report

    def write_input(self, descr, shape, rows):
        (self.folder / "in").mkdir(exist_ok=True)
        (self.folder / "in" / "0.npy").write_bytes(npy_file(descr, shape, rows))

    def write_ring(self, devices, elements):
        """Device d's input is d * d + 1 throughout. Gives the arguments that run it."""
        (self.folder / "ring.hlo").write_text(ring_program(devices, elements))
        rows = b"".join(struct.pack("<i", device * device + 1) * elements for device in range(devices))
        self.write_input("<i4", (devices, elements), rows)
        return ["run", "ring.hlo", "--replicas", devices, "--inputs", "in", "--outputs", "out"]

    def check_ring(self, devices, elements):
        values = [device * device + 1 for device in range(devices)]
        rows = b"".join(struct.pack("<i", sum(values) + values[device - 1]) * elements for device in range(devices))
        self.assertTrue((self.folder / "out" / "0.npy").read_bytes().endswith(rows))
        shutil.rmtree(self.folder / "out")

    def await_text(self, name, part=""):
        path, deadline = self.folder / name, time.monotonic() + TIMEOUT_SECONDS
        while not (path.exists() and part in path.read_text()):
            self.assertLess(time.monotonic(), deadline, f"{name} never got '{part}'")
            time.sleep(0.01)
        return path.read_text()

    def start_wrapped(self, processes, *arguments):
        """Returns once the run is under way, with what --verbose printed."""
        job = subprocess.Popen([*self.launcher, "-n", str(processes), "sh", "-c", WRAPPER, "wrapper", TUTTI,
                                *map(str, arguments), "--verbose"], cwd=self.folder, stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL)
        self.addCleanup(job.wait, TIMEOUT_SECONDS)
        self.addCleanup(job.terminate)
        printed = self.await_text("err0", f"of process {processes - 1}")
        time.sleep(0.5)
        return printed

    def signal_rank(self, rank, signal):
        os.kill(int(self.await_text(f"pid{rank}", "\n")), signal)

    def assert_fails(self, rank, pattern):
        self.assertEqual(self.await_text(f"status{rank}"), "1\n")
        self.assertRegex((self.folder / f"err{rank}").read_text(), pattern)
        self.assertEqual(list(self.folder.glob("out/*")), [])
