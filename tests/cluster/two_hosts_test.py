"""Two hosts made of network namespaces, each with two processes.

The launcher talks over a bridge, and tutti over a cable of its own, which can then be cut.
"""

import os
import subprocess
import unittest

from launching import FOREVER, MPIRUN, JobTest
from namespaces import MPIRUN_OPTIONS, enter_two_hosts
from support import TUTTI, need


def set_cable(state):
    subprocess.run(["ip", "-n", "b", "link", "set", "cable", state], check=True)


class TwoHostsTest(JobTest):
    launcher = [*MPIRUN, *MPIRUN_OPTIONS, "--host", "a:2,b:2"]

    def test_shm_inside_and_tcp_between(self):
        for algorithm in "ring", "tree", "one-shot", "two-shot", "hierarchical", "halving-doubling":
            report = self.report(4, *self.write_ring(8, 300000), "--algorithm", algorithm)
            self.assertEqual(report["transports"], ["shm", "tcp"])
            self.check_ring(8, 300000)
        done = self.launch("-n", 4, TUTTI, *self.write_ring(4, 1), "--algorithm", "one-shot", "--verbose")
        self.assertIn("device 1, of process 1; shm to 0; tcp to 2, 3\ndevice 2, of process 2; shm to 3; tcp to 0, 1\n",
                      done.stderr)

    def test_gpus_on_two_hosts(self):
        self.assertEqual(self.report(4, *self.write_ring(4, 500), "--backend", "simt")["transports"], ["shm", "tcp"])
        self.check_ring(4, 500)

    @unittest.skipUnless(os.path.exists(f"{os.environ['TUTTI_TESTS']}/verbs"), "the build has no verbs")
    def test_adapters_that_lead_nowhere_leave_tcp(self):
        """The double's networks do not leave a process."""
        double = ["-x", f"LD_LIBRARY_PATH={os.environ['TUTTI_TESTS']}/verbs",
                  "-x", "VERBS_DOUBLE=mlx5_0:ib:x efa_0:efa:x"]
        done = self.launch(*double, "-n", 4, TUTTI, *self.write_ring(4, 1), "--transport-option", "probe_ms=20")
        self.assertRegex(done.stderr, "using TCP, because no RDMA adapter reaches .*efa_0 is neither InfiniBand")
        self.check_ring(4, 1)

    def test_shm_cannot_span_them(self):
        done = self.launch("-n", 4, TUTTI, *self.write_ring(4, 1), "--transport", "shm", status=2)
        self.assertIn("the transport shm needs one host", done.stderr)

    def test_a_slow_link_is_no_timeout(self):
        """Each message of the all-reduce and of the send, and each row of the output, outlasts the timeout."""
        for host in "a", "b":
            shaper = ["tc", "-n", host, "qdisc"]
            subprocess.run([*shaper, "add", "dev", "cable", "root", "tbf", "rate", "2mbit", "burst", "16kb", "latency",
                            "50ms"], check=True)
            self.addCleanup(subprocess.run, [*shaper, "del", "dev", "cable", "root"], check=True)
        self.launch("--map-by", "node", "-n", 2, TUTTI, *self.write_ring(2, 200000), "--timeout", 2, "--interface",
                    "cable", "--algorithm", "one-shot", "--transport-option", "slot_bytes=1048576")
        self.check_ring(2, 200000)

    def test_a_cut_link(self):
        printed = self.start_wrapped(4, *self.write_ring(4, 100000), *FOREVER, "--timeout", 3, "--interface", "cab*")
        self.assertIn("shm to 0; tcp to 2", printed)
        set_cable("down")
        self.addCleanup(set_cable, "up")
        for rank, others, address in (0, "23", 2), (1, "23", 2), (2, "01", 1), (3, "01", 1):
            self.assert_fails(rank, rf"process [{others}] .* has been silent .* 10\.2\.0\.{address}:\d+ is cut off")


if __name__ == "__main__":
    need("mpirun")
    enter_two_hosts()
    unittest.main()
