"""Write an evaluation as plain text and as HTML."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from textwrap import fill

import numpy as np

from sk_evalkit.report.assessment import Assessment

Grid = list[list[str]]

_STYLE = """
.evalkit { font: 15px/1.5 system-ui, sans-serif; }
.evalkit h1 { font-size: 1.5em; margin: 0 0 .2em; overflow-wrap: anywhere; }
.evalkit h2 { font-size: 1.1em; margin: 1.4em 0 .4em; }
.evalkit li { max-width: 60em; overflow-wrap: anywhere; }
.evalkit p { margin: .3em 0; opacity: .75; }
.evalkit .scroll { overflow-x: auto; }
.evalkit table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.evalkit th, .evalkit td { padding: .2em .9em; text-align: right; border-bottom: 1px solid #8884; }
.evalkit td { white-space: nowrap; }
.evalkit th:first-child { padding-left: 0; text-align: left; }
.evalkit tbody th { font-weight: normal; }
.evalkit img { max-width: 100%; }
"""


def _number(value: float, like: float) -> str:
    """Write a value to as many decimals as give `like` about four digits."""
    if np.isnan(value):
        return "n/a"
    if 0 < abs(like) < 1e-3 or abs(like) >= 1e12:
        return f"{value:.3g}"
    digits = int(np.log10(abs(like))) if abs(like) >= 1 else 0
    return f"{value:z,.{max(3 - digits, 0) + (0 < abs(like) < 0.01)}f}"


def _cell(row: dict[str, float], like: float) -> str:
    text = _number(row["value"], like)
    if not np.isnan(row.get("low", np.nan)):
        return f"{text} ({_number(row['low'], like)} to {_number(row['high'], like)})"
    return text if np.isnan(row.get("std", np.nan)) else f"{text} ± {_number(row['std'], like)}"


def grid(names: list[str], assessments: dict[str, Assessment], shared_baseline: bool) -> Grid:
    """Lay the results out as rows of text, the first being the header."""
    single, first = len(assessments) == 1, next(iter(assessments.values()))
    extras = ["pooled"] * single + ["baseline"] * (single or shared_baseline)
    extras = [key for key in extras if key in first.columns]
    table = [["metric", *(["value"] if single else map(str, assessments)), *extras]]
    for name in names:
        rows = [one.row(name) for one in assessments.values()]
        like = max((abs(row["value"]) for row in rows if np.isfinite(row["value"])), default=1)
        cells = [_cell(row, like) for row in rows] + [_number(rows[0][key], like) for key in extras]
        table.append([name, *cells])
    return table


def as_text(caption: str, legend: str, table: Grid, sections: dict[str, list[str]]) -> str:
    """Write the report for a terminal."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [caption, ""]
    for name, *cells in table:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True)]
        lines.append("   ".join([name.ljust(widths[0]), *padded]))
    lines += ["", fill(legend, 88, break_on_hyphens=False)]
    for heading, items in sections.items():
        if items:
            lines += ["", heading]
            lines += [fill(item, 88, initial_indent="- ", subsequent_indent="  ") for item in items]
    return "\n".join(lines)


def as_html(
    caption: str, legend: str, table: Grid, sections: dict[str, list[str]], png: bytes | None = None
) -> str:
    """Write the report as a fragment of HTML, in which all text is escaped."""
    parts = [f"<style>{_STYLE}</style>", '<div class="evalkit">', f"<h1>{escape(caption)}</h1>"]
    for heading, items in sections.items():
        if items:
            parts += [
                f"<h2>{heading}</h2><ul>",
                *(f"<li>{escape(item)}</li>" for item in items),
                "</ul>",
            ]
    header, *rows = ([escape(cell) for cell in row] for row in table)
    parts += ['<h2>Metrics</h2><div class="scroll"><table><thead><tr>']
    parts += [*(f'<th scope="col">{cell}</th>' for cell in header), "</tr></thead><tbody>"]
    for name, *cells in rows:
        parts += [
            f'<tr><th scope="row">{name}</th>',
            *(f"<td>{cell}</td>" for cell in cells),
            "</tr>",
        ]
    parts += ["</tbody></table></div>", f"<p>{escape(legend)}</p>"]
    if png:
        source = f"data:image/png;base64,{b64encode(png).decode()}"
        parts.append(f'<h2>Charts</h2><img alt="Charts of the results above" src="{source}">')
    return "\n".join([*parts, "</div>"])


def as_page(caption: str, fragment: str) -> str:
    """Wrap a fragment into a page that loads nothing."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(caption)}</title>
<body style="max-width: 1200px; margin: 2em auto; padding: 0 1em">
{fragment}
</body>
</html>
"""
