"""A project that fetches tutti from a git URL can plan and run with it, and keeps its own settings."""

import re
import unittest

from outside import CMAKE, OutsideTest, run
from support import need

# tutti's own entries, and those of CMake's modules.
EXPECTED_IN_CACHE = re.compile(r"(?i).*tutti.*|_?(CMAKE|FETCHCONTENT|FIND_PACKAGE|GIT|PKG_CONFIG|ZLIB|consumer)_.*"
                               r"|\w+_result")


class FetchContentTest(OutsideTest):
    def test_fetch_content(self):
        fetched = self.folder / "built" / "_deps" / "tutti-build"
        folder = self.check_consumer(fetched / "lib", f"-DREPOSITORY={self.make_repository()}",
                                     "-DTUTTI_AMD_TARGETS=", "-DTUTTI_NVIDIA_TARGETS=")
        self.assertEqual(len(list(fetched.rglob("plan_read.c.o"))), 1)
        self.assertFalse((fetched / "tests").exists())
        self.assertFalse((folder / "compile_commands.json").exists())
        self.assertFalse((folder / "CPackConfig.cmake").exists())

        cache = dict(re.findall(r"^([\w-]+):\w+=(.*)", (folder / "CMakeCache.txt").read_text(), re.MULTILINE))
        self.assertEqual([name for name in cache if not EXPECTED_IN_CACHE.fullmatch(name)], ["REPOSITORY"])
        self.assertEqual(cache["CMAKE_BUILD_TYPE"], "")
        self.assertNotIn("CMAKE_INSTALL_LIBDIR", cache)
        run(CMAKE, "--install", folder, "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())


if __name__ == "__main__":
    need("git")
    unittest.main()
