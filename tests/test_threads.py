import pytest
from threadpoolctl import threadpool_limits

from samecar.threads import in_threads, thread_count


@pytest.mark.parametrize(
    ("jobs", "most", "share"), [(1, None, 4), (2, None, 2), (1, 1, 1), (2, 1, 1)]
)
def test_blas_has_its_share_until_the_jobs_are_done(jobs, most, share):
    with threadpool_limits(4, "blas"):
        assert (
            in_threads(lambda _: thread_count(), range(jobs), most_for_blas=most) == [share] * jobs
        )
        assert thread_count() == 4


def test_results_are_watched_as_they_come():
    events = []

    def watch(results):
        for result in results:
            events.append("seen")
            yield result

    in_threads(events.append, "ab", most=1, watch=watch)
    assert events == ["a", "seen", "b", "seen"]
