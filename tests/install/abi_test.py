"""The API still has all that is recorded of it, and the check of that tells new names from changes."""

import unittest

from outside import BUILD, CC, OutsideTest, run
from support import ROOT, need

SCRIPT = ROOT / "scripts" / "check-abi"
HEADER = """#include <stdint.h>
#define TUTTI_API __attribute__((visibility("default")))
#define TUTTI_DEFAULT "a"
enum { TUTTI_MOST = 4 };
typedef enum tutti_mode { TUTTI_FAST, TUTTI_SAFE } tutti_mode;
typedef void tutti_callback(void *context);
typedef struct tutti_options { int count; const char *name; double least, most; uint64_t reserved[4]; } tutti_options;
typedef struct { int kind; union { int whole; float real; }; } tutti_value;
TUTTI_API int tutti_open(const tutti_options *options, tutti_mode mode, tutti_callback *call, tutti_value value);
TUTTI_API void tutti_close(int handle);
"""
ADDITIONS = [
    ("handle);", "handle); TUTTI_API void tutti_flush(void);"),
    ("handle);", "handle); static inline int tutti_one(void) { return 1; }"),
    ("typedef void", "typedef struct tutti_new { int x; } tutti_new; typedef void"),
    ("int handle", "int renamed"),
]
CHANGES = [
    ("TUTTI_API void tutti_close(int handle);", "", "gone or changed: libtutti_demo.so.0 tutti_close"),
    ("int handle", "int64_t handle", "tutti_close"),
    ("const tutti_options *", "tutti_options *", "tutti_open"),
    ("TUTTI_FAST,", "TUTTI_FAST, TUTTI_SLOW,", "TUTTI_SAFE"),
    ("void *context", "void *context, int", "tutti_callback"),
    ("least, most", "most, least", "least"),
    ("int count", "unsigned count", "count"),
    ("uint64_t reserved", "int more; uint64_t reserved", "type size changed"),
    ("int count;", "int count, in_padding;", "in_padding"),
    ("float real", "int real", "real"),
    ("TUTTI_MOST = 4", "TUTTI_MOST = 5", "TUTTI_MOST"),
    ('"a"', '"b"', 'gone or changed: #define TUTTI_DEFAULT "a"'),
]


class AbiTest(OutsideTest):
    def check(self, header, *options, functions=None, soname=0):
        """Makes a library for the header, and runs the script on the two."""
        functions = functions or [name for name in ("tutti_open", "tutti_close", "tutti_flush") if name in header]
        for folder in "include/tutti", "lib":
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        (self.folder / "include/tutti/demo.h").write_text(header)
        run(CC, "-shared", f"-Wl,-soname,libtutti_demo.so.{soname}", "-xc", "-", "-o", "lib/libtutti_demo.so",
            cwd=self.folder, stdin="".join(f"void {name}(void) {{}}\n" for name in functions))
        return run("env", "INCLUDE=include", "BASELINE=.", SCRIPT, ".", *options, cwd=self.folder)

    def refuses(self, message, header, *options, **library):
        with self.assertRaises(AssertionError) as failure:
            self.check(header, *options, **library)
        self.assertIn(message, str(failure.exception))

    def setUp(self):
        self.check(HEADER, "--write")

    def test_this_tree(self):
        run(SCRIPT, BUILD)

    def test_additions_pass(self):
        for old, new in ADDITIONS:
            with self.subTest(new):
                self.assertIn(old, HEADER)
                self.check(HEADER.replace(old, new))

    def test_changes_fail(self):
        for old, new, message in CHANGES:
            with self.subTest(new):
                self.refuses(message, HEADER.replace(old, new))
        self.refuses("gone or changed: libtutti_demo.so.0", HEADER, soname=1)

    def test_exports_are_what_the_headers_declare(self):
        self.refuses("+tutti_close", HEADER, functions=["tutti_open"])
        self.refuses("-tutti_inner", HEADER, "--write", functions=["tutti_open", "tutti_close", "tutti_inner"])

    def test_writing_accepts_a_change(self):
        changed = HEADER.replace("int handle", "long handle")
        self.check(changed, "--write")
        self.assertEqual(self.check(changed), "")


if __name__ == "__main__":
    need("abidiff")
    unittest.main()
