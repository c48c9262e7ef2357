"""The guide's script under real launchers, on one host and on two made of network namespaces."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from namespaces import AGENT, MPIRUN_OPTIONS, enter_two_hosts
from support import ScratchTest, need

GUIDE = (Path(__file__).parents[2] / "docs" / "guides" / "pytorch.md").read_text()
SCRIPT = re.search(r"```python\n(.*?)```", GUIDE, re.S)[1]
COMMANDS = re.findall(r"^\$ (.*)\n(.*\n)", GUIDE, re.M)
TIMEOUT_SECONDS = 400

WITH_GLOO = """
import sys, torch.distributed as dist
dist.init_process_group("cpu:gloo", store=dist.HashStore(), rank=0, world_size=1)
print(dist.Backend.TUTTI, [name for name in sys.modules if "tutti" in name], dist.group.WORLD.name())
"""

# It starts a second group, and exits with that alive and with work pending.
AGAIN = """
import ctypes, socket, tutti
dist.init_process_group("tutti")
transport = tutti._library.function("tutti_comm_transport", ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int)
transports = [transport(dist.group.WORLD._queue.comm, rank) for rank in range(dist.get_world_size())]
dist.all_gather_object(hosts := [None] * dist.get_world_size(), socket.gethostname())
if dist.get_rank() == 0:
    print(*hosts, *transports)
dist.all_reduce(torch.ones(1 << 20), async_op=True).get_future().then(lambda done: done.value()[0].sum())
"""


class Launch(ScratchTest):
    def start(self, command, **variables):
        environment = os.environ | variables | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1",
            "PET_LOCAL_ADDR": "127.0.0.1", "OMPI_MCA_orte_tmpdir_base": str(self.folder), "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.terminate)
        return process

    def output_of(self, process):
        printed, _ = process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(process.returncode, 0)
        return printed

    def test_importing_torch_loads_only_the_entry_point_and_leaves_gloo_alone(self):
        printed = self.output_of(self.start(["python", "-c", WITH_GLOO], GLOO_SOCKET_IFNAME="lo"))
        self.assertEqual(printed.splitlines()[-1], "tutti ['_tutti_torch'] gloo")

    def test_the_guide(self):
        (self.folder / "train.py").write_text(SCRIPT)
        self.assertEqual([command.split()[0] for command, _ in COMMANDS], ["torchrun", "mpirun"])
        for command, shown in COMMANDS:
            self.assertEqual(self.output_of(self.start(command.split())), shown)

    def test_torchrun_on_two_hosts(self):
        (self.folder / "train.py").write_text(SCRIPT + AGAIN)
        agents = [self.start([AGENT, host, "torchrun", "--nnodes=2", f"--node-rank={node}", "--master-addr=10.1.0.1",
                              f"--nproc-per-node={2 - node}", "train.py"], TUTTI_INTERFACE="cable")
                  for node, host in enumerate("ab")]
        self.assertEqual(list(map(self.output_of, agents)),
                         ["tutti 3 tensor([[1., 2., 3.]])\na a b None b'shm' b'tcp'\n", ""])

    def test_mpirun_on_two_hosts(self):
        (self.folder / "train.py").write_text(SCRIPT + AGAIN)
        job = self.start(["mpirun", *MPIRUN_OPTIONS, "--host", "a,b", "--bind-to", "none", "-x", "MASTER_ADDR=10.1.0.1",
                          sys.executable, "train.py"])
        self.assertEqual(self.output_of(job), "tutti 2 tensor([[1., 2., 3.]])\na b None b'tcp'\n")


if __name__ == "__main__":
    need("mpirun")
    enter_two_hosts()
    unittest.main()
