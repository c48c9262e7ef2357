"""pip builds a wheel from a git URL, and another Python installs and uses it. BUILDER names a Python with pip."""

import os
import re
import subprocess
import sys
import unittest
import zipfile
from pathlib import Path

from outside import CMAKE, VERSION, OutsideTest, loaded, run
from support import ROOT, need

PIP = [os.environ["BUILDER"], "-m", "pip", "--isolated", "--no-cache-dir", "--disable-pip-version-check"]
QUICK = ["cmake.build-type=None", "cmake.define.TUTTI_AMD_TARGETS=", "cmake.define.TUTTI_NVIDIA_TARGETS="]
USE = "import sys, tutti, tutti.jax; print(tutti.__version__, tutti.plan(sys.argv[1], 'h100'), sep='\\n')"
USE_WITH_JAX = "import tutti.jax, jax; tutti.jax._trampoline.import_jax()"  # It fails unless jaxlib has opened tutti.
ENTRY_POINT = ("from importlib.metadata import entry_points\n"
               "for each in entry_points(group='torch.backends'): print(each.name, each.load().__name__)")


class WheelTest(OutsideTest):
    def test_a_wheel_brings_the_package_and_the_command_and_needs_only_glibc(self):
        run(*PIP, "wheel", "--no-index", "--no-build-isolation", f"--wheel-dir={self.folder}",
            *(f"--config-settings={each}" for each in QUICK), f"git+{self.make_repository()}", cwd=self.folder)
        wheel, = self.folder.glob(f"tutti-{VERSION}-py3-none-linux_*.whl")
        self.assertIn("tutti/py.typed", zipfile.ZipFile(wheel).namelist())
        home = self.folder / "environment"
        run(sys.executable, "-m", "venv", "--without-pip", home)
        run(*PIP, f"--python={home}/bin/python", "install", "--no-index", wheel, PYTHONPATH="")

        self.check_main_job(home / "bin" / "tutti")
        example = ROOT / "examples" / "grad_sync.json"
        table = run(home / "bin" / "tutti", "plan", example, "--topology", "h100")
        self.assertIn("all-reduce", table)
        self.assertEqual(run(home / "bin" / "python", "-I", "-c", USE, example), f"{VERSION}\n{table}")
        site, = home.glob("lib/*/site-packages")
        run(PIP[0], "-c", USE_WITH_JAX, PYTHONPATH=str(site), JAX_PLATFORMS="cpu")
        self.assertEqual(run(home / "bin" / "python", "-I", "-c", ENTRY_POINT), "tutti register\n")
        for binary in home / "bin" / "tutti", *home.glob("lib/*/site-packages/tutti/**/*.so*"):
            outside = [name for name, path in loaded(binary).items() if not Path(path).is_relative_to(home)]
            self.assertEqual([name for name in outside if not re.fullmatch("lib(c|m|dl|rt|pthread)", name)], [], binary)

    def test_missing_system_packages_are_named(self):
        done = subprocess.run([CMAKE, "-S", ROOT, "-B", self.folder / "bare"], capture_output=True, text=True,
                              env={**os.environ, "PKG_CONFIG_LIBDIR": str(self.folder), "PKG_CONFIG_PATH": ""})
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "apt-get install .*libglib2.0-dev libjansson-dev")


if __name__ == "__main__":
    need("git")
    unittest.main()
