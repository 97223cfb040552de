"""Declare metrics, and look them up by name."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from sk_evalkit._metric import DECLARED, REQUIRED, Best, Metric, Needs, Range, Unit, suggest
from sk_evalkit._statistics.base import Statistic
from sk_evalkit._typing import Value
from sk_evalkit._validation.options import Parameter

METRICS: dict[str, Metric] = {}
"""Every metric that has a scorer, under each of its names."""


@dataclass(frozen=True, eq=False)
class Family:
    """Metrics that share a statistic and the meaning of their parameters."""

    statistic: type[Statistic]
    parameters: Mapping[str, Parameter]

    def adapted(self, statistic: type[Statistic] | None = None, **parameters: Parameter) -> Family:
        """Return the family with another statistic, or with further parameters."""
        return Family(statistic or self.statistic, {**self.parameters, **parameters})

    def metric[Function: Callable[..., Any]](
        self,
        name: str,
        title: str,
        formula: Callable[..., Value],
        *,
        range: Range,
        other_ranges: Mapping[tuple[str, Any], Range] | None = None,
        best: Best = "high",
        no_skill: float | None = None,
        needs: Needs = "row",
        unit: Unit = "amount",
        constant: Callable[..., Any] | None = None,
        closed_form: str | None = None,
        scales: str | None = None,
        judging: Mapping[str, Any] | None = None,
        aliases: tuple[str, ...] = (),
        variants: Mapping[str, Mapping[str, Any]] | None = None,
        rate_of: tuple[str, str] | None = None,
        optimistic: bool = False,
        balanced: bool = False,
        blind: bool = False,
        check: Callable[..., None] | None = None,
        scorer: bool = True,
    ) -> Callable[[Function], Function]:
        """Declare the decorated function as a metric, and write its Parameters section.

        Parameters
        ----------
        name, title : str
            What code calls the metric, and what a chart calls it.
        formula : callable
            Takes the statistic and, by keyword, the options that the statistic does not take.
        range : tuple of float
            The smallest and the largest possible value.
        other_ranges : dict, optional
            The range under an option that rescales the metric, by the option's name and value.
        best : {"high", "low", "zero"}
            Which way the metric improves.
        no_skill : float, optional
            What a scorer returns on a fold whose `y_true` leaves the metric undefined.
        needs : {"row", "rows", "variety"}
            The least that a fold must hold. "variety" is both classes, or a `y_true` that varies.
        unit : {"index", "share", "amount", "log", "total"}
            How to write the value. A "total" grows with the rows, and "log" wants log axes.
        constant : callable, optional
            For a regression metric, takes `y_true`, the weights and any options that it names, and
            gives the best constant prediction. Without it, a report searches for that.
        closed_form : str, optional
            The name of an interval that needs no resampling.
        scales : str, optional
            The name of a loss, if the metric orders models on the same rows as that loss does.
            A report may then test either.
        judging : dict, optional
            Other defaults, or further options, for scorers and reports, which rank models.
        aliases : tuple of str
            Other names.
        variants : dict, optional
            Suffixes of the name, each with the options that it stands for.
        rate_of : tuple of str, optional
            For a plain proportion, the outcomes that are its successes and its failures: "tp",
            "fp", "fn", "tn", "right" or "wrong". It then gets Wilson's interval.
        optimistic : bool
            Whether noise pushes the value up, as it does a maximum. Intervals correct for that.
        balanced : bool
            Whether a rare class counts as much as any other. An interval then needs rows of each.
        blind : bool
            Whether the value ignores `y_true`. No segment is then called worse by it.
        check : callable, optional
            Takes all options by keyword, and refuses those that do not go together.
        scorer : bool
            False for a function whose result is not one number.
        """

        def declare(function: Function) -> Function:
            defaults = self._document(function)
            first, second = list(defaults)[:2]
            for argument in (first, second, "sample_weight"):
                del defaults[argument]
            metric = Metric(
                name=name, title=title, statistic=self.statistic, parameters=self.parameters,
                scales=scales, is_one_number=scorer, function=function, formula=formula,
                defaults=defaults, best=best, usual_range=range, other_ranges=other_ranges or {},
                no_skill=no_skill, needs=needs, unit=unit, constant=constant,
                closed_form=closed_form, aliases=aliases, rate_of=rate_of, optimistic=optimistic,
                balanced=balanced, blind=blind, judging=judging or {}, check=check,
                inputs=(first, second),
            )  # fmt: skip
            DECLARED[function] = metric
            for alias in (name, *aliases) if scorer else ():
                METRICS[alias] = metric
                for suffix, options in (variants or {}).items():
                    METRICS[f"{alias}_{suffix}"] = metric.bind(**options)
            return function

        return declare

    def _document(self, function: Callable[..., Any]) -> dict[str, Any]:
        """Add the Parameters section to a docstring, and return the parameters' defaults."""
        defaults, entries = {}, []
        for name, parameter in inspect.signature(function).parameters.items():
            default = "" if parameter.default is REQUIRED else f", default={parameter.default!r}"
            if parameter.kind is parameter.VAR_KEYWORD:
                entries.append(self.parameters[name].numpydoc(f"**{name}", ""))
            else:
                entries.append(self.parameters[name].numpydoc(name, default))
                defaults[name] = parameter.default
        section = "\n".join(["\nParameters", "-" * 10, *entries, "\nReturns\n"])
        function.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns\n", section, 1)
        return defaults


