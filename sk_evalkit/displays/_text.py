"""Write numbers and users' names on a chart."""

from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_FLOOR, Decimal
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._numbers import written

type Format = Callable[[float], str]

MISSING = "n/a"


def shorten(value: Any, width: int) -> str:
    """Turn a name into one short line, keeping its ends, where long names tend to differ."""
    text = " ".join(str(value).split())
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"
    return text


def plain(value: Any, width: int = 32) -> str:
    """Shorten a name, and keep matplotlib from reading it as mathematics."""
    from matplotlib import rcParams

    text = shorten(value, width)
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def class_name(label: Any) -> str:
    """Name a class inside a sentence."""
    return f"“{plain(label, 20)}”" if isinstance(label, str) else f"class {label}"


def percent(value: float, decimals: int = 1) -> str:
    """Write a share in percent."""
    return MISSING if np.isnan(value) else f"{100 * value:z.{decimals}f}%"


def rare_percent(value: float) -> str:
    """Write a share that may be as small as the rate of a rare event."""
    return percent(value, max(_decimals(100 * np.nan_to_num(value), 2), 1))


def given_percent(value: float) -> str:
    """Write a share that the user chose, without rounding it."""
    return f"{100 * value:.6g}%"


def decimal(value: float) -> str:
    """Write an index such as AUC or Gini."""
    return MISSING if np.isnan(value) else f"{value:z.3f}"


def times(value: float) -> str:
    """Write a ratio such as lift."""
    return f"{value:.2f}"


def number(value: float) -> str:
    """Write an amount to at least three significant digits."""
    if np.isnan(value):
        return MISSING
    if 999.5 <= abs(value) < 1e12 or (abs(value) < 1e12 and value % 1 == 0):
        return f"{value:z,.0f}"
    return f"{value:#.3g}".removesuffix(".")


def score(value: float, rounding: str = ROUND_FLOOR, more: int = 0) -> str:
    """Write a threshold. A probability keeps three digits of its distance from 0 or 1."""
    if not np.isfinite(value):
        return str(value)
    decimals = _decimals(1 - value if 0.9 < value < 1 else value) + int(abs(value) >= 1) + more
    digits = Decimal(str(value)).scaleb(decimals).to_integral(rounding)
    return f"{float(digits.scaleb(-decimals)):z,.15g}"


def _decimals(value: float, digits: int = 3) -> int:
    """Count the decimals that show some significant digits."""
    return max(digits - 1 - int(np.floor(np.log10(abs(value) or 1))), 0)


def spread(values: Iterable[float], write: Format = decimal) -> str:
    """Write one value, or the mean and the standard deviation of several."""
    folds = np.fromiter(values, np.float64)
    if len(folds) == 1 or not np.isfinite(folds).all():
        return write(folds[0] if len(set(folds)) == 1 else np.nan)
    mean, deviation = folds.mean(), folds.std()
    size = max(abs(mean), deviation)
    if write in (decimal, percent, rare_percent, times, written) or not 1e-4 < size < 1e12:
        return f"{write(mean)} ± {write(deviation)}"
    decimals = np.clip(_decimals(deviation, 1), _decimals(size), _decimals(size, 5))
    return f"{mean:z,.{decimals}f} ± {deviation:,.{decimals}f}"


def stated(title: str, values: Sequence[Any], write: Format = decimal) -> str:
    """Write a value after its title, or nothing if the display was not given the value."""
    return "" if values[0] is None else f"{title} {spread(values, write)}"


def titles(metrics: Sequence[Metric]) -> list[str]:
    """Name metrics, adding their options, or else a number, where two would have the same name."""
    names: list[str] = []
    for place, metric in enumerate(metrics, 1):
        name = metric.label
        if metric.options and sum(other.label == name for other in metrics) > 1:
            options = ", ".join(f"{key}={value}" for key, value in metric.options.items())
            name += f" ({shorten(options, 32)})"
        names.append(f"{name} {place}" if name in names else name)
    return names


def capital(text: str) -> str:
    """Start a text with a capital letter, and leave the rest of it alone."""
    return text[:1].upper() + text[1:]


def titled(name: str | None, text: str) -> str:
    """Put a model's name before what is said about it."""
    return f"{name}: {text}" if name else text
