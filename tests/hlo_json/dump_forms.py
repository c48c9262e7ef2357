"""Rewrites HLO text as XLA prints it under other options."""

import re

INSTRUCTION = re.compile(r"\s*(ROOT )?(%?[\w.-]+) = (?:\(.*?\)|\S+) ([a-z][\w-]*)\(")
NAME = re.compile(r"(?<![\w.-])%?[A-Za-z_][\w.-]*(?=[,)])")


def end_of_operands(line, start):
    depth = 1
    for mark in re.finditer(r"[()]", line[start:]):
        depth += 1 if mark[0] == "(" else -1
        if not depth:
            return start + mark.end()
    return len(line)


def compact(text):
    """As with --xla_dump_compact_gte: a get-tuple-element has no line unless it is the root, and an operand that is one
    is written tuple#index. Control predecessors keep their plain names."""
    lines, paths = [], {}
    for line in re.split(r'(?<=\n)(?!"|\}\})', text):  # JSON in a frontend attribute may have line breaks.
        found = INSTRUCTION.match(line)
        if not found:
            paths = {} if line.startswith("}") else paths
            lines.append(line)
            continue
        is_root, name, opcode = found.groups()
        end = end_of_operands(line, found.end())
        operands = line[found.end():end]
        if opcode != "constant":
            operands = NAME.sub(lambda each: paths.get(each[0], each[0]), operands)
        if opcode == "get-tuple-element":
            index = re.match(r", index=(\d+)", line[end:])[1]
            paths[name] = f"{operands[:-1].split()[-1]}#{index}"
            if not is_root:
                continue
        lines.append(line[:found.end()] + operands + line[end:])
    return "".join(lines)


def with_operand_shapes(text):
    """As XLA printed before 2025. The text must have a % before each name."""
    lines, shapes = [], {}
    for line in text.splitlines(keepends=True):
        found = INSTRUCTION.match(line)
        if found:
            shapes[found[2]] = line[found.end(2) + len(" = "):found.start(3)]
            end = end_of_operands(line, found.end())
            operands = re.sub(r"%[\w.-]+", lambda each: shapes[each[0]] + each[0], line[found.end():end])
            line = line[:found.end()] + operands + line[end:]
        lines.append(line)
    return "".join(lines)
