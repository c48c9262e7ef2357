"""cmake --install gives all that a user needs, and it works after the prefix has been moved."""

import os
import re
import shlex
import shutil
import unittest

from outside import BUILD, CC, CMAKE, HERE, SONAME, VERSION, OutsideTest, build, loaded, run
from support import ROOT, need


class PrefixTest(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run(CMAKE, "--install", BUILD, "--prefix", "/first", DESTDIR=cls.folder)
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.libraries = next(cls.prefix.rglob("libtutti_planner.so")).parent
        cls.package = f"-Dtutti_DIR={cls.libraries}/cmake/tutti"

    def test_files(self):
        for name in "planner", "runtime":
            library = self.libraries / f"libtutti_{name}.so"
            self.assertEqual(os.readlink(library), f"{library.name}.{SONAME}")
            self.assertEqual(library.resolve().name, f"{library.name}.{VERSION}")
            self.assertIn(f"soname: [{library.name}.{SONAME}]", run("readelf", "-d", library))
        for source, installed in ("include/tutti", "include/tutti"), ("docs/schemas", "share/tutti/schemas"):
            self.assertEqual(sorted(os.listdir(self.prefix / installed)), sorted(os.listdir(ROOT / source)))

    def test_links_of_the_manual(self):
        for page in (self.prefix / "share/doc/tutti").rglob("*.md"):
            for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_nothing_leads_back(self):
        for path in [*self.libraries.rglob("*.cmake"), *self.libraries.rglob("*.pc")]:
            for origin in ROOT, BUILD, "/first":
                self.assertNotIn(f"{origin}/", path.read_text(), path)
        for path in [self.prefix / "bin" / "tutti", *self.libraries.glob("*.so")]:
            self.assertNotRegex(run("readelf", "-d", path), "RPATH|RUNPATH")

    def test_command(self):
        self.check_command(self.prefix)

    def test_examples(self):
        source, folder = self.prefix / "share/doc/tutti/examples", self.folder / "examples"
        build(source, folder, f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror")
        examples = sorted(path.stem for path in (ROOT / "examples").glob("*.c"))
        self.assertIn("embed", examples)
        guide = (ROOT / "docs/guides/embed.md").read_text()
        shown = dict(re.findall(r"^\$ build-examples/(\w+)\n(.*?)```", guide, re.MULTILINE | re.DOTALL))
        self.assertEqual(sorted(shown), ["embed", "tiny_compiler"])
        for name in examples:
            with self.subTest(name):
                printed = run(folder / name, cwd=folder)
                for part in shown.get(name, "").split("...\n"):
                    self.assertIn(part, printed)
                self.assertIn(str(self.prefix), loaded(folder / name)["libtutti_planner"])

    def test_find_package(self):
        self.check_consumer(self.libraries, self.package)

    def find(self, request, *options):
        folder = self.folder / "finder"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.21)\nproject(finder NONE)\n"
                                               f"find_package(tutti {request} REQUIRED)\n")
        run(CMAKE, "-S", folder, "-B", folder / "build", self.package, *options)

    def test_only_static_libraries_need_development_files(self):
        bare = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("PkgConfig", "ZLIB", "Threads")]
        self.find(VERSION, *bare)
        with self.assertRaisesRegex(AssertionError, r"static\s+is\s+missing"):
            self.find("COMPONENTS static", *bare)

    def test_another_major_version_is_refused(self):
        with self.assertRaisesRegex(AssertionError, r"compatible\s+with\s+requested\s+version"):
            self.find(f"{int(SONAME) + 1}.0")

    def link(self, name, library, static):
        def ask(*options):
            return shlex.split(run("pkg-config", *options, f"tutti-{library}",
                                   PKG_CONFIG_LIBDIR=self.libraries / "pkgconfig"))
        self.assertEqual(ask("--modversion"), [VERSION])
        flags = ask("--cflags", "--libs") + [f"-Wl,-rpath,{self.libraries}"]
        if static:
            flags = [re.sub(r"^-l(tutti_\w+)", r"-l:lib\1.a", flag) for flag in ask("--static", "--cflags", "--libs")]
        run(CC, HERE / "consumer" / f"{name}.c", "-o", self.folder / name, *flags)
        return self.folder / name

    def test_pkg_config(self):
        for static in False, True:
            self.check_pair(self.link("plan_only", "planner", static), self.link("run_only", "runtime", static),
                            None if static else self.libraries)

    def test_each_header_compiles_alone(self):
        headers = sorted((self.prefix / "include").rglob("*.h"))
        for compiler, standard, suffix in (CC, "c11", "c"), ("c++", "c++17", "cc"):
            sources = [self.folder / f"{header.stem}.{suffix}" for header in headers]
            for header, source in zip(headers, sources):
                source.write_text(f"#include <tutti/{header.name}>\n" * 2 + "int main(void) { return 0; }\n")
            run(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Wundef", "-Werror", "-fsyntax-only",
                f"-I{self.prefix}/include", *sources)

    def test_every_function_links_from_cpp(self):
        symbols = run("nm", "-DP", "--defined-only", *self.libraries.glob("*.so"))
        names = sorted(set(re.findall(r"^(tutti_\w+) T", symbols, re.MULTILINE)))
        includes = "".join(f"#include <tutti/{name}>\n" for name in os.listdir(self.prefix / "include" / "tutti"))
        source = includes + "".join(f"auto *to_{name} = &{name};\n" for name in names) + "int main() {}\n"
        run("c++", "-std=c++17", f"-I{self.prefix}/include", "-xc++", "-", "-o", self.folder / "all",
            f"-L{self.libraries}", "-ltutti_planner", "-ltutti_runtime", stdin=source)

    def test_version_macros_agree(self):
        source = "#include <tutti/version.h>\nTUTTI_VERSION_MAJOR TUTTI_VERSION_MINOR TUTTI_VERSION_PATCH\n"
        self.assertEqual(run(CC, f"-I{self.prefix}/include", "-E", "-P", "-", stdin=source).split(), VERSION.split("."))

    def test_man_page_has_all_of_the_help(self):
        page, tutti = self.prefix / "share/man/man1/tutti.1", self.prefix / "bin" / "tutti"
        self.assertEqual(run("sh", "-c", 'groff -man -Tutf8 -ww -z "$0" 2>&1', page), "")
        shown = " ".join(run("groff", "-man", "-Tascii", "-rLL=1000n", "-P-cbou", page).split())
        overview = run(tutti, "--help")
        commands = re.findall(r"^  (?!tutti)(\w+)", overview, re.MULTILINE)
        self.assertIn("plan", commands)
        for text in [overview.partition("\n")[2], *(run(tutti, command, "--help") for command in commands)]:
            for line in text.replace("Usage:", "").replace("Options:", "").splitlines():
                self.assertTrue(" ".join(line.split()) in shown, line)


if __name__ == "__main__":
    need("c++", "groff", "pkg-config")
    unittest.main()
