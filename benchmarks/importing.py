"""`penchant import` into SQLite against pandas, whole process against whole process.

python -m benchmarks.importing            1,000,000 ratings, grouped by user and in random order
python -m benchmarks.importing --large    10,000,000, beside a server that is read from and written to
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import command, print_table, timed
from tests.processes import serving

PANDAS = """
import sqlite3, sys, pandas
database = sqlite3.connect(sys.argv[2])
database.execute("CREATE TABLE ratings (user TEXT, item TEXT, rating REAL, time REAL, PRIMARY KEY (user, item))")
pandas.read_csv(sys.argv[1]).to_sql("ratings", database, if_exists="append", index=False)
database.commit()
"""
RATINGS_A_USER, ITEMS = 100, 20_011


def write_ratings(path: Path, count: int, *, shuffled: bool) -> Path:
    """Write distinct pairs a part at a time, since a child process inherits this one's peak memory."""
    rng = np.random.default_rng(0)
    order = rng.permutation(np.arange(count, dtype=np.int32)) if shuffled else np.arange(count, dtype=np.int32)
    with path.open("w") as file:
        file.write("user,item,rating,time\n")
        for rows in np.array_split(order, max(count // 100_000, 1)):
            users, nth = np.divmod(rows.astype(np.int64), RATINGS_A_USER)
            items = (users * 7919 + nth * (users % 199 + 1)) % ITEMS
            columns = users, items, rng.integers(1, 6, len(rows)), rng.integers(10**9, 17 * 10**8, len(rows))
            file.writelines(map("{},{},{},{}\n".format, *(column.tolist() for column in columns)))
    return path


def compare(folder: Path, count: int, repeats: int) -> None:
    rows = []
    for order in ("by user", "random"):
        file = write_ratings(folder / "ratings.csv", count, shuffled=order == "random")
        theirs, ours = [], []
        for _ in range(repeats):
            with TemporaryDirectory(dir=folder) as home:
                line = [sys.executable, "-c", PANDAS, file, Path(home, "pandas.db")]
                theirs.append(timed(lambda line=line: subprocess.run(line, check=True))[0])
                ours.append(command("import", file, "--json", PENCHANT_HOME=home))
        seconds, megabytes, output = min(ours)
        assert json.loads(output)["stored"] == count
        figures = f"{min(theirs):.2f}", f"{seconds:.2f}", f"{megabytes:.0f}", f"{min(theirs) / seconds:.2f}"
        rows.append([f"{count:,}", order, *figures])
    print_table(["ratings", "order", "pandas s", "our s", "our MB", "times faster"], rows)


def beside_a_server(folder: Path, count: int) -> None:
    os.environ["PENCHANT_HOME"] = str(folder / "home")
    command("import", write_ratings(folder / "first.csv", 2_000, shuffled=False))
    command("train", "--model", "als-bias")
    file = write_ratings(folder / "ratings.csv", count, shuffled=True)
    with serving("--no-trainer") as server, ThreadPoolExecutor(3) as pool:
        importing = pool.submit(command, "import", file, "--json")

        def meanwhile(send):
            """Return the seconds and the status of each request that is sent while the import runs."""
            answers = []
            while not importing.done():
                seconds, response = timed(lambda: send(len(answers)))
                answers.append((seconds, response.status_code))
                time.sleep(0.1)
            return answers

        client = server.client
        reading = pool.submit(meanwhile, lambda n: client.get("/v1/recommendations", params={"user": n}))
        posts = meanwhile(lambda n: client.post("/v1/ratings", json={"user": f"live-{n}", "item": 1, "rating": 5}))
        (seconds, megabytes, output), reads = importing.result(), reading.result()
        kept = sum(bool(server.get("/v1/ratings", user=f"live-{n}")["ratings"]) for n in range(len(posts)))
    print_table(
        ["ratings", "seconds", "MB"], [[f"{json.loads(output)['read']:,}", f"{seconds:.1f}", f"{megabytes:.0f}"]]
    )
    print_table(
        ["meanwhile", "sent", "succeeded", "kept", "slowest s"],
        [
            [name, len(answers), sum(status < 300 for _, status in answers), stored, f"{max(answers)[0]:.2f}"]
            for name, answers, stored in (("reads", reads, "-"), ("posts", posts, kept))
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("PENCHANT_DATABASE_URL", None)  # never a real store
    with TemporaryDirectory() as folder:
        if options.large:
            beside_a_server(Path(folder), 10_000_000)
        else:
            compare(Path(folder), 1_000_000, options.repeats)


if __name__ == "__main__":
    main()
