"""Threads give the same results, leave the process's limits alone, and stop when asked."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_info, threadpool_limits

import sk_evalkit as ek
from sk_evalkit._statistics import threads
from sk_evalkit._statistics.threads import product, thread_budget, threaded_map


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(threads, "THREADED_SIZE", 0)
    monkeypatch.setattr(threads, "thread_budget", lambda: 2)


def blas_limits():
    return [one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"]


def test_thread_budget_follows_the_limits_of_a_search():
    with threadpool_limits(1):
        assert thread_budget() == 1
    with parallel_config("loky", inner_max_num_threads=1):
        assert Parallel(2)([delayed(thread_budget)()]) == [1]
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_budget).result() == 1


@pytest.mark.usefixtures("two_threads")
def test_results_come_in_order_from_other_threads():
    with threaded_map(1) as map_:
        results = list(map_(lambda job: (job, threading.current_thread()), range(20)))
    assert [job for job, _ in results] == list(range(20))
    assert threading.main_thread() not in [thread for _, thread in results]


@pytest.mark.usefixtures("two_threads")
def test_a_limit_that_starts_during_our_work_and_ends_after_it_restores_the_right_one():
    with threadpool_limits(2, "blas"):
        before = blas_limits()
        with threaded_map(1):
            as_kmeans_does = threadpool_limits(1, "blas")
        as_kmeans_does.restore_original_limits()
        assert blas_limits() == before


@pytest.mark.usefixtures("two_threads")
def test_an_interrupt_neither_waits_for_jobs_nor_starts_more():
    release, started, finished = threading.Event(), [], []

    def job(number):
        started.append(number)
        if number == 0:
            raise KeyboardInterrupt
        finished.append(release.wait(5))

    with pytest.raises(KeyboardInterrupt), threaded_map(1) as map_:
        list(map_(job, range(100)))
    assert not finished
    release.set()
    assert len(started) <= 3


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize("name", ["silhouette", "dunn", "dbcv"])
def test_a_python_distance_runs_where_ctrl_c_reaches_it(name):
    seen = set()

    def distance(a, b):
        seen.add(threading.current_thread())
        return abs(a[0] - b[0])

    ek.get_metric(name)(*make_blobs(30, random_state=0), metric=distance)
    assert seen == {threading.main_thread()}


@pytest.mark.parametrize(("rows", "others", "depth"), [(3, 5, 2), (383, 301, 12), (50, 700, 130)])
def test_a_product_in_pieces(rows, others, depth):
    left, right = (np.random.default_rng(n).normal(size=(n, depth)) for n in (rows, others))
    np.testing.assert_allclose(product(left, right), left @ right.T, atol=1e-12)
