"""Sharing work out among the processor's cores."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]  # given results, a title and a total


def no_progress(results: Iterable[T], _title: str, _total: int) -> Iterable[T]:
    return results


def results_of(jobs: Sequence[Callable[[], T]], on_all_cores: bool) -> Iterable[T]:
    """Run the jobs, and yield their results in order as they come.

    Other processes take about a second to start, so `on_all_cores` pays only for long work.
    """
    if not on_all_cores:
        return (job() for job in jobs)
    from joblib import Parallel, delayed

    # Or glibc hands every image's memory back to the kernel, and faults it in for the next.
    os.environ.setdefault("MALLOC_TOP_PAD_", str(32 << 20))
    results: Iterable[T] = Parallel(-1, return_as="generator")(delayed(job)() for job in jobs)
    return results
