"""Parts of the interval methods whose effect is too small for a simulation to show."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import sk_evalkit as ek
from sk_evalkit.inference.class_averages import linearize
from sk_evalkit.inference.design import Design
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.sample import Sample
from sk_evalkit.inference.spread import MEAN, Spread
from sk_evalkit.scoring.resolve import as_metric


def sample_of(name, y, *models, **options):
    metric = as_metric(name, **options)
    rows = [metric.predictions(y, one) for one in models]
    return Sample([metric], rows, Resampling(n_resamples=2000, random_state=0))


def test_the_jackknife_has_one_degree_of_freedom_less_than_rows():
    assert Spread(np.arange(12.0), Design(12, None, None, None), MEAN).freedom == 11


def test_a_class_average_is_linearised_alike_for_counts_and_repeated_rows():
    rng, metric = np.random.default_rng(0), as_metric("average_precision", average="macro")
    y, scores, counts = np.arange(30) % 3, rng.random((30, 3)), rng.integers(1, 4, 30)

    def linearised(y, scores, weights):
        rankings = metric.read(y, scores, weights)
        return linearize(
            metric, rankings, metric.value(rankings), Design(len(y), weights, None, "counts")
        )

    counted = linearised(y, scores, 1.0 * counts)
    repeated = linearised(y.repeat(counts), scores.repeat(counts, axis=0), None)
    assert abs(counted.bias) > 1e-4
    assert counted.residuals.repeat(counts) == approx(repeated.residuals)


@pytest.mark.parametrize(("n_classes", "is_biased"), [(2, False), (3, True)])
def test_only_an_average_over_many_classes_is_corrected_for_bias(n_classes, is_biased):
    y = np.arange(60) % n_classes
    assert sample_of("f1_macro", y, np.sort(y)).cells(0)[0].is_biased == is_biased


def test_many_rows_are_resampled_as_few_totals():
    rng = np.random.default_rng(0)
    y = rng.random(50_000) < 0.3
    sample = sample_of("average_precision", y, y + rng.normal(size=50_000))
    assert 300 < sample.cells(0)[0].table.shape[1] < 1500
    assert sample.replicates(0).centre[0] == approx(sample.estimates[0][0], abs=3e-3)


def test_the_levels_of_a_profit_do_not_depend_on_its_currency():
    rng = np.random.default_rng(0)
    y = rng.random(5000) < 0.1
    score = y + rng.normal(size=5000)
    large, small = (
        sample_of("max_profit", y, score, tp_value=9 * unit, fp_value=-unit).cells(0)[0].table
        for unit in (1, 2.0**-20)
    )
    assert np.array_equal(large.indices, small.indices)


def test_each_unseen_row_swings_the_rate_of_its_own_class():
    y, called = np.repeat([1, 1, 0, 0], [15, 5, 70, 10]), np.repeat([1, 0, 0, 1], [15, 5, 70, 10])
    doubt = sample_of("balanced_accuracy", y, called).replicates(0).doubt
    assert doubt == approx([np.mean(np.square([1 / 21 / 2, 1 / 81 / 2]))])


def test_a_pair_of_models_is_resampled_without_unseen_rows():
    y = np.repeat([1, 0], [10, 90])
    drawn = sample_of("recall", y, y, np.roll(y, 3)).replicates(0).drawn
    assert (drawn[0] == 1).all()


def test_a_share_that_no_resample_changes_may_yet_be_lower():
    y = np.arange(60) % 3
    result = ek.confidence_interval("top_k_accuracy", y, np.eye(3)[y] + [0.3, 0.2, 0.1], k=2)
    assert (result.low, result.high) == approx((0.025 ** (1 / 60), 1))


def test_a_recall_gets_no_unseen_rows_for_rare_predictions():
    y = np.arange(60) % 3
    doubt = sample_of("recall_macro", y, np.where(np.arange(60) < 6, y, 0)).replicates(0).doubt
    assert doubt == approx([(1 / 21 / 3) ** 2])


def test_two_lists_without_a_hit_may_still_differ():
    rows = np.arange(500)
    found = ek.compare("lift@10%", (rows % 25 == 0) & (rows < 300), rows, rows % 400 + rows // 2)
    assert found.difference == 0
    assert found.low < -0.5
