"""Draws speed-ups as an SVG, with a panel for each operation."""

import math
from typing import Iterator

from launching import SIZES
from tables import size_label

Curves = dict[str, dict[str, list[float]]]  # By operation, by name, by size.
WIDTH, HEIGHT, LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT = 440, 230, 44, 36, 364, 160
COLOURS = ["#1f6fb2", "#d1661a"]


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def panel(title: str, curves: dict[str, list[float]], powers: range) -> Iterator[str]:
    def height_of(ratio: float) -> float:
        return TOP + PLOT_HEIGHT * (powers[-1] - math.log2(ratio)) / (len(powers) - 1)

    places = [LEFT + PLOT_WIDTH * i / (len(SIZES) - 1) for i in range(len(SIZES))]
    yield text(LEFT, TOP - 12, f"{title}, over the fastest MPI")
    for power in powers:
        y = height_of(2.0**power)
        yield f'<path d="M{LEFT} {y:.0f}h{PLOT_WIDTH}" stroke="{"#ddd" if power else "#333"}"/>'
        yield text(LEFT - 6, y + 4, f"{2.0**power:g}×", "end")
    yield from (text(x, TOP + PLOT_HEIGHT + 18, size_label(size), "middle") for x, size in zip(places, SIZES))
    for index, (name, ratios) in enumerate(curves.items()):
        points = " ".join(f"{x:.0f},{height_of(ratio):.0f}" for x, ratio in zip(places, ratios))
        yield f'<polyline points="{points}" fill="none" stroke="{COLOURS[index]}" stroke-width="2"/>'
        yield text(LEFT + PLOT_WIDTH - 70 * (len(curves) - 1 - index), TOP - 12, name, "end", COLOURS[index])


def draw(curves: Curves) -> str:
    logs = [math.log2(ratio) for each in curves.values() for ratios in each.values() for ratio in ratios]
    powers = range(min(math.floor(min(logs)), 0), max(math.ceil(max(logs)), 1) + 1)
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * WIDTH} {(len(curves) + 1) // 2 * HEIGHT}" '
             'font-family="sans-serif" font-size="12">', '<rect width="100%" height="100%" fill="#fff"/>']
    for index, (title, each) in enumerate(curves.items()):
        lines += [f'<g transform="translate({index % 2 * WIDTH} {index // 2 * HEIGHT})">', *panel(title, each, powers),
                  "</g>"]
    return "\n".join([*lines, "</svg>", ""])
