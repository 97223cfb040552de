"""Time our call and its peers in turn, check that they agree, and print a table."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

FAST_ENOUGH = 1e-3  # seconds: no user waits for less, whatever a peer takes


@dataclass
class Case:
    name: str
    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    target: float = 1  # times the fastest peer; below 0.5, the peer is only a yardstick
    rtol: float | None = 1e-7  # None where a peer's result is not comparable
    memory_limit: float | None = None  # bytes


class Timed(NamedTuple):
    """The result of a call that times itself, to leave out some of its work."""

    result: object
    seconds: float


def timed(call):
    start = time.perf_counter()
    result = call()
    return result if isinstance(result, Timed) else Timed(result, time.perf_counter() - start)


def best_times(calls, budget=1.0):
    """Alternate the calls, and return each one's result and best time."""
    results, best = map(list, zip(*map(timed, calls), strict=True))
    spent = list(best)
    for round_ in range(200):
        for index, call in enumerate(calls):
            # Slow calls get a second run, since the first may have started workers.
            if spent[index] < budget or best[index] < (7, 2, 0)[min(round_, 2)]:
                # As in timeit, a very short call is repeated, so that both sides run warm.
                for _ in range(5 if best[index] < 0.003 else 1):
                    seconds = timed(call).seconds
                    best[index] = min(best[index], seconds)
                    spent[index] += seconds
    return results, best


def peak_memory(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def milliseconds(seconds):
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def run(cases, budget=1.0):
    """Print one Markdown row per case, and return each case's name, ratio and verdict."""
    print("| Work | Ours, ms | Fastest peer | Peer, ms | Ratio | Target | Peak MB (limit) |")
    print("|---|--:|---|--:|--:|--:|--:|")
    rows = []
    for case in cases:
        (ours, *theirs), (our_time, *times) = best_times([case.ours, *case.peers.values()], budget)
        if case.rtol is not None:
            for peer, value in zip(case.peers, theirs, strict=True):
                np.testing.assert_allclose(
                    ours, value, rtol=case.rtol, atol=1e-12, err_msg=f"{case.name}: {peer}"
                )
        cells, ratio, met, memory = ["", "", "", ""], np.inf, True, ""
        if times:
            peer_time, peer = min(zip(times, case.peers, strict=True))
            ratio = peer_time / our_time
            met = ratio >= case.target or our_time < FAST_ENOUGH
            verdict = f"{case.target:g}" + ("" if met else ", missed")
            cells = [peer, milliseconds(peer_time), f"{ratio:.1f}", verdict]
        if case.memory_limit is not None:
            peak = peak_memory(case.ours)
            fits = peak <= case.memory_limit
            memory = f"{peak / 1e6:.0f} ({case.memory_limit / 1e6:.0f})" + (
                "" if fits else ", over"
            )
            met = met and fits
        print("|", " | ".join([case.name, milliseconds(our_time), *cells, memory]), "|", flush=True)
        rows.append(
            (case.name, ratio if our_time >= FAST_ENOUGH and case.target >= 0.5 else np.inf, met)
        )
    return rows
