"""Memory, failures and latency of one worker while its model is swapped under load, on ML-1M.

    python -m benchmarks.swaps [--swaps 100] [--keep FOLDER]

It needs wrk and pandas. `benchmarks.serving retrain` measures reads while a trainer runs.
"""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.load import Server
from benchmarks.measure import print_table
from benchmarks.serving import TOP, Bench

ROWS = 5


def megabytes(server: Server) -> tuple[float, float]:
    """Return what is resident of the server's own memory, and of the files that it maps."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    own, mapped = (int(kilobytes) / 1024 for kilobytes in re.findall(r"Rss(?:Anon|File):\s*(\d+)", status))
    return own, mapped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--swaps", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="where to keep the trained store, as for benchmarks.serving")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / "ml-1m"
        bench = Bench.prepare(folder, lambda: data.read(data.FILES["ml-1m"]).events, seconds=3)
        with bench.penchant("--no-trainer") as server:
            requests, done = bench.requests(TOP), 0
            rows = [(done, server.measure(requests, bench.seconds), megabytes(server))]
            while done < options.swaps:
                with server.loaded(requests) as load:
                    for _ in range(max(options.swaps // ROWS, 1)):
                        # Activating loads, checks and swaps in a version anew, even the one that serves.
                        server.client.post("/v1/admin/models/v1/activate", timeout=60).raise_for_status()
                        done += 1
                rows.append((done, load, megabytes(server)))
    print_table(
        ["swaps so far", "requests/s", "p99 ms", "failed", "own MB", "mapped MB"],
        [
            [done, f"{load.per_second:,.0f}", f"{load.p99_ms:.1f}", load.failed, f"{own:.0f}", f"{mapped:.0f}"]
            for done, load, (own, mapped) in rows
        ],
    )


if __name__ == "__main__":
    main()
