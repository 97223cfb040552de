"""Sphinx settings. The metric table and the API index are written from the package itself."""

from collections import defaultdict
from pathlib import Path

import sk_evalkit as ek
from sk_evalkit._registry import METRICS

project = "sk_evalkit"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
html_theme = "furo"
html_title = project
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
numpydoc_show_class_members = False


def metric_table():
    scorers = defaultdict(list)
    for name, metric in METRICS.items():
        scorers[metric.name].append(f"`{metric.scorer_name(name)}`")
    yield "# All metrics\n\nRanges are those of the default options.\n"
    yield "| Function | Reads | Range | Best | Scorers |\n|---|---|---|---|---|"
    for name in sorted(scorers, key=lambda name: METRICS[name].statistic.response):
        metric = METRICS[name]
        span = "{:g} to {:g}".format(*metric.range).replace("inf", "∞")
        link = f"{{func}}`~sk_evalkit.{metric.function.__name__}`"
        cells = [link, metric.statistic.response, span, metric.best, ", ".join(scorers[name])]
        yield f"| {' | '.join(cells)} |"


def api_index():
    yield "API reference\n=============\n\n.. currentmodule:: sk_evalkit\n"
    yield ".. autosummary::\n   :toctree: api\n   :template: base.rst\n   :nosignatures:\n"
    yield from (f"   {name}" for name in ek.__all__)


generated = Path(__file__).parent / "generated"
generated.mkdir(exist_ok=True)
(generated / "metric_table.md").write_text("\n".join(metric_table()), encoding="utf-8")
(generated / "api.rst").write_text("\n".join(api_index()), encoding="utf-8")
