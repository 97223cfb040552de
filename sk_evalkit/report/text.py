"""Write a report as plain text and as HTML."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from textwrap import fill

from sk_evalkit.report.grids import Grid

_STYLE = """
.evalkit { font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
.evalkit h1 { font-size: 1.5em; line-height: 1.25; margin: 0 0 .4em; }
.evalkit h2 { font-size: 1.1em; margin: 1.5em 0 .4em; break-after: avoid; }
.evalkit ul { margin: 0; padding-left: 1.2em; }
.evalkit li { max-width: 60em; margin: .25em 0; }
.evalkit p { margin: .4em 0; opacity: .75; max-width: 60em; }
.evalkit dl { display: grid; grid-template-columns: max-content auto; gap: 0 1.2em; margin: 0; }
.evalkit dt { opacity: .75; }
.evalkit dd { margin: 0; }
.evalkit .scroll { overflow-x: auto; }
.evalkit table { border-collapse: collapse; overflow-wrap: normal; }
.evalkit th, .evalkit td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #8884; }
.evalkit td { white-space: nowrap; font-variant-numeric: tabular-nums; }
.evalkit th:first-child { padding-left: 0; text-align: left; }
.evalkit tbody th { font-weight: normal; }
.evalkit .charts {
  display: grid; gap: 1em;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr));
}
.evalkit img { width: 100%; height: auto; break-inside: avoid; }
@media (max-width: 600px) {
  .evalkit table { font-size: .85em; }
  .evalkit th, .evalkit td { padding: .2em .4em; }
}
@media print {
  .evalkit { font-size: 10pt; }
  .evalkit .scroll { overflow: visible; }
  .evalkit table { font-size: 8.5pt; }
  .evalkit td { white-space: normal; }
  .evalkit th, .evalkit td { padding: .15em .4em; }
  .evalkit .scroll { break-inside: avoid; }
  .evalkit .charts { grid-template-columns: 1fr 1fr; }
}
"""


@dataclass(frozen=True)
class Document:
    """What a report says, as text that is not yet escaped."""

    title: str
    facts: Mapping[str, str]
    findings: Sequence[str]
    notes: Sequence[str]
    metrics: Grid
    legend: str
    tables: Mapping[str, Grid]

    def as_text(self) -> str:
        """Write the report for a terminal."""
        lines = [self.title, *(_wrap(f"{key}: {fact}") for key, fact in self.facts.items())]
        lines += ["", *_aligned(self.metrics), "", _wrap(self.legend)]
        for heading, grid in self.tables.items():
            lines += ["", heading, *_aligned(grid)]
        for heading, items in (("Findings", self.findings), ("Notes", self.notes)):
            if items:
                lines += ["", heading, *(_wrap(f"- {item}", "  ") for item in items)]
        return "\n".join(lines)

    def as_html(self, images: Sequence[tuple[str, bytes]] = ()) -> str:
        """Write a fragment of HTML. Each image is its description and a PNG."""
        parts = [
            f"<style>{_STYLE}</style>",
            '<div class="evalkit">',
            _tag("h1", self.title),
            "<dl>",
        ]
        parts += [_tag("dt", key) + _tag("dd", fact) for key, fact in self.facts.items()]
        parts.append("</dl>")
        for heading, items in (("Findings", self.findings), ("Notes", self.notes)):
            if items:
                parts += [_tag("h2", heading), "<ul>", *(_tag("li", one) for one in items), "</ul>"]
        parts += [*_table("Metrics", self.metrics), _tag("p", self.legend)]
        for heading, grid in self.tables.items():
            parts += _table(heading, grid)
        if images:
            parts += [_tag("h2", "Charts"), '<div class="charts">']
            parts += [
                f'<img alt="{escape(text)}" src="data:image/png;base64,{b64encode(png).decode()}">'
                for text, png in images
            ]
            parts.append("</div>")
        return "\n".join([*parts, "</div>"])

    def as_page(self, images: Sequence[tuple[str, bytes]]) -> str:
        """Write a page that loads nothing."""
        return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{_tag("title", self.title)}
<body style="max-width: 1000px; margin: 2em auto; padding: 0 1em">
{self.as_html(images)}
</body>
</html>
"""


def _wrap(text: str, indent: str = "") -> str:
    return fill(text, 88, subsequent_indent=indent, break_on_hyphens=False)


def _aligned(grid: Grid) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    return [
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)])
        for name, *cells in grid
    ]


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"


def _table(heading: str, grid: Grid) -> list[str]:
    header, *rows = grid
    parts = [_tag("h2", heading), '<div class="scroll"><table><thead><tr>']
    parts += [*(_tag("th", cell, ' scope="col"') for cell in header), "</tr></thead><tbody>"]
    for name, *cells in rows:
        parts += [
            "<tr>",
            _tag("th", name, ' scope="row"'),
            *(_tag("td", c) for c in cells),
            "</tr>",
        ]
    return [*parts, "</tbody></table></div>"]
