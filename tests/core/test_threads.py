import loky
import pytest

from scorpion_env._support.threads import interrupted_by, run_in_chunks, thread_count


def test_the_default_number_of_threads_keeps_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    assert (thread_count(None), thread_count(5)) == (1, 5)


def test_a_check_that_raises_stops_the_work_and_is_passed_on():
    begun = []

    def work(rows, stop):
        begun.append(rows.start)
        while not stop[0]:
            pass

    def check():
        if begun:
            raise LookupError("cancelled")

    with interrupted_by(check), pytest.raises(LookupError, match="cancelled"):
        run_in_chunks(work, 10, 1, threads=1)
    assert begun == [0]
    run_in_chunks(lambda rows, _: begun.append(rows.start), 2, 1, threads=1)
    assert begun == [0, 0, 1]
