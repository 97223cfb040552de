"""Properties that every metric in the registry has."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek
from sk_evalkit._registry import METRICS
from sk_evalkit._statistics.base import Additive
from tests.samples import (
    CLASSIFICATION,
    NAMES,
    SUPERVISED,
    at_scale,
    names_where,
    needed_options,
    over,
    sample_for,
)


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-12)


@over(SUPERVISED)
def test_blocks_and_threads_change_nothing(name):
    sample, weights = sample_for(name), np.random.default_rng(1).uniform(0.2, 3, 60)
    expected = [sample(), sample(sample_weight=weights)]
    with at_scale():
        assert [sample(), sample(sample_weight=weights)] == close(expected)


@over(NAMES)
def test_row_order(name):
    sample, rng = sample_for(name), np.random.default_rng(1)
    order, weights = rng.permutation(60), rng.uniform(0.2, 3, 60)
    assert sample.take(order)() == close(sample())
    assert sample.take(order)(sample_weight=weights[order]) == close(sample(sample_weight=weights))


@over(NAMES)
@pytest.mark.parametrize("seed", range(3))
def test_weights_repeat_and_delete_rows(name, seed):
    sample = sample_for(name, seed=seed)
    weights = np.random.default_rng(seed).integers(4, size=60)
    assert sample(sample_weight=weights) == close(sample.take(np.arange(60).repeat(weights))())


@over([name for name in SUPERVISED if METRICS[name].unit != "total"])
@pytest.mark.parametrize("scale", [1e-12, 1 / 60, 1e15])
def test_scale_of_weights(name, scale):
    sample = sample_for(name)
    weights = np.random.default_rng(1).integers(1, 4, size=60)
    assert sample(sample_weight=scale * weights) == close(sample(sample_weight=weights))


@over(CLASSIFICATION)
@pytest.mark.parametrize(
    "classes", [["no", "yes", "z"], ["z", "a", "m"], [7, -3, 100], [2.0, 1.0, 0.0]]
)
def test_relabelling_classes(name, classes):
    sample, classes = sample_for(name), np.array(classes)
    second, options = sample.second, {}
    if sample.response == "labels":
        second = classes[second]
    if sample.first.max() == 2 and sample.response != "labels":
        options["labels"] = classes
    elif "pos_label" in sample.metric.defaults and sample.first.max() == 1:
        options["pos_label"] = classes[1]
    assert sample(classes[sample.first], second, **options) == close(sample())


@over(CLASSIFICATION)
def test_text_labels_give_the_value_or_ask_for_pos_label(name):
    sample, classes = sample_for(name), np.array(["bad", "good", "ugly"])
    second = classes[sample.second] if sample.response == "labels" else sample.second
    try:
        value = sample(classes[sample.first], second)
    except ValueError:
        with pytest.raises(ValueError, match=r"pos_label.*'bad', 'good'"):
            sample(classes[sample.first], second)
        return
    assert value == close(sample())
    if "pos_label" in sample.metric.defaults and sample.first.max() == 1:
        flipped = second if sample.response == "labels" else 1 - second
        if name != "expected_calibration_error":  # which end of a bin is closed shows in it
            assert sample(classes[sample.first], flipped, pos_label="bad") == close(value)


@over(names_where(lambda metric: metric.statistic.response == "clusters"))
@pytest.mark.parametrize("clusters", [[2, 0, 1], [10**9, 5, 77], ["b", "c", "a"]])
def test_renumbering_clusters(name, clusters):
    sample = sample_for(name)
    assert sample(sample.first, np.array(clusters)[sample.second]) == close(sample())


def in_pandas(array):
    index = np.arange(len(array))[::-1]
    return pd.Series(array, index=index) if array.ndim == 1 else pd.DataFrame(array, index=index)


def in_polars(array):
    return pl.Series(array) if array.ndim == 1 else pl.DataFrame(array, orient="row")


def strided_read_only(array):
    view = np.repeat(array, 2, axis=0)[::2]
    view.flags.writeable = False
    return view


CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda array: tuple(array.tolist()),
    "narrow": lambda array: array.astype(np.float32 if array.dtype.kind == "f" else np.uint8),
    "float": lambda array: array.astype(float),
    "object": lambda array: array.astype(object),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "strided": strided_read_only,
    "fortran": np.asfortranarray,
    "column": lambda array: array.reshape(len(array), -1),
    "masked": np.ma.masked_array,
    "pandas": in_pandas,
    "frame": pd.DataFrame,
    "nullable": lambda array: in_pandas(array).convert_dtypes(),
    "arrow": lambda array: in_pandas(array).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda array: in_pandas(array).astype("category"),
    "polars": in_polars,
    "polars frame": lambda array: in_polars(array.reshape(len(array), -1)),
}


@over(NAMES)
def test_containers(name):
    sample = sample_for(name)
    weights = np.random.default_rng(1).integers(1, 200, size=60)
    plain, weighted = sample(), sample(sample_weight=weights)
    for kind, convert in CONTAINERS.items():
        data = convert(sample.first), convert(sample.second)
        assert sample(*data) == close(plain), kind
        assert sample(*data, sample_weight=convert(weights)) == close(weighted), kind


@over(NAMES)
def test_inputs_untouched(name):
    sample = sample_for(name)
    arrays = sample.first, sample.second, np.random.default_rng(1).uniform(1, 3, 60)
    before = [array.copy() for array in arrays]
    sample()
    sample(sample_weight=arrays[2])
    for array, copy in zip(arrays, before, strict=True):
        np.testing.assert_array_equal(array, copy)


@over(NAMES)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_range(name):
    low, high = METRICS[name].range
    for seed in range(12):
        sample = sample_for(name, n=5 + 3 * seed, seed=seed)
        weights = np.random.default_rng(seed).lognormal(0, 3, len(sample.first))
        for second in (sample.second, sample.second[::-1]):
            value = sample(sample.first, second, sample_weight=weights)
            assert type(value) is float
            assert np.isnan(value) or low <= value <= high


@over([name for name in SUPERVISED if name != "selection_rate"])  # it ignores y_true
def test_direction(name):
    sample = sample_for(name, n=600)
    shuffled = sample(
        sample.first,
        1.5 * sample.second[::-1] if sample.response == "values" else sample.second[::-1],
    )
    assert sample.metric.as_score(sample()) > sample.metric.as_score(shuffled)


@over(NAMES)
def test_bad_input_is_named(name):
    sample = sample_for(name)
    first, second = sample.metric.inputs
    for value in (np.nan, np.inf, None, pd.NA):
        for place, argument in enumerate((first, second)):
            data = [sample.first, sample.second]
            data[place] = data[place].astype(float if isinstance(value, float) else object)
            data[place][7] = value
            with pytest.raises(
                ValueError, match={"y1": "y_true", "y2": "y_pred"}.get(argument, argument)
            ):
                sample(*data)
    with pytest.raises(ValueError, match="inconsistent lengths"):
        sample(sample.first, sample.second[:-1])
    with pytest.raises(ValueError, match=r"empty|0 sample"):
        sample(sample.first[:0], sample.second[:0])
    ones = np.ones(60)
    for weights, cause in [
        (-ones, "negative"),
        (0 * ones, "zero"),
        (ones[1:], "lengths"),
        (np.nan * ones, "NaN"),
    ]:
        with pytest.raises(ValueError, match=f"sample_weight.*{cause}|{cause}.*sample_weight"):
            sample(sample_weight=weights)


@over(CLASSIFICATION)
def test_targets_that_are_not_labels(name):
    sample = sample_for(name)
    with pytest.raises(ValueError, match=r"[Mm]ultilabel"):
        sample(np.eye(4, dtype=int)[sample.first], sample.second)
    with pytest.raises(ValueError, match="y_true holds continuous"):
        sample(sample.first + 0.5, sample.second)
    with pytest.raises(ValueError, match="row ids"):
        sample(np.arange(30_000), np.arange(30_000))


@over(SUPERVISED)
@pytest.mark.parametrize("constant", [0, 1])
def test_constant_truth_gives_a_number_or_nan_with_one_warning(name, constant, recwarn):
    sample = sample_for(name)
    options = {"labels": [0, 1, 2]} if sample.second.ndim > sample.first.ndim else {}
    if name == "mean_gamma_deviance":
        constant += 1
    value = sample(np.full_like(sample.first, constant, dtype=int), sample.second, **options)
    assert [warning.category for warning in recwarn] in ([], [UndefinedMetricWarning])
    assert np.isfinite(value) or (np.isnan(value) and "because" in str(recwarn[0].message))


@over(SUPERVISED)
def test_resampled_totals_equal_repeated_rows(name):
    sample = sample_for(name)
    metric = sample.metric.bind(**needed_options(name))
    weights = np.random.default_rng(2).uniform(1, 3, 60)
    statistic = metric.read(sample.first, sample.second, weights)
    if not isinstance(statistic, Additive):
        pytest.skip("resampled by rows")
    metric.value(statistic)
    counts = np.random.default_rng(3).integers(3, size=(60, 4))
    batch = metric.quietly(statistic.with_totals(statistic.contributions().T @ counts))
    expected = [sample(sample_weight=weights * times) for times in counts.T]
    assert batch == (close(expected) if statistic.is_exact else pytest.approx(expected, abs=0.01))


@over(NAMES)
def test_declaration(name):
    function = METRICS[name].function
    assert getattr(ek, function.__name__) is function
    assert function.__name__ in ek.__all__
    for heading in ("Parameters\n---", "Returns\n---", ">>> ek."):
        assert heading in function.__doc__
    parameters = list(inspect.signature(function).parameters.values())
    assert all(p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) for p in parameters[2:])
    for option in METRICS[name].defaults:
        with pytest.raises(ValueError, match=option):
            METRICS[name].bind(**{option: object()})
