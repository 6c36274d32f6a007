"""Timing a piece of work in a process of its own, and printing it beside a peer's."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate
from threadpoolctl import threadpool_limits


class Measured(NamedTuple):
    seconds: float
    accuracy: float  # RMSE or nDCG
    megabytes: float = 0.0  # the peak of the whole process, its data included


class Comparison(NamedTuple):
    work: str
    peer: str
    theirs: Measured
    ours: Measured


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Return the least time that the work took, and its result. Repeat it to leave compiling out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def isolated(work: Callable[..., Measured], *arguments: Any, **options: Any) -> Measured:
    """Call a module-level function in a new process, with BLAS and OpenMP on one thread, and add its peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_on_one_thread, work, arguments, options).result()


def _on_one_thread(work: Callable[..., Measured], arguments: Any, options: Any) -> Measured:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the libraries that `work` imports
    with threadpool_limits(1):
        return work(*arguments, **options)._replace(megabytes=_megabytes(resource.getrusage(resource.RUSAGE_SELF)))


def command(*arguments: object, **environment: object) -> tuple[float, float, str]:
    """Run `penchant` with these arguments; return its seconds, its peak megabytes and its output."""
    line = [Path(sys.executable).with_name("penchant"), *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    start = time.perf_counter()
    with subprocess.Popen(line, env=variables, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), line)
    return time.perf_counter() - start, _megabytes(usage), output


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n", flush=True)


def print_comparisons(comparisons: Iterable[Comparison], accuracy: str = "RMSE") -> None:
    def cells(side: Measured) -> list[str]:
        return [f"{side.seconds:.2f}", f"{side.megabytes:.0f}", f"{side.accuracy:.4f}"]

    print_table(
        ["work", "peer", "its s", "its MB", f"its {accuracy}", "our s", "our MB", f"our {accuracy}", "times faster"],
        [
            [work, peer, *cells(theirs), *cells(ours), f"{theirs.seconds / ours.seconds:.2f}"]
            for work, peer, theirs, ours in comparisons
        ],
    )
