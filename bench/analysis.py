#!/usr/bin/env python3
"""How fast the collector and the analyser are. Needs GNU time, and no GPU.

Where there is an nsys, both tools read a sample's export, repeated to a million launches. With
--beside TRACE EXPORT, ktrace reads the one and nsys the other instead. To record those:

    echo steps 1000000 | ktrace run -o TRACE python3 bench/worker.py
    echo steps 1000000 | nsys profile -t cuda --export=sqlite python3 bench/worker.py
"""

import argparse
import gzip
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from common import BUILD, KTRACE, NSYS, ROOT, print_table

REPEATS = 5
MILLION = 1000000
PARTS = ("beside", "collector", "scaling", "kineto")
OTHERS = ROOT / "tests/recordings/others"
Cost = tuple[float, float]


def cost_of(command: Sequence[str]) -> Cost:
    """Seconds, and the megabytes of its largest process. A child of Python's own would count
    Python's memory too."""
    start = time.perf_counter()
    subprocess.run(["time", "-o", "kilobytes", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, int(Path("kilobytes").read_text()) / 1000


def compared(name: str, first: Sequence[str], second: Sequence[str],
             repeats: int = REPEATS) -> list[str]:
    """The two take turns, and the ratio is the median of those of the turns."""
    turns = [(cost_of(first), cost_of(second)) for _ in range(repeats)]
    cells = [f"{statistics.median(turn[side][0] for turn in turns):.2f} s, "
             f"{max(turn[side][1] for turn in turns):.0f} MB" for side in (0, 1)]
    return [name, *cells, f"{statistics.median(b[0] / a[0] for a, b in turns):.2f}"]


def numbers_from(*command: object) -> list[float]:
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]


def collect(path: str, launches: int, streams: int = 4, sites: int = 1,
            pattern: str = "steps") -> list[float]:
    Path(path).unlink(missing_ok=True)
    return numbers_from(BUILD / "bench/collect", BUILD / "kcollect", path, launches, streams, sites,
                        pattern)


def collector() -> None:
    turns = [collect("big.db", 2 * MILLION) +
             numbers_from(BUILD / "bench/plain_inserts", "plain.db", 2 * MILLION)
             for _ in range(REPEATS)]
    print_table(["Writer", "launches a second", "kcollect's share of that"], [
        [name, f"{2 / statistics.median(turn[side] for turn in turns):.2f} million",
         f"{statistics.median(turn[side] / turn[0] for turn in turns):.2f}"]
        for side, name in enumerate(("kcollect", "plain inserts", "the same with no journal"))])


def overlap(trace: str, *options: str) -> list[str]:
    return [KTRACE, "overlap", trace, *options]


def scaling() -> None:
    rows = []
    for name, pattern, *sizes in (
            ("1,000 streams, over 4", "steps", (MILLION, 4, 1), (MILLION, 1000, 1)),
            ("10,000 sites, over one", "steps", (MILLION, 4, 1), (MILLION, 4, 10000)),
            ("short-lived streams: 4 times the launches", "fleeting", (50000, 1, 1),
             (200000, 1, 1)),
            ("the same, from a million", "fleeting", (MILLION, 1, 1), (4 * MILLION, 1, 1)),
            ("a graph that forks, over a chain", "graph", (MILLION, 1, 1), (MILLION, 64, 1))):
        for path, (launches, streams, sites) in zip(("first.db", "second.db"), sizes):
            collect(path, launches, streams, sites, pattern)
        rows.append(compared(name, overlap("first.db"), overlap("second.db"), 3))
    collect("huge.db", 10 * MILLION)
    collect("small.db", MILLION // 10)
    rows.append(compared("a window of 10 million, over a trace of its size", overlap("small.db"),
                         overlap("huge.db", "--from", "30s", "--to", "30.55s")))
    print_table(["overlap", "the one", "the other", "ratio"], rows)


def commands(trace: str, chosen: Sequence[str]) -> None:
    """Each beside one scan of the same trace."""
    print_table(["Command", "kernels", "itself", "ratio"], [
        compared(" ".join([command, *options]), [KTRACE, "kernels", trace],
                 [KTRACE, command, trace, *options], 1) for command, *options in (
            ["overlap"], ["steps"], ["gaps"], ["whatif", "--remove", "launch-bound"],
            ["why", "500000"], ["timeline"], ["report", "-o", os.devnull],
            ["export", "--format", "perfetto", "-o", os.devnull], ["export", "--format", "csv"],
            ["sql", "SELECT * FROM kernels"]) if command in chosen or not chosen])


def kineto(path: Path) -> None:
    """Repeats a real trace's events until there are about 200 MB of them."""
    data = path.read_bytes()
    text = gzip.decompress(data) if path.suffix == ".gz" else data
    events = json.loads(text)["traceEvents"]
    with open("long.json", "w") as file:
        for repeat in range(200 * MILLION // len(text) + 1):
            for event in events:
                event["ts"] = round(event.get("ts", 0) + 10 * MILLION, 3)
                if "correlation" in event.get("args", {}):
                    event["args"]["correlation"] += MILLION
            file.write(("," if repeat else "[") + json.dumps(events)[1:-1])
        file.write("]")
    print_table(["PyTorch's JSON", "ktrace import", "bare yajl", "ratio"], [compared(
        path.name, [KTRACE, "import", "long.json", "-o", os.devnull],
        [str(BUILD / "bench/bare_yajl"), "long.json"])])


def repeated_export() -> tuple[str, str]:
    """An export of a million launches, and the same as a trace."""
    kernels, calls = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
    path = Path("repeated.sqlite")
    path.write_bytes(gzip.decompress((OTHERS / "launch-bound.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(path, isolation_level=None)) as export:
        count, start = export.execute(f"SELECT count(*), min(start) FROM {kernels}").fetchone()
        period, ids = export.execute(
            f"SELECT max(end) - ? + 20000, max(correlationId) FROM {calls}", [start]).fetchone()
        steps = {"start": period, "end": period, "correlationId": ids}
        for table in kernels, calls:
            columns = ", ".join(f"{name} + n * {steps[name]}" if name in steps else name
                                for _, name, *_ in export.execute(f"PRAGMA table_info({table})"))
            export.execute(
                f"WITH turns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turns LIMIT ?) "
                f"INSERT INTO {table} SELECT {columns} FROM turns CROSS JOIN {table} "
                f"WHERE start >= ? OR correlationId IN (SELECT correlationId FROM {kernels})",
                [MILLION // count - 1, start])
    subprocess.run([KTRACE, "import", path, "-o", "repeated.db"], check=True)
    return "repeated.db", str(path)


def beside(trace: str, export: str) -> None:
    nsys = NSYS or sys.exit("nsys is not on PATH, and KTRACE_NSYS names none")
    print_table(["Command", "ktrace", "nsys", "ratio"], [
        compared("overlap, and analyze", overlap(trace), [nsys, "analyze", export]),
        compared("kernels, and stats", [KTRACE, "kernels", trace],
                 [nsys, "stats", "-r", "cuda_gpu_kern_sum", export])])


def absolute(path: str) -> str:
    return os.path.abspath(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--beside", nargs=2, type=absolute, metavar=("TRACE", "EXPORT"))
    parser.add_argument("--kineto", type=absolute, metavar="FILE",
                        default=OTHERS / "launch-bound.json.gz")
    parser.add_argument("--commands", type=absolute, metavar="TRACE",
                        help="only time each command on this trace")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"of {', '.join(PARTS)}; or with --commands, a command")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if arguments.commands:
            return commands(arguments.commands, arguments.parts)
        if "beside" in parts and (arguments.beside or NSYS):
            beside(*(arguments.beside or repeated_export()))
        if "collector" in parts:
            collector()
        if "scaling" in parts:
            scaling()
        if "kineto" in parts:
            kineto(Path(arguments.kineto))


if __name__ == "__main__":
    main()
