"""CPack makes a .deb that names what it needs, and whose files work. It is unpacked, and not installed."""

import os
import re
import unittest

from outside import BUILD, SONAME, VERSION, OutsideTest, run
from support import need


class DebTest(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # With Makefiles, CPack would first run make, which may relink programs that other tests are running.
        run(os.environ.get("CPACK", "cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder / "made",
            "-D", "CPACK_CMAKE_GENERATOR=Ninja", cwd=cls.folder)
        [cls.deb] = (cls.folder / "made").glob("*.deb")
        run("dpkg-deb", "--raw-extract", cls.deb, cls.folder / "root")
        cls.prefix, cls.control = cls.folder / "root" / "usr", cls.folder / "root" / "DEBIAN"

    def field(self, name):
        return run("dpkg-deb", "--field", self.deb, name).strip()

    def test_name(self):
        self.assertEqual((self.field("Package"), self.field("Version")), ("tutti", VERSION))
        self.assertEqual(self.deb.name, f"tutti_{VERSION}_{run('dpkg', '--print-architecture').strip()}.deb")

    def test_depends_on_the_four_libraries_alone(self):
        names = sorted(re.sub(r"(t64)? \(.*", "", each) for each in self.field("Depends").split(", "))
        self.assertEqual(names, ["libc6", "libglib2.0-0", "libjansson4", "libprotobuf-c1", "zlib1g"])

    def test_this_machine_meets_the_depends(self):
        for name, least in re.findall(r"(\S+) \(>= (\S+)\)", self.field("Depends")):
            run("dpkg", "--compare-versions", run("dpkg-query", "-Wf", "${Version}\n", name).split()[0], "ge", least)

    def test_files_are_roots_and_under_usr(self):
        for line in run("dpkg-deb", "--contents", self.deb).splitlines():
            self.assertRegex(line, r"^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root .* \./usr/")
        run("md5sum", "--check", "--quiet", self.control / "md5sums", cwd=self.prefix.parent)
        self.assertTrue((self.prefix / "share/man/man1/tutti.1").is_file())

    def test_the_loader_learns_of_the_libraries(self):
        self.assertIn("ldconfig", (self.control / "postinst").read_text())
        self.assertIn(f"libtutti_planner {SONAME} tutti (>= {VERSION})", (self.control / "shlibs").read_text())

    def test_command(self):
        self.check_command(self.prefix)

    def test_libraries(self):
        self.check_consumer(next(self.prefix.rglob("libtutti_planner.so")).parent, f"-DCMAKE_PREFIX_PATH={self.prefix}")


if __name__ == "__main__":
    need("dpkg-deb", "dpkg-shlibdeps", "file")
    unittest.main()
