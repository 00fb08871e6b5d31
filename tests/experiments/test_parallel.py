import os

import pytest

from sdrank.data.errors import InputError
from sdrank.experiments import parallel
from sdrank.experiments.parallel import run_jobs


@pytest.mark.parametrize("workers", [None, 1, 2])
def test_each_job_comes_back_with_its_own_result(workers):
    done = dict(run_jobs(lambda job: job**2, range(9), workers=workers, progress="Squares"))
    assert done == {job: job**2 for job in range(9)}


def test_short_runs_stay_here_and_long_ones_move_to_workers(monkeypatch):
    def processes():
        return dict(run_jobs(lambda job: os.getpid(), range(6)))

    assert set(processes().values()) == {os.getpid()}
    monkeypatch.setattr(parallel, "_needs_workers", lambda workers, done, *rest: done >= 2)
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 2)
    here = {job for job, process in processes().items() if process == os.getpid()}
    assert here == {0, 1}


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        list(run_jobs(abs, [1], workers=0))
