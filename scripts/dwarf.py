"""Reads the types of an object file from what readelf prints of its debugging information."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

ENTRY = re.compile(r" <(\d+)><([0-9a-f]+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<[0-9a-f]+> +DW_AT_(\w+) *: (?:\(.*?\): )?(.*)")
KEYWORDS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}
# GCC's spellings, where Clang has shorter ones.
BASE_TYPES = {"_Bool": "bool", "short int": "short", "long int": "long", "long long int": "long long",
              "short unsigned int": "unsigned short", "long unsigned int": "unsigned long",
              "long long unsigned int": "unsigned long long"}


@dataclass
class Entry:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)
    type: Optional["Entry"] = None

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def number(self, attribute: str) -> int:
        return int(self.attributes.get(attribute, "0"), 0)


def read(path: Path) -> list[Entry]:
    """The entries at file scope."""
    dump = subprocess.run(["readelf", "--debug-dump=info", path], check=True, stdout=subprocess.PIPE, text=True).stdout
    by_offset: dict[int, Entry] = {}
    ancestors: list[Entry] = []
    for line in dump.splitlines():
        if match := ENTRY.match(line):
            entry = by_offset[int(match[2], 16)] = Entry(match[3])
            del ancestors[int(match[1]):]
            if ancestors:
                ancestors[-1].children.append(entry)
            ancestors.append(entry)
        elif match := ATTRIBUTE.match(line):
            ancestors[-1].attributes[match[1]] = match[2].strip()
    for entry in by_offset.values():
        if "type" in entry.attributes:
            entry.type = by_offset[int(entry.attributes["type"].strip("<>"), 16)]
    return ancestors[0].children


def length(bound: Entry) -> str:
    if "upper_bound" in bound.attributes:
        return str(bound.number("upper_bound") + 1)
    return bound.attributes.get("count", "")


def spell(entry: Optional[Entry], inner: str = "") -> str:
    """A type as C writes it, around the declarator `inner`."""
    if entry is None:
        return f"void {inner}".rstrip()
    target = entry.type
    if entry.tag == "pointer_type":
        binds_tighter = target is not None and target.tag in ("array_type", "subroutine_type")
        return spell(target, f"(*{inner})" if binds_tighter else f"*{inner}")
    if entry.tag == "array_type":
        return spell(target, inner + "".join(f"[{length(bound)}]" for bound in entry.children))
    if entry.tag == "subroutine_type":
        parameters = [spell(each.type) if each.type else "..." for each in entry.children]
        return spell(target, f"{inner}({', '.join(parameters) or 'void'})")
    if entry.tag in ("const_type", "volatile_type", "restrict_type", "atomic_type"):
        qualifier = entry.tag.removesuffix("_type")
        if target is not None and target.tag == "pointer_type":
            return spell(target, f"{qualifier} {inner}".rstrip())
        return f"{qualifier} {spell(target, inner)}"
    return " ".join(filter(None, [KEYWORDS.get(entry.tag), BASE_TYPES.get(entry.name, entry.name), inner]))
