#!/usr/bin/env python3
"""Checks that each folder includes only what the layering in docs/architecture.md allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "tutti"  # How include/tutti is spelled in an #include.
MAY_INCLUDE: dict[str, set[str]] = {
    "include": set(),
    "base": set(),
    "thunks": {"base"},
    "eval": {"base", "thunks"},
    "hlo_json": {"base"},
    "cost_model": {"base", "thunks"},
    "planner": {"base", "thunks", "eval", "hlo_json", "cost_model", "check"},
    "check": {"base", "thunks", "eval"},
    "report": {"base", "thunks", "cost_model"},
    "kernels": {"base", "thunks"},
    "runtime": {"base", "thunks", "eval", "kernels"},
    "tools": set(),
}
STANDARD_HEADERS = {"stdbool.h", "stddef.h", "stdint.h"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')


def is_allowed(folder: str, header: str, is_quoted: bool) -> bool:
    top = header.split("/")[0]
    if is_quoted or top in MAY_INCLUDE:
        return ".." not in header and top in MAY_INCLUDE[folder] | {folder, PUBLIC}
    return folder != "include" or header in STANDARD_HEADERS


def breaches(root: Path) -> Iterator[str]:
    for folder in MAY_INCLUDE:
        for path in sorted((root / folder).rglob("*.[ch]")):
            for number, line in enumerate(path.read_text().splitlines(), 1):
                match = INCLUDE.match(line)
                if match and not is_allowed(folder, match[2], match[1] == '"'):
                    yield f"{path.relative_to(root)}:{number}: {folder}/ may not include {match[2]}"


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1])) or None)
