"""Folds of one row or one group neither make skill up nor hide it."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier

import sk_evalkit as ek

NOISE, Y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2
AMOUNTS = np.random.default_rng(1).gamma(2, size=60)
METRICS = pytest.mark.parametrize("metric", ["roc_auc", "mcc", "accuracy", "normalized_gini"])


def setting(metric, signal):
    if metric == "normalized_gini":
        return Ridge(), DummyRegressor(), NOISE + signal * AMOUNTS[:, None], AMOUNTS
    return LogisticRegression(), DummyClassifier(), NOISE + signal * Y[:, None], Y


def findings(*arguments, metric, cv=None, **options):
    cv = cv or LeaveOneOut()
    report = ek.evaluate(*arguments, cv=cv, metrics=[metric], random_state=0, **options)
    return " ".join(report.findings)


@METRICS
@pytest.mark.parametrize(("signal", "said"), [(0, "from the folds alone"), (2, "lead is real")])
def test_a_lead_over_a_dummy_needs_skill(metric, signal, said):
    model, dummy, X, y = setting(metric, signal)
    assert said in findings({"dummy": dummy, "model": model}, X, y, metric=metric)


@METRICS
def test_so_does_a_verdict_against_it(metric):
    model, dummy, X, y = setting(metric, 0)
    assert "no better or worse" in findings(model, X, y, metric=metric, baseline=dummy)
    assert "no better or worse" in findings(dummy, X, y, metric=metric, baseline=model)
    assert "beats the baseline" in findings(
        model, *setting(metric, 2)[2:], metric=metric, baseline=dummy
    )


@pytest.mark.parametrize("metric", ["accuracy", "brier"])
def test_a_dummy_still_leads_a_model_that_overfits(metric):
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(1000, 3)), rng.random(1000) < 0.15
    models = {"dummy": DummyClassifier(), "nearest": KNeighborsClassifier(1)}
    said = findings(models, X, y, metric=metric, cv=5)
    assert "dummy leads" in said
    assert "lead is real" in said


def test_the_pooled_baseline_is_not_turned_against_the_rows():
    metrics = ["mcc", "accuracy", "balanced_accuracy"]
    report = ek.evaluate(LogisticRegression(), NOISE, Y, cv=LeaveOneOut(), metrics=metrics)
    assert report.table["baseline"].tolist() == approx([0, 0.5, 0.5])
    assert sum("keeps one for all folds" in note for note in report.notes) == 1


@pytest.mark.parametrize(("sign", "said"), [(1, "beats chance: pooled AUC"), (0, "no better than")])
def test_skill_between_groups_counts(sign, said):
    rng, groups = np.random.default_rng(0), np.arange(600) // 15
    level, other = rng.normal(size=(2, 40))[:, groups]
    y = rng.random(600) < 1 / (1 + np.exp(-3 * level))
    X = np.column_stack([sign * level, other, rng.normal(size=600)])
    options = {"metric": "roc_auc", "cv": LeaveOneGroupOut(), "groups": groups}
    assert said in findings(LogisticRegression(), X, y, **options)


class Backward(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


def test_a_model_that_is_backward_in_every_group_is_still_told():
    X, y = np.random.default_rng(0).normal(size=(600, 1)), np.arange(600) % 2
    options = {"metric": "roc_auc", "cv": LeaveOneGroupOut(), "groups": np.arange(600) // 15}
    assert "ranks the rows backwards" in findings(Backward(), X + y[:, None], y, **options)


@pytest.mark.parametrize("n_rows", [20, 40, 50])
def test_few_rows_give_noise_no_lead_either(n_rows):
    models = {"model": LogisticRegression(), "dummy": DummyClassifier()}
    X = np.random.default_rng(0).normal(size=(n_rows, 1))
    assert "lead is real" not in findings(models, X, Y[:n_rows], metric="roc_auc")


def test_a_reversal_that_folds_could_cause_is_named_as_doubtful():
    y = np.arange(400) % 2
    X = (0.6 * y + np.random.default_rng(0).normal(size=400))[:, None]
    assert "check that its high scores" in findings(Backward(), X, y, metric="roc_auc", cv=50)
