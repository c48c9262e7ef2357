"""Getting JAX onto tutti: the guide, the order of imports, and the MPI that jaxlib sees."""

import ctypes
import os
import re
import sys
import unittest
from pathlib import Path

from jobs import JaxJobTest, free_address

from tutti._library import PATH

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "guides" / "jax-on-cpus.md"
PRELUDE = """
import os, unittest
refused = lambda pattern: unittest.TestCase().assertRaisesRegex(tutti.Error, pattern)
def initialize(**options):
    tutti.jax.initialize({0!r}, 1, 0, coordinator_bind_address={0!r}, cluster_detection_method="deactivate", **options)
"""


class SetupTest(JaxJobTest):
    def run_python(self, code, **variables):
        command = [sys.executable, "-B", "-c", PRELUDE.format(free_address()) + code]
        self.finish([self.spawn("python", command, env={**os.environ, **variables})])

    def copy_of_the_library(self):
        """Stands for the user's own MPI."""
        (self.folder / "mpi.so").write_bytes(PATH.read_bytes())
        return str(self.folder / "mpi.so")

    def test_the_guide_runs_as_printed(self):
        script, commands, shown = re.findall(r"```\w+\n(.*?)```", GUIDE.read_text(), re.S)
        (self.folder / "train.py").write_text(script)
        commands = re.sub(r"127\.0\.0\.1:\d+", free_address(), commands).replace("python ", f"{sys.executable} -B ")
        job = [self.spawn(f"guide{i}", line.rstrip(" &").split()) for i, line in enumerate(commands.splitlines())]
        self.finish(job)
        self.assertEqual([each.log.read_text() for each in job], ["", shown])

    def test_jax_imported_first_is_explained(self):
        self.run_python("import jax, tutti.jax\nwith refused('jax was imported before tutti.jax'): initialize()")

    def test_another_release_of_jax_is_named(self):
        self.run_python("""import tutti.jax, jax
jax.__version__, jax.__version_info__ = "0.9.2", (0, 9, 2)
with refused("needs JAX 0.10.* this is JAX 0.9.2"): initialize()
jax.__version__, jax.__version_info__ = "0.11.0", (0, 11, 0)
with unittest.TestCase().assertWarnsRegex(UserWarning, "this is JAX 0.11.0"): initialize()""")

    def test_the_users_own_mpi_is_kept(self):
        self.run_python("import tutti.jax, jax\nwith refused('already opened the MPI in .*mpi.so'): initialize()",
                        MPITRAMPOLINE_LIB=self.copy_of_the_library())

    def test_initialize_before_jax_leaves_the_variable_and_refuses_several_devices(self):
        self.run_python("""
import tutti.jax
with refused("collective_timeout_seconds: expected more than 0"): initialize(collective_timeout_seconds=0)
with refused("one CPU device in each process, but this one has 3"): initialize()
assert os.environ["MPITRAMPOLINE_LIB"] == "/nowhere.so"
import jax
jax.config.update("jax_num_cpu_devices", 1)
os.environ["TUTTI_TRANSPORT"] = "pigeon"
with refused("pigeon"): initialize()
del os.environ["TUTTI_TRANSPORT"]
jax.distributed.shutdown()
initialize()
jax.config.update("jax_num_cpu_devices", 2)
with refused("but this one has 2"): jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")(jax.numpy.ones(2))
""", MPITRAMPOLINE_LIB="/nowhere.so", XLA_FLAGS="--xla_force_host_platform_device_count=3")

    def test_a_failure_has_its_reason(self):
        mpi, text = ctypes.CDLL(str(PATH)), ctypes.create_string_buffer(1024)
        for name, reason in (("Bcast", "tutti lacks MPI_Bcast"), ("Win_fence", "tutti lacks MPI_Win_fence"),
                             ("Allreduce", "tutti.jax.initialize() has not been called")):
            code = mpi[f"MPIABI_{name}"](*[None] * 6)
            self.assertNotEqual(code, ctypes.c_int.in_dll(mpi, "MPIABI_SUCCESS").value)
            mpi.MPIABI_Error_string(code, text, ctypes.byref(ctypes.c_int()))
            self.assertIn(reason, text.value.decode())


if __name__ == "__main__":
    unittest.main()
