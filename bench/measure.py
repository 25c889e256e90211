"""Times one task in a process of its own engine, and compares answers."""

import math
import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engines import Runner, prepare
from model import FILE_FDW, Rows
from suites import SUITES

# Very short runs vary the most, so they repeat until they have taken this long together.
ENOUGH_SECONDS = 0.1
# Unless --repeats says otherwise, a task runs this often, or until it has taken this long.
USUAL_REPEATS = 3
PATIENCE_SECONDS = 1.5
# A task is cancelled at this many points of its run.
CANCELS = 8


@dataclass(frozen=True)
class Job:
    suite: str
    case: str
    engine: str
    path: Path
    repeats: int | None
    settings: Sequence[str]


@dataclass
class Outcome:
    seconds: float | None = None
    rows: Rows = ()
    megabytes: float | None = None
    cancel_delay: float | None = None
    fault: str | None = None


def time_once(runner: Runner, way: Callable[[], object]) -> float:
    runner.reset()
    began = time.perf_counter()
    way()
    return time.perf_counter() - began


def best_time(runner: Runner, job: Job) -> float:
    first, way = min(((time_once(runner, way), way) for way in runner.ways()), key=lambda t: t[0])
    times = [first]

    def wants_more() -> bool:
        if sum(times) < ENOUGH_SECONDS and len(times) < 200:
            return True
        if job.repeats and job.engine != FILE_FDW:
            return len(times) < job.repeats
        return len(times) < USUAL_REPEATS and sum(times) < PATIENCE_SECONDS

    while wants_more():
        times.append(time_once(runner, way))
    return min(times)


def run_job(job: Job) -> Outcome:
    case = next(case for case in SUITES[job.suite].cases if case.name == job.case)
    task = case.tasks[job.engine]
    try:
        with closing(prepare(job.engine, task, case.table, job.path, job.settings)) as runner:
            seconds = best_time(runner, job)
            outcome = Outcome(seconds, megabytes=runner.peak_megabytes(), rows=runner.answer())
            if SUITES[job.suite].shows_cancels:
                moments = (seconds * (n + 0.5) / CANCELS for n in range(CANCELS))
                outcome.cancel_delay = max(map(runner.cancel_delay, moments))
            return outcome
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in Polars is no Exception
        cause = error.__context__ or error
        return Outcome(fault=f"{type(cause).__name__}: {str(cause).strip().splitlines()[0]}")


class Workers:
    """A process for each engine: Polars fixes its threads on import, and any may crash."""

    def __init__(self) -> None:
        self.pools: dict[str, ProcessPoolExecutor] = {}

    def run(self, job: Job) -> Outcome:
        if job.engine not in self.pools:
            self.pools[job.engine] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.pools[job.engine].submit(run_job, job).result()
        except BrokenExecutor:
            del self.pools[job.engine]
            return Outcome(fault="its process died")

    def close(self) -> None:
        for pool in self.pools.values():
            pool.shutdown()


def same_value(left: Any, right: Any) -> bool:
    # Sums of floats depend on their order, and the peers' averages are floats.
    if None not in (left, right) and (isinstance(left, float) or isinstance(right, float)):
        return math.isclose(left, right, rel_tol=1e-9)
    return bool(left == right)


def difference(rows: Rows, expected: Rows) -> str | None:
    """Say how two answers differ, whatever the order of their rows."""
    if len(rows) != len(expected):
        return f"{len(rows)} rows against {len(expected)}"

    def in_order(answer: Rows) -> Rows:
        return sorted(answer, key=lambda row: [(value is None, value) for value in row])

    for row, other in zip(in_order(rows), in_order(expected), strict=True):
        if len(row) != len(other) or not all(map(same_value, row, other)):
            return f"{row!s:.300} against {other!s:.300}"
    return None
