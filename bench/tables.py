"""Markdown tables of figures."""

import math
from typing import Iterable


def size_label(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size >> 10 * power} {('B', 'KiB', 'MiB')[power]}"


def figure(value: float) -> str:
    """Three digits, or all of those before the point."""
    return f"{value:,.{min(max(2 - math.floor(math.log10(value)), 0), 2)}f}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(title: str, first: str, others: Iterable[str]) -> None:
    names = list(others)
    print(f"\n### {title}\n")
    print_row(first, *names)
    print_row("---", *["---:"] * len(names))
