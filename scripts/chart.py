"""Draws the benchmark's ratios, each beside its target.

Usage: ./dev bench --json | python3 scripts/chart.py > docs/performance.svg
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

LABEL_WIDTH, BAR_WIDTH, MARGIN, ROW_HEIGHT = 430, 300, 130, 22
PANELS = {"x faster": "Times faster than the baseline", "x as long": "Times as long as the baseline"}
MET, MISSED = "#2a7f62", "#c8553d"


@dataclass
class Row:
    name: str
    unit: str
    value: float
    target: float
    met: bool


def rows_with_targets(lines: Iterator[str]) -> Iterator[Row]:
    for row in map(json.loads, lines):
        if "met" in row and row["unit"] in PANELS:
            yield Row(row["name"], row["unit"], row["value"], row.get("at_least") or row["at_most"], row["met"])


def draw_row(row: Row, top: int) -> str:
    """Each row has its own scale, on which the target stands at the same place."""
    target = BAR_WIDTH * 0.6
    width = min(target * row.value / row.target, BAR_WIDTH)
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{top + 14}" text-anchor="end">{escape(row.name)}</text>'
        f'<rect x="{LABEL_WIDTH}" y="{top + 3}" width="{width:.0f}" height="15" fill="{MET if row.met else MISSED}"/>'
        f'<path d="M{LABEL_WIDTH + target:.0f} {top}v{ROW_HEIGHT}" stroke="black"/>'
        f'<text x="{LABEL_WIDTH + BAR_WIDTH + 8}" y="{top + 14}">{row.value:.3g} (target {row.target:g})</text>'
    )


def main() -> int:
    rows = list(rows_with_targets(iter(sys.stdin)))
    if not rows:
        print("chart: the input has no ratio with a target", file=sys.stderr)
        return 1
    parts, top = [], 0
    for unit, title in PANELS.items():
        parts.append(f'<text x="{LABEL_WIDTH}" y="{top + 24}" font-weight="bold">{title}; the line is the target</text>')
        top += ROW_HEIGHT + 10
        for row in (row for row in rows if row.unit == unit):
            parts.append(draw_row(row, top))
            top += ROW_HEIGHT
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + MARGIN}" height="{top + 10}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', *parts, "</svg>", sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
