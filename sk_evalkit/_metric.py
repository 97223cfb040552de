"""The record of a metric. Its scorer, interval, report row and tests all follow from it."""

import inspect
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal

import numpy as np

from sk_evalkit._predictions import BY_CLASS, Output, Predictions
from sk_evalkit._statistics.base import Statistic
from sk_evalkit._statistics.foreign import Foreign
from sk_evalkit._typing import Label, Value
from sk_evalkit._undefined import Undefined, warn_undefined
from sk_evalkit._validation.arrays import check_lengths
from sk_evalkit._validation.options import Parameter

type Range = tuple[float, float]
type Best = Literal["high", "low", "zero"]
type Needs = Literal["row", "rows", "variety"]
type Unit = Literal["index", "share", "amount", "log", "total"]

MARGIN_FIRST: tuple[Output, ...] = ("scores", "probabilities")

REQUIRED = inspect.Parameter.empty

DECLARED: dict[Callable[..., Any], Metric] = {}
"""Our own metrics, by their public functions."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Metric:
    """A formula over a statistic, with what is known about it and the options chosen so far.

    `Family.metric` explains the fields.
    """

    name: str
    title: str
    statistic: Any
    """The class of the statistic that the formula takes."""
    parameters: Mapping[str, Parameter]
    function: Callable[..., Any]
    formula: Callable[..., Value]
    defaults: Mapping[str, Any]
    best: Best | None = "high"
    """None for a user's bare function, whose direction is unknown."""
    usual_range: Range = (-np.inf, np.inf)
    other_ranges: Mapping[tuple[str, Any], Range] = field(default_factory=dict)
    no_skill: float | None = None
    needs: Needs = "row"
    unit: Unit = "amount"
    constant: Callable[..., Any] | None = None
    closed_form: str | None = None
    scales: str | None = None
    aliases: tuple[str, ...] = ()
    rate_of: tuple[str, str] | None = None
    optimistic: bool = False
    balanced: bool = False
    blind: bool = False
    is_one_number: bool = True
    is_foreign: bool = False
    """Whether the formula is someone else's function of the rows."""
    judging: Mapping[str, Any] = field(default_factory=dict)
    check: Callable[..., None] | None = None
    inputs: tuple[str, str] = ("y_true", "y_pred")
    options: Mapping[str, Any] = field(default_factory=dict)
    sources: tuple[Output, ...] = ()
    """The outputs to read, where they are not those that the statistic asks for."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_foreign:
            return partial(Metric, **vars(self)), ()
        chosen = {name: vars(self)[name] for name in ("defaults", "options", "sources")}
        return partial(_declared, self.function, **chosen), ()

    @property
    def outputs(self) -> tuple[Output, ...]:
        """The outputs of a model that the metric can read, in scikit-learn's order of choice."""
        if self.sources or self.statistic.response != "scores":
            return self.sources or (self.statistic.response,)
        return BY_CLASS if self.option("multi_class") in ("ovr", "ovo") else MARGIN_FIRST

    @property
    def range(self) -> Range:
        """The smallest and the largest value under the chosen options."""
        for (name, value), other in self.other_ranges.items():
            if self.option(name) == value:
                return other
        return self.usual_range

    @property
    def sign(self) -> int:
        """1 for a score and -1 for a loss."""
        if self.best is None:
            raise ValueError(
                f"Cannot tell whether a greater {self.name} is better, or what it reads: pass "
                f"make_scorer({self.name}, greater_is_better=..., response_method=...)."
            )
        return 1 if self.best == "high" else -1

    @property
    def label(self) -> str:
        """The title, with the options that a reader needs to know."""
        if self.is_foreign:
            return self.title
        if fraction := self.option("fraction"):
            return f"{self.title} at {100 * fraction:.6g}%"
        shown = [self.options.get(name) for name in ("multi_class", "average")]
        if self.options.get("metric") == "path":
            shown.append("path")
        for name, word in (("alpha", "quantile"), ("power", "power")):
            if name in self.options:
                shown.append(f"{word} {self.options[name]:g}")
        notes = ", ".join(note for note in shown if note not in (None, "binary"))
        return f"{self.title} ({notes})" if notes else self.title

    def option(self, name: str) -> Any:
        """Return an option's chosen or default value, or None if the metric lacks it."""
        return self.options.get(name, self.defaults.get(name))

    def bind(self, **options: Any) -> Metric:
        """Check options, and return the metric with them chosen."""
        chosen = dict(self.options)
        for name, value in options.items():
            if name not in self.defaults:
                raise ValueError(
                    f"{self.name} has no option {name!r}.{suggest(name, self.defaults)} "
                    f"Its options are {list(self.defaults)}."
                )
            if value is not self.defaults[name] and not self.is_foreign:
                self.parameters[name].check(name, value)
            chosen[name] = value
        if self.check:
            self.check(**{**self.defaults, **chosen})
        return self.but(options=chosen)

    def but(self, **fields: Any) -> Metric:
        """Return a copy with other fields, in a fraction of the time of `dataclasses.replace`."""
        other = object.__new__(Metric)
        vars(other).update(vars(self), **fields)
        return other

    def as_judge(self) -> Metric:
        """Return the metric with the defaults under which it ranks models."""
        return self.but(defaults={**self.defaults, **self.judging}) if self.judging else self

    def counting(self) -> Metric:
        """Return the metric for rows whose weights are counts, which add up to its n."""
        if "n_samples" not in self.defaults or self.is_foreign:
            return self
        return self.but(defaults={**self.defaults, "n_samples": "counts"})

    def given(self, **known: Any) -> Metric:
        """Choose those of some options that the metric takes and the user left open."""
        taken = {
            name: value
            for name, value in known.items()
            if value is not None and name in self.defaults and self.options.get(name) is None
        }
        return self.bind(**taken) if taken else self

    def complete(self, predictions: Predictions) -> Metric:
        """Fill in the positive class, and what the predictions know of their model."""
        if predictions.pos_label is None and not predictions.facts:
            return self
        return self.given(pos_label=predictions.pos_label, **predictions.facts)

    def reading_options(self) -> dict[str, Any]:
        """Return the options that go to the statistic."""
        if self.is_foreign:
            return dict(self.options)
        return {name: self.option(name) for name in self.statistic.options if name in self.defaults}

    def read(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """Validate the data and compute the statistic."""
        return self.statistic.read(first, second, sample_weight, **self.reading_options())

    def predictions(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, groups: Any = None
    ) -> Predictions:
        """Check the two arguments of a supervised metric's function."""
        common = {"sample_weight": sample_weight, "groups": groups}
        output = self.outputs[0]
        if self.is_foreign and output not in BY_CLASS:
            return Predictions.as_given(y_true, y_pred, **common)
        if self.statistic.response == "clusters":
            raise ValueError(f"{self.name} is a cluster metric, but this needs a supervised one.")
        if output in BY_CLASS:
            common["classes"] = self.option("labels")
            common["pos_label"] = self.column_label()
            common["positive_scores"] = self.option("positive_scores") or "high"
        return Predictions.read(y_true, **{output: y_pred}, **common)

    def column_label(self, classes: Sequence[Any] = ()) -> Label | None:
        """Name the class whose column the metric expects. `make_scorer` gives the greater one."""
        label: Label | None = self.option("pos_label")
        if label is None and self.is_foreign and len(classes) == 2:
            label = max(classes)
        return label

    def serves(self, predictions: Predictions) -> bool:
        """Tell whether the predictions hold an output that the metric can read."""
        return predictions.first_of(self.outputs) is not None

    def per_row_options(self, predictions: Predictions) -> dict[str, Any]:
        """Return the options that hold one entry per row, for the rows of the predictions."""
        found, n_rows = {}, predictions.n_source_rows
        for name, value in self.options.items():
            if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__"):
                continue
            if self.is_foreign:
                is_per_row = len(value) == n_rows and name != "labels"
            else:
                is_per_row = self.parameters[name].per_row
            if is_per_row:
                check_lengths(**{"y_true": range(n_rows), name: value})
                found[name] = predictions.own_rows(value)
        return found

    def statistic_of(self, predictions: Predictions) -> Any:
        """Return the statistic of some predictions, which all metrics that read it share."""
        output = predictions.first_of(self.outputs)
        if output is None:
            advice = ": pass a threshold" if "labels" in self.outputs else ""
            raise ValueError(
                f"{self.name} needs {' or '.join(self.outputs)}, but there are only "
                f"{' and '.join(predictions.outputs)}{advice}."
            )
        if self.is_foreign and output == "clusters" and predictions.truth is None:
            raise ValueError(f"{self.name} needs the known labels y, but none were given.")
        if self.is_foreign:
            predictions = predictions.without_absent()
        metric = self.complete(predictions)
        options, label = metric.reading_options(), metric.column_label(predictions.classes)

        def read() -> tuple[Any, Any]:
            first, second, known = predictions.arguments(output, label)
            if self.is_foreign:
                first, second, known = Foreign.arguments(first, second, known)
            elif output == "clusters":
                first = predictions.points
            own = {**options, **known, **metric.per_row_options(predictions)}
            # Keeping the options keeps their ids from being reused.
            return self.statistic.read(first, second, predictions.weights, **own), options

        column = output, label if output in BY_CLASS else None
        chosen = [(name, _identity(one)) for name, one in options.items() if one is not None]
        key = (self.statistic, column, *chosen)
        return predictions.once(key, read)[0]

    def with_unit(self, predictions: Predictions) -> Metric:
        """Mark a user's function as a total if it doubles when the rows do."""
        if not self.is_foreign:
            return self
        twice = predictions.take(np.arange(len(predictions)).repeat(2))
        once, doubled = (self.quietly(self.statistic_of(rows)) for rows in (predictions, twice))
        return self.but(unit="total") if once and abs(doubled / once - 2) < 0.01 else self

    def measure(self, predictions: Predictions) -> Value:
        """Evaluate the metric on some predictions, as its function would."""
        metric = self.complete(predictions)
        return metric.value(metric.statistic_of(predictions), stacklevel=4)

    def apply(self, statistic: Statistic) -> Value:
        """Evaluate the formula, which may raise `Undefined`."""
        options = {} if self.is_foreign else {**self.defaults, **self.options}
        for name in self.statistic.options:
            options.pop(name, None)
        for name, value in options.items():
            if value is REQUIRED:
                raise ValueError(f"{self.name} needs the option {name}.")
        with np.errstate(all="ignore"):
            return self.formula(statistic, **options)

    def quietly(self, statistic: Statistic) -> Value:
        """Evaluate the formula, with NaN and no warning where it is undefined."""
        try:
            return self.apply(statistic)
        except Undefined as undefined:
            return undefined.value

    def value(self, statistic: Statistic, stacklevel: int = 3) -> Value:
        """Evaluate the formula as the public function does."""
        try:
            value = self.apply(statistic)
        except Undefined as undefined:
            value = undefined.value
            warn_undefined(self.title, undefined.cause, stacklevel)
        return value if isinstance(value, np.ndarray) and value.ndim else float(value)

    def is_void(self, undefined: Undefined, predictions: Predictions) -> bool:
        """Tell whether these rows leave the metric without a value, whatever the model."""
        is_conventional = self.needs == "variety" or self.option("average") == "binary"
        return (
            undefined.blame == "data"
            and (is_conventional or bool(np.isnan(undefined.value)))
            and not predictions.truth_varies()
        )

    def lacks_classes(self, predictions: Predictions) -> bool:
        """Tell whether the rows hold one class, on which even a flawless model may score badly."""
        average = self.option("average")
        needs_two = average == "macro" or (self.needs == "variety" and average != "micro")
        return needs_two and bool(predictions.classes) and not predictions.truth_varies()

    def require_one_number(self, supplied: Collection[str] = ()) -> None:
        """Refuse options with which the metric would not give one number."""
        for name in self.defaults.keys() - supplied:
            if self.option(name) is REQUIRED:
                raise ValueError(f"{self.name} needs the option {name}.")
        if self.options.get("average", "") is None or (
            str(self.option("multioutput")) == "raw_values"
        ):
            raise ValueError(
                f"{self.name} must give one number here: it cannot take average=None or "
                "multioutput='raw_values'."
            )
        if not self.is_one_number:
            raise ValueError(f"{self.name} must give one number here, but gives an array.")

    def as_score(self, value: Value) -> Value:
        """Turn a value into one for which greater is better."""
        return -abs(value) if self.best == "zero" else self.sign * value

    def scorer_name(self, name: str) -> str:
        """Return the name of the scorer for one of the metric's names."""
        return name if self.best == "high" else f"neg_{name}"


def _declared(function: Callable[..., Any], **fields: Any) -> Metric:
    return DECLARED[function].but(**fields)


def _identity(value: Any) -> Hashable:
    return value if value is None or isinstance(value, str | int | float) else (id(value),)


def suggest(name: str, known: Iterable[str]) -> str:
    """Offer the valid names nearest to a wrong one."""
    known = list(known)
    bare = name.lower().removeprefix("neg_")
    near = [other for other in known if other.removeprefix("neg_") == bare]
    near = near or get_close_matches(name.lower(), known, cutoff=0.55)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
