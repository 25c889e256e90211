"""One suite's times as a bar chart in SVG."""

from model import CSV_FDW, DUCKDB, FILE_FDW, POLARS
from report import LABELS, Results, cores_text, milliseconds

COLOURS = {CSV_FDW: "#2166ac", POLARS: "#7fa6a0", DUCKDB: "#e0b040", FILE_FDW: "#b5b5b5"}
WIDTH, TOP, LEFT, RIGHT = 720, 56, 104, 56
BAR, GAP = 10, 9


def svg(results: Results) -> str:
    groups = {
        case: {engine: time for engine in COLOURS if (time := results.seconds(case, engine))}
        for case in results.outcomes
    }
    longest = max((time for bars in groups.values() for time in bars.values()), default=1)

    title = f"{results.suite.title}, {cores_text(results.cores)}: milliseconds, less is better"
    shapes = [f'<text x="12" y="22" font-size="14" font-weight="bold">{title}</text>']
    shown = [engine for engine in COLOURS if any(engine in bars for bars in groups.values())]
    for place, engine in enumerate(shown):
        x = LEFT + 90 * place
        shapes.append(f'<rect x="{x}" y="33" width="10" height="10" fill="{COLOURS[engine]}"/>')
        shapes.append(f'<text x="{x + 14}" y="42">{LABELS[engine]}</text>')

    y = TOP
    for case, bars in groups.items():
        middle = y + BAR * len(bars) // 2 + 4
        shapes.append(f'<text x="{LEFT - 8}" y="{middle}" text-anchor="end">{case}</text>')
        for engine, time in bars.items():
            length = max(1, round(time / longest * (WIDTH - LEFT - RIGHT)))
            shapes += [
                f'<path d="M{LEFT} {y}h{length}v{BAR - 1}H{LEFT}z" fill="{COLOURS[engine]}"/>',
                f'<text x="{LEFT + length + 4}" y="{y + 8}" font-size="9">'
                f"{milliseconds(time)}</text>",
            ]
            y += BAR
        y += GAP

    # The white ground keeps it legible on a dark page.
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}"'
            ' font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
