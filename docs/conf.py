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

HEADINGS = {
    "labels": "Predicted labels",
    "scores": "Ranking",
    "probabilities": "Probabilities",
    "values": "Regression",
    "clusters": "Clustering",
}


def metric_table():
    scorers = defaultdict(list)
    for name, metric in METRICS.items():
        scorers[metric.name].append(f"`{metric.scorer_name(name)}`")
    yield "# All metrics\n\nRanges are those of the default options."
    for response, heading in HEADINGS.items():
        yield f"\n## {heading}\n\n| Function and scorers | Range | Best |\n|---|---|---|"
        for name, names in scorers.items():
            metric = METRICS[name]
            if metric.statistic.response == response:
                span = "{:g}&nbsp;to&nbsp;{:g}".format(*metric.range).replace("inf", "∞")
                link = f"{{func}}`~sk_evalkit.{metric.function.__name__}`"
                yield f"| {link}<br>{', '.join(names)} | {span} | {metric.best} |"


def api_index():
    yield "API reference\n=============\n\n.. currentmodule:: sk_evalkit\n"
    yield ".. autosummary::\n   :toctree: api\n   :template: base.rst\n   :nosignatures:\n"
    yield from (f"   {name}" for name in ek.__all__)


generated = Path(__file__).parent / "generated"
generated.mkdir(exist_ok=True)
(generated / "metric_table.md").write_text("\n".join(metric_table()), encoding="utf-8")
(generated / "api.rst").write_text("\n".join(api_index()), encoding="utf-8")
