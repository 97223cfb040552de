"""Names that the report still imports."""

from __future__ import annotations

from sk_evalkit.inference.design import TooLittleData
from sk_evalkit.inference.sample import Sample as Study

__all__ = ["Study", "TooLittleData"]
