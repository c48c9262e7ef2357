"""The API still has all that its baseline has, and the check of that tells additions from breaks."""

import sys
import unittest

from outside import BUILD, CC, ROOT, OutsideTest, run

SCRIPT = ROOT / "scripts" / "api_baseline.py"
HEADER = """#include <stdint.h>
#define TUTTI_DEFAULT "a"
typedef enum tutti_mode { TUTTI_FAST, TUTTI_SAFE } tutti_mode;
typedef void tutti_callback(void *context);
typedef struct tutti_options { int count; const char *name; double least, most; uint64_t reserved[4]; } tutti_options;
typedef struct { int kind; union { int whole; float real; }; } tutti_value;
int tutti_open(const tutti_options *options, tutti_mode mode);
void tutti_close(int handle);
"""
ADDITIONS = [
    ("void tutti_close", "void tutti_flush(void); void tutti_close"),
    ("void tutti_close", "static inline int tutti_one(void) { return 1; } void tutti_close"),
    ("TUTTI_SAFE", "TUTTI_SAFE, TUTTI_SLOW"),
    ("uint64_t reserved[4]", "int more; uint64_t reserved[3]"),
    ("uint64_t reserved[4]", "double corners[4]"),
    ("typedef void", "typedef struct tutti_new { int x; } tutti_new; typedef void"),
    ("int handle", "int renamed"),
]
BREAKS = [
    ("void tutti_close(int handle);", "", "demo tutti_close: was void (int), is gone"),
    ("int handle", "int64_t handle", "demo tutti_close: was void (int), is void (int64_t)"),
    ("const tutti_options *", "tutti_options *", "demo tutti_open: was int (const tutti_options *, tutti_mode)"),
    ("TUTTI_FAST,", "TUTTI_FAST, TUTTI_SLOW,", "constant TUTTI_SAFE: was 1, is 2"),
    ("void *context", "void *context, int", "typedef tutti_callback: was void (void *), is void (void *, int)"),
    ("least, most", "most, least", "field tutti_options.least: was double at 16, is double at 24"),
    ("int count", "unsigned count", "field tutti_options.count: was int at 0, is unsigned int at 0"),
    ("uint64_t reserved", "int more; uint64_t reserved", "struct tutti_options: was 64 bytes, is 72 bytes"),
    ("int count;", "int count, in_padding;", "field tutti_options.in_padding: is new, and not carved"),
    ("float real", "int real", "field tutti_value.real: was float at 4, is int at 4"),
    ('"a"', '"b"', 'macro TUTTI_DEFAULT: was "a", is "b"'),
]


class BaselineTest(OutsideTest):
    def check(self, header, *options, functions=None, soname=0):
        """Makes a library for the header, and runs the script on the two."""
        functions = functions or [name for name in ("tutti_open", "tutti_close", "tutti_flush") if name in header]
        for folder in "include/tutti", "lib":
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        (self.folder / "include/tutti/demo.h").write_text(header)
        run(CC, "-shared", f"-Wl,-soname,libtutti_demo.so.{soname}", "-xc", "-", "-o", "lib/libtutti_demo.so",
            cwd=self.folder, stdin="".join(f"void {name}(void) {{}}\n" for name in functions))
        return run(sys.executable, "-B", SCRIPT, ".", "--include=include", "--baseline=baseline.txt", *options,
                   cwd=self.folder)

    def refuses(self, message, header, *options, **library):
        with self.assertRaises(AssertionError) as failure:
            self.check(header, *options, **library)
        self.assertIn(message, str(failure.exception))

    def setUp(self):
        self.check(HEADER, "--write")

    def test_this_tree(self):
        print(run(sys.executable, "-B", SCRIPT, BUILD), end="")

    def test_additions_pass(self):
        for old, new in ADDITIONS:
            with self.subTest(new):
                self.assertIn(old, HEADER)
                self.check(HEADER.replace(old, new))

    def test_breaks_fail(self):
        for old, new, message in BREAKS:
            with self.subTest(new):
                self.refuses(message, HEADER.replace(old, new))
        self.refuses("soname demo: was libtutti_demo.so.0", HEADER, soname=1)

    def test_exports_are_what_the_headers_declare(self):
        self.refuses("tutti_close: declared, but no library exports it", HEADER, functions=["tutti_open"])
        self.refuses("tutti_inner: exported, but no public header declares it", HEADER, "--write",
                     functions=["tutti_open", "tutti_close", "tutti_inner"])

    def test_writing_accepts_a_break(self):
        changed = HEADER.replace("int handle", "long handle")
        self.check(changed, "--write")
        self.assertEqual(self.check(changed), "")


if __name__ == "__main__":
    unittest.main()
