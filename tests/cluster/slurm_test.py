"""Jobs under srun, on a real Slurm of two nodes. TUTTI_SLURM names the folder in which its packages are unpacked.

Its daemons run in namespaces of this test's own, where they reach no other machine, and they end with it.
"""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from launching import FOREVER, TIMEOUT_SECONDS, JobTest
from support import TUTTI, need, skip

SLURM = Path(os.environ["TUTTI_SLURM"])
# Slurm resolves no name unless an interface other than loopback has an address.
NETWORK_SETUP = """
mount -t tmpfs run /run
ip link set lo up
ip link add near up type veth peer far
ip link set far up
ip address add 10.9.0.1/24 dev near
"""
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
PluginDir={plugins}
PlugStackConfig={state}/none.conf
StateSaveLocation={state}
SlurmdSpoolDir={state}/%n
TmpFS={state}/%n
SlurmctldPidFile={state}/controller.pid
SlurmdPidFile={state}/%n.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
ReturnToService=2
NodeName=a NodeAddr=127.0.0.1 Port=17001 CPUs=8
NodeName=b NodeAddr=127.0.0.1 Port=17002 CPUs=8
PartitionName=all Nodes=a,b Default=YES State=UP
"""


def start_slurm(state):
    plugins = next(SLURM.glob("usr/lib/*/slurm-wlm"))
    libraries = f"{plugins}:{plugins.parent}"
    (state / "slurm.conf").write_text(CONFIGURATION.format(plugins=plugins, state=state))
    os.environ.update(SLURM_CONF=f"{state}/slurm.conf", LD_LIBRARY_PATH=libraries,
                      PATH=f"{SLURM}/usr/bin:{SLURM}/usr/sbin:{os.environ['PATH']}")
    step_daemon = state / "slurmstepd"
    step_daemon.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{SLURM}/usr/sbin/slurmstepd-wlm" "$@"\n')
    step_daemon.chmod(0o755)
    commands = [["slurmctld-wlm", "-D", "-c"]]
    for node in "ab":
        (state / node).mkdir()
        script = f"hostname {node}; exec slurmd-wlm -D -N {node} -d {step_daemon}"
        commands.append(["unshare", "--uts", "sh", "-c", script])
    with open(state / "log", "w") as log:
        daemons = [subprocess.Popen(command, stdout=log, stderr=log) for command in commands]
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while subprocess.run(["sinfo", "-h", "-t", "idle", "-o", "%t %D"], capture_output=True).stdout != b"idle 2\n":
        if time.monotonic() > deadline or any(daemon.poll() is not None for daemon in daemons):
            sys.exit("Slurm does not start:\n" + (state / "log").read_text())
        time.sleep(0.1)


class SlurmTest(JobTest):
    launcher = ["srun", "--mpi=pmix", "--nodes=2"]

    def test_shm_within_a_node_and_tcp_between(self):
        report = self.report(4, *self.write_ring(8, 30000), "--algorithm", "ring")
        self.assertIn("tcp", report["transports"])
        self.check_ring(8, 30000)
        done = self.launch("--ntasks-per-node=2", TUTTI, *self.write_ring(4, 1), "--algorithm", "one-shot", "--verbose")
        self.assertIn("device 1, of process 1; shm to 0; tcp to 2, 3\n", done.stderr)
        self.check_ring(4, 1)

    def test_cyclic_tasks_get_a_gpu_each(self):
        done = self.launch("--ntasks-per-node=2", "--distribution=cyclic", TUTTI, *self.write_ring(4, 50), "--backend",
                           "simt", "--backend-option", "gpus=2", "--algorithm", "one-shot", "--verbose")
        self.assertIn("device 0, of process 0; shm to 2; tcp to 1, 3\n", done.stderr)
        self.check_ring(4, 50)

    def test_srun_without_pmix_is_refused(self):
        done = self.launch("--mpi=none", "-n", 2, TUTTI, *self.write_ring(2, 1), status=1)
        self.assertIn("srun --mpi=pmix", done.stderr)

    def test_the_others_name_a_task_that_dies(self):
        self.start_wrapped(2, *self.write_ring(2, 1000), *FOREVER)
        self.signal_rank(1, 9)
        self.assert_fails(0, r"process 1 \(pid \d+ on b\) has died")


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if os.environ.get("TUTTI_HAS_NAMESPACE"):
        subprocess.run(["sh", "-ec", NETWORK_SETUP], check=True)
        start_slurm(Path(tempfile.mkdtemp(dir="/run")))
        unittest.main()
    need("ip", "unshare", "hostname")
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    if os.geteuid() or subprocess.run([*unshare, "ip", "link", "add", "type", "veth"]).returncode:
        skip("Slurm's daemons and their namespaces need root")
    os.execvpe("unshare", [*unshare, sys.executable, "-B", *sys.argv], os.environ | {"TUTTI_HAS_NAMESPACE": "1"})
