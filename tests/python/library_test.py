"""The package's hold on the C library."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import unittest

import tutti
from support import ROOT, TUTTI
from tutti import _library, _structs
from tutti.jax._release import REQUIREMENT


class Library(unittest.TestCase):
    def test_the_version_is_the_commands(self):
        self.assertIn(tutti.__version__, subprocess.check_output([TUTTI, "--version"], text=True).split())

    def test_the_jax_extra_installs_the_release_that_the_package_needs(self):
        self.assertIn(f'"jax[cuda12]=={REQUIREMENT}"', (ROOT / "pyproject.toml").read_text())

    def test_a_folder_that_is_no_profile_is_explained(self):
        with self.assertRaisesRegex(tutti.InvalidError, "python: expected a file or a profile's folder"):
            tutti.plan(ROOT / "tests/python", "h100")

    def test_importing_brings_in_no_framework(self):
        code = "import sys, tutti, tutti.jax; print(sorted({'jax', 'torch', 'numpy'} & set(sys.modules)))"
        self.assertEqual(subprocess.check_output([sys.executable, "-B", "-c", code], text=True), "[]\n")

    def test_the_structs_are_laid_out_as_in_the_headers(self):
        structs = [each for each in vars(_structs).values() if ctypes.Structure in getattr(each, "__bases__", ())]
        claims = [f"sizeof({each.__name__}) == {ctypes.sizeof(each)}" for each in structs]
        for each in structs:
            for name in {field[0] for field in each._fields_} - {"reserved"}:
                field = getattr(each, name)
                claims += [f"offsetof({each.__name__}, {name}) == {field.offset}",
                           f"sizeof(({each.__name__} *)0)->{name} == {field.size}"]
        self.assertIn("offsetof(tutti_trip_count, trips) == 8", claims)
        source = '#include "tutti/tutti.h"\n' + "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
        include = ROOT / "include"
        subprocess.run([os.environ.get("CC", "cc"), "-fsyntax-only", f"-I{include}", "-xc", "-"], input=source,
                       text=True, check=True)

    def test_an_error_has_the_librarys_message(self):
        with self.assertRaisesRegex(tutti.InvalidError, "rung.*did you mean.*ring"):
            _library.Names("algorithm").value("rung")

    def test_ctrl_c_aborts_a_blocking_call(self):
        aborted = threading.Event()

        def block():
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            aborted.wait(60)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            _library.interruptible(block, aborted.set)
        self.assertTrue(aborted.is_set())


if __name__ == "__main__":
    unittest.main()
