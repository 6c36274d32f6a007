"""One `gibbs` fit of synthetic ratings: here, and sharded among Dask workers of one thread each, on loopback.

    python -m benchmarks.cluster [--millions 20] [--iterations 100] [--keep FOLDER]

It takes about 6 minutes, and needs Linux.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.measure import print_table
from benchmarks.planted import Planted, parsed, planted
from tests.clusters import DaskCluster


def here(files: Planted, iterations: int) -> list[str]:
    _, megabytes, result = files.evaluate("--test", files.test, iterations=iterations)
    return ["none: every core here", f"{result['fit_seconds']:.1f}", f"{result['rmse']:.6f}", f"{megabytes:.0f}"]


def sharded(files: Planted, iterations: int, workers: int) -> list[str]:
    with DaskCluster(workers) as dask, ThreadPoolExecutor(1) as pool:
        options = "--test", files.test, "--cluster", dask.address
        files._replace(train=files.test).evaluate(*options, iterations=1)  # the workers load their kernels
        before = _sent()
        fitting, held, peak = pool.submit(files.evaluate, *options, iterations=iterations), [0], 0
        while not fitting.done():
            time.sleep(2)
            held = max(held, dask.entries_held(), key=sum)
            peak = max(peak, *(psutil.Process(each.process.pid).memory_info().rss for each in dask.workers))
        _, megabytes, result = fitting.result()
    shares = ", ".join(f"{count / sum(held):.1%}" for count in held)
    figures = f"{result['fit_seconds']:.1f}", f"{result['rmse']:.6f}", f"{megabytes:.0f}", f"{peak / 2**20:.0f}"
    return [str(workers), *figures, shares, f"{(_sent() - before) / iterations / 2**20:.0f}"]


def _sent() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=20)
    parser.add_argument("--iterations", type=int, default=100)
    with parsed(parser) as options:
        work = planted(options.keep, options.millions), options.iterations
        print_table(
            ["workers", "fit s", "RMSE", "trainer MB", "a worker's MB", "ratings held", "MB sent, over the sweeps"],
            [here(*work), sharded(*work, 1), sharded(*work, 2)],
        )