def compute[Result](function: Callable[..., Result], /, **arguments: Any) -> Result:
    """Run a declared metric on its function's arguments, which it passes as ``**locals()``."""
    metric = DECLARED[function]
    data = [arguments.pop(name) for name in (*metric.inputs, "sample_weight")]
    if chosen := {k: v for k, v in arguments.items() if v is not metric.defaults[k]}:
        metric = metric.bind(**chosen)
    return cast(Result, metric.value(metric.read(*data), stacklevel=4))


def find_metric(metric: Any) -> Metric | None:
    """Look up a name, a scorer's name or a metric function. Return None for a stranger."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, partial) and not metric.args:
        found = find_metric(metric.func)
        return found and found.bind(**metric.keywords)
    if not isinstance(metric, str):
        return DECLARED.get(metric) if inspect.isfunction(metric) else None
    name, at, percent = metric.partition("@")
    found = METRICS.get(name.removeprefix("neg_"))
    if at:
        found = METRICS.get(f"{name}_at_fraction", found)
    if found is None or (name.startswith("neg_") and found.best == "high"):
        return None
    if not at:
        return found
    if not re.fullmatch(r"\d*\.?\d+%", percent):
        raise ValueError(f"In {metric!r}, '@' must be followed by a percentage, as in 'lift@10%'.")
    # A metric that is read at a point has that point as its first option.
    point = next(iter(found.defaults), None)
    if point not in ("fraction", "fpr", "max_fpr", "precision"):
        raise ValueError(f"In {metric!r}, {name} takes no percentage after '@'.")
    return found.bind(**{point: float(f"{percent[:-1]}e-2")})


def lookup(metric: Any, /, **options: Any) -> Metric:
    """Look up one of our metrics and choose its options."""
    found = find_metric(metric)
    if found is None:
        hint = suggest(metric, METRICS) if isinstance(metric, str) else ""
        raise ValueError(f"{metric!r} is not a metric of sk_evalkit.{hint}")
    return with_options(found, options, metric)


def with_options(metric: Metric, options: Mapping[str, Any], spelling: Any) -> Metric:
    """Choose options that do not contradict those that the user's spelling of a metric implies."""
    for name in options.keys() & metric.options.keys():
        if not np.array_equal(options[name], metric.options[name]):
            raise ValueError(
                f"{spelling!r} already means {name}={metric.options[name]!r}, "
                f"which contradicts {name}={options[name]!r}."
            )
    return metric.bind(**options)


def refuse_unused(options: Iterable[str], taken: set[str], subject: str) -> None:
    """Refuse an option that nothing takes, since it is probably misspelt."""
    for option in options:
        if option not in taken:
            raise ValueError(f"{subject} the option {option!r}.{suggest(option, taken)}")


def get_metric(name: str) -> Callable[..., Any]:
    """Return the function behind a metric's name, alias or scorer name.

    Parameters
    ----------
    name : str
        Such as "ks", "rmse", "neg_log_loss", "f1_macro" or "lift@10%".

    Returns
    -------
    callable
        The metric function, with the options that the name implies. A loss stays positive.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.get_metric("mcc") is ek.matthews_corrcoef
    True
    >>> ek.get_metric("lift@25%")([1, 0, 1, 0], [4, 3, 2, 1])
    2.0
    """
    metric = lookup(name)
    return partial(metric.function, **metric.options) if metric.options else metric.function
