#!/usr/bin/env python3
"""Compares the API of the public headers and the shared libraries with its baseline. Only additions pass."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import dwarf

ROOT = Path(__file__).resolve().parents[1]
PREAMBLE = "# What callers rely on, on 64-bit Linux. `scripts/api_baseline.py BUILD --write` rewrites this file.\n"
UNRECORDED_MACROS = re.compile(r"TUTTI_(API|VERSION\w*)")
RESERVED = "reserved"

Fact = tuple[str, str]  # What it is about, and what holds of that.


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def declared_functions(preprocessed: str) -> set[str]:
    """Of those at file scope. An inline one ends in its body, and so does not count."""
    count = 1
    while count:
        preprocessed, count = re.subn(r"\{[^{}]*\}", " @", preprocessed)
    statements = re.sub(r"\bstatic\b[^;@]*\)\s*@", "", preprocessed).split(";")
    names = (re.search(r"\b(tutti_\w+)\s*\((?!\*)", each) for each in statements if not re.search(r"\btypedef\b", each))
    return {name[1] for name in names if name}


def field_facts(owner: str, record: dwarf.Entry, base: int = 0) -> Iterator[Fact]:
    for member in record.children:
        if member.tag != "member":
            continue
        offset = base + member.number("data_member_location") + member.number("data_bit_offset") // 8
        path = f"{owner}.{member.name}" if member.name else owner
        if member.name == RESERVED:
            yield f"{RESERVED} {owner}", f"at {offset}"
        elif member.type and member.type.tag in ("structure_type", "union_type") and not member.type.name:
            yield from field_facts(path, member.type, offset)
        elif "bit_size" in member.attributes:
            bits = f"{member.number('bit_size')} bits from bit {member.number('data_bit_offset') % 8}"
            yield f"field {path}", f"{dwarf.spell(member.type)}, {bits} at {offset}"
        else:
            yield f"field {path}", f"{dwarf.spell(member.type)} at {offset}"


def type_facts(entries: list[dwarf.Entry]) -> Iterator[Fact]:
    typedef_names = {id(entry.type): entry.name for entry in entries if entry.tag == "typedef"}
    for name, entry in sorted(((each.name or typedef_names.get(id(each), ""), each) for each in entries),
                              key=lambda pair: (pair[0], pair[1].tag != "typedef")):
        if name.startswith("tutti_") and entry.tag == "typedef":
            yield f"typedef {name}", dwarf.spell(entry.type)
        elif name.startswith("tutti_") and entry.tag in dwarf.KEYWORDS and "byte_size" in entry.attributes:
            yield f"{dwarf.KEYWORDS[entry.tag]} {name}", f"{entry.number('byte_size')} bytes"
            yield from field_facts(name, entry)
        for each in entry.children:
            if each.tag == "enumerator" and each.name.startswith("TUTTI_"):
                yield f"constant {each.name}", str(each.number("const_value"))


def read_headers(include: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Their facts, and the signature of each function. Both are the compiler's own account."""
    headers = sorted(str(path.relative_to(include)) for path in include.rglob("*.h"))
    facts = {f"header {header}": "installed" for header in headers}
    with tempfile.TemporaryDirectory() as scratch:
        source, compiled = Path(scratch, "api.c"), Path(scratch, "api.o")
        compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", f"-I{include}", source]
        source.write_text("".join(f'#include "{header}"\n' for header in headers))
        for name, value in sorted(re.findall(r"^#define (TUTTI_\w+)(.*\S)", output(*compiler, "-E", "-dM"), re.M)):
            if value.startswith((" ", "(")) and not UNRECORDED_MACROS.fullmatch(name):
                facts[f"macro {name}"] = value.strip()
        functions = sorted(declared_functions(output(*compiler, "-E", "-P")))
        source.write_text(source.read_text() + "".join(f"__typeof__({each}) *to_{each};\n" for each in functions))
        output(*compiler, "-c", "-gdwarf-5", "-fno-eliminate-unused-debug-types", "-o", compiled)
        entries = dwarf.read(compiled)
    signatures = {entry.name.removeprefix("to_"): dwarf.spell(entry.type.type)
                  for entry in entries if entry.tag == "variable" and entry.name.startswith("to_") and entry.type}
    return facts | dict(type_facts(entries)), signatures


def describe(include: Path, libraries: list[Path]) -> tuple[dict[str, str], list[str]]:
    """The facts of the API, and where the headers and the libraries disagree."""
    facts, signatures = read_headers(include)
    exported: set[str] = set()
    for library in libraries:
        name = library.stem.removeprefix("libtutti_")
        facts[f"soname {name}"] = "".join(re.findall(r"\(SONAME\).*\[(.*)\]", output("readelf", "-d", library)))
        symbols = sorted(line.split()[0] for line in output("nm", "-DP", "--defined-only", library).splitlines())
        facts |= {f"{name} {symbol}": signatures[symbol] for symbol in symbols if symbol in signatures}
        exported.update(symbols)
    faults = [f"{name}: exported, but no public header declares it" for name in sorted(exported - signatures.keys())]
    faults += [f"{name}: declared, but no library exports it" for name in sorted(signatures.keys() - exported)]
    return facts, faults


def offset_of(fact: str) -> int:
    return int(fact.split()[-1])


def breaks(baseline: dict[str, str], facts: dict[str, str]) -> Iterator[str]:
    for subject, was in baseline.items():
        if facts.get(subject) != was and not subject.startswith(f"{RESERVED} "):
            yield f"{subject}: was {was}, is {facts.get(subject, 'gone')}"
    # Old callers zero only the reserved field. Padding may hold anything, so a new field may not go there.
    for subject in facts:
        kind, _, path = subject.partition(" ")
        owner = path.partition(".")[0]
        if kind == "field" and subject not in baseline and f"struct {owner}" in baseline:
            reserved = baseline.get(f"{RESERVED} {owner}")
            if reserved is None or offset_of(facts[subject]) < offset_of(reserved):
                yield f"{subject}: is new, and not carved from the field {RESERVED}"


def load(path: Path) -> dict[str, str]:
    lines = [line.partition(": ") for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return {subject: fact for subject, _, fact in lines}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, whose lib/ has the shared libraries")
    parser.add_argument("--write", action="store_true", help="make the present API the baseline")
    parser.add_argument("--include", type=Path, default=ROOT / "include", help="the folder of the headers")
    parser.add_argument("--baseline", type=Path, default=ROOT / "tests" / "install" / "api_baseline.txt")
    arguments = parser.parse_args()
    os.environ["LC_ALL"] = "C"  # What readelf prints is translated.
    libraries = sorted((arguments.build / "lib").glob("libtutti_*.so"))
    if not libraries:
        parser.error(f"expected libtutti_*.so in {arguments.build / 'lib'}; build them first")
    facts, faults = describe(arguments.include, libraries)
    baseline = {} if arguments.write and not arguments.baseline.exists() else load(arguments.baseline)
    broken = list(breaks(baseline, facts))
    for line in faults + broken:
        print(line, file=sys.stderr)
    if arguments.write and not faults:
        arguments.baseline.write_text(PREAMBLE + "".join(f"{subject}: {fact}\n" for subject, fact in facts.items()))
        return 0
    if broken:
        print("That breaks callers. If it is meant, raise TUTTI_VERSION_MAJOR and pass --write.", file=sys.stderr)
    elif added := facts.keys() - baseline.keys():
        print(f"Additions that the baseline does not guard yet: {len(added)}. --write records them.")
    return 1 if faults or broken else 0


if __name__ == "__main__":
    sys.exit(main())
