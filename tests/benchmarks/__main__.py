"""Print our timings beside the peers': python -m tests.benchmarks [suite ...] [--only TEXT]."""

import argparse
import importlib
import sys

from tests.benchmarks.harness import run

SUITES = [
    "targets",
    "clustering",
    "inference",
    "segments",
    "calibration",
    "displays",
    "searches",
    "surface",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {SUITES}; default: all")
parser.add_argument("--only", default="", help="run the cases whose name contains this text")
arguments = parser.parse_args()

rows = []
for name in arguments.suites or SUITES:
    suite = importlib.import_module(f"tests.benchmarks.{name}")
    print(f"\n## {name}\n")
    cases = (case for case in suite.cases() if arguments.only in case.name)
    rows += run(cases, getattr(suite, "BUDGET", 1.0))

print("\nLowest ratios above a millisecond:")
for name, ratio, _ in sorted(rows, key=lambda row: row[1])[:5]:
    print(f"- {name}: {ratio:.2f}")
missed = [name for name, _, met in rows if not met]
print(f"\n{len(rows) - len(missed)} of {len(rows)} cases meet their targets.")
sys.exit(bool(missed))
