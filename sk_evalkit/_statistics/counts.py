"""The four counts from which every rate is made."""

from typing import NamedTuple

from sk_evalkit._typing import Batched


class Counts(NamedTuple):
    """One class against the rest. Each count may have an axis over classes, before the batch."""

    tp: Batched
    fp: Batched
    fn: Batched
    tn: Batched
