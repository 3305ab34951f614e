"""Jobs that run side by side give what they would one after another."""

import multiprocessing
import os
import signal

import pytest

from ecgen.errors import CheckError
from ecgen.parallel import results_of

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def failing(message):
    def job():
        raise CheckError(message)

    return job


@needs_two_cores
def test_jobs_run_in_other_processes_and_keep_their_order():
    results = list(results_of([lambda number=number: (number, os.getpid()) for number in range(5)]))
    assert [number for number, _ in results] == list(range(5))
    assert os.getpid() not in {process for _, process in results}


@needs_two_cores
def test_a_job_starts_before_the_next_is_made():
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def jobs():
        yield lambda: sender.send("started")
        message = receiver.recv() if receiver.poll(60) else "not started"
        yield lambda: message

    assert list(results_of(jobs())) == [None, "started"]


def test_short_jobs_run_in_this_process():
    assert list(results_of([os.getpid] * 3, are_long=False)) == [os.getpid()] * 3


def test_the_first_failure_is_raised():
    with pytest.raises(CheckError, match="first"):
        list(results_of([lambda: 1, failing("first"), failing("second")]))


@needs_two_cores
def test_a_job_whose_process_is_killed_is_not_taken_as_done():
    parent = os.getpid()

    def dies_elsewhere():
        return "done here" if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)

    assert list(results_of([dies_elsewhere] * 9)) == ["done here"] * 9
