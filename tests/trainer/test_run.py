import threading

import pytest

from penchant_trainer.run import Run


def test_jobs_run_side_by_side_and_answer_in_order():
    together = threading.Barrier(3, timeout=60)

    def work(job):
        together.wait()
        return -job

    assert Run(threads=3).each(work, iter(range(9))) == [-job for job in range(9)]


def test_a_job_may_share_out_work_of_its_own():
    run = Run(threads=2)
    assert run.each(lambda count: sum(run.each(abs, range(count))), [3, 4, 5]) == [3, 6, 10]


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_on_any_thread_is_raised_once_no_job_is_running(failing):
    together, ended = threading.Barrier(2, timeout=60), []

    def work(job):
        together.wait()
        ended.append(job)
        return 1 / (job - failing)

    with pytest.raises(ZeroDivisionError):
        Run(threads=2).each(work, range(2))
    assert sorted(ended) == [0, 1]
