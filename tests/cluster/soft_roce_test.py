"""The verbs transport on the real libibverbs and the kernel's Soft-RoCE, in an emulated guest."""

import os
import platform
import subprocess
import sys
import unittest
from pathlib import Path

from launching import TIMEOUT_SECONDS, JobTest
from support import ROOT, TUTTI, need, skip

VERBS = ["--transport", "verbs"]
SECOND_ADAPTER = """
ip link add dummy1 mtu 4200 up type dummy
ip address add 10.98.0.1/24 dev dummy1
rdma link add rxe1 type rxe netdev dummy1
"""


class SoftRoceTest(JobTest):
    def run_program(self, name, *arguments):
        done = subprocess.run([Path(os.environ["TUTTI_TESTS"], name), *map(str, arguments)], capture_output=True,
                              text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"\nok 1 ")

    def test_ring_and_send_of_more_than_8_mib(self):
        elements = (9 << 20) // 4
        report = self.report(2, *self.write_ring(2, elements), *VERBS, "--algorithm", "ring", "--transport-option",
                             f"slot_bytes={10 << 20}")
        self.assertEqual(report["transports"], ["verbs"])
        self.check_ring(2, elements)

    def test_tree_and_all_to_all(self):
        for op, algorithm in ("all-reduce", "tree"), ("all-to-all", "direct"):
            report = self.report(3, "bench", op, *VERBS, "--algorithm", algorithm, "--min-bytes", "1K",
                                 "--max-bytes", "1M", "--factor", 1024, "--batch-ms", 0.001)
            self.assertEqual(report["transports"], ["verbs"])
            self.assertEqual([(row["algorithm"], row["wrong"]) for row in report["rows"]], [(algorithm, 0)] * 2)

    def test_conformance(self):
        job = ["--processes", 3, *VERBS, "--transport-options", "slot_bytes=1024 largest_write=256"]
        self.run_program("conformance_test", "host", "--seeds", 25, "--most-ranks", 6, *job, "-s", "/host/control")
        self.run_program("conformance_test", "simt", "--seeds", 3, "--most-ranks", 4, "--options", "gpus=16", *job,
                         "-p", "/simt/random-programs")

    def test_communicator(self):
        self.run_program("comm_calls_test", "verbs", "-s", "/verbs/every-algorithm",
                         "-s", "/verbs/sizes-take-no-memory")

    def test_random_calls_of_a_communicator(self):
        self.run_program("conformance_test", "host", "--communicator", "--seeds", 2, "--most-ranks", 3, "--large-bytes",
                         100000, "--processes", 2, *VERBS, "--transport-options", "slot_bytes=4096")

    def test_killed_peers(self):
        self.run_program("fault_test", *VERBS, "-p", "/survivors-go-on")

    def test_adapters(self):
        self.run_program("verbs_test", "-p", "/adapter")


if __name__ == "__main__":
    if os.environ.get("TUTTI_IS_GUEST"):
        subprocess.run(["sh", "-ec", SECOND_ADAPTER], check=True)
        unittest.main()
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if platform.machine() != "x86_64" or not Path("/etc/debian_version").exists():
        skip("the guest needs Debian on x86-64")
    need("mpirun", "qemu-system-x86_64", "rdma", "cpio", "depmod")
    os.execve(ROOT / "scripts" / "with-soft-roce", ["with-soft-roce", sys.executable, "-B", *sys.argv],
              os.environ | {"TUTTI_IS_GUEST": "1", "TUTTI": TUTTI, "SOFT_ROCE_TIMEOUT": "550"})
