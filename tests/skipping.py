"""Leaving out a test whose tools are missing. CTest takes the status 77 as a skip."""

import os
import shutil
import sys


def skip(reason):
    print(f"Skipped: {reason}")
    sys.exit(1 if os.environ.get("TUTTI_NO_SKIPPING") else 77)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            skip(f"there is no {program}; scripts/test installs it")
