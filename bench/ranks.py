#!/usr/bin/env python3
"""Holds `ranks` and `whatif` against simulated jobs, and times `ranks` on a large one."""

import argparse
import json
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from common import KTRACE, print_table
from simulator import Plan, simulate

SHAPES = ((8, 1, 1), (1, 8, 1), (1, 1, 8), (2, 2, 2), (4, 4, 4), (8, 8, 4), (16, 8, 8))
FAULTS: dict[str, dict[str, Any]] = {
    "none": {},
    "a slow loader": {"delay_us": 60000},
    "a slow GPU": {"slowdown": 1.25},
    "pauses by chance": {"pause_us": 30000},
}


def report(*arguments: Any) -> Any:
    return json.loads(subprocess.check_output([KTRACE, *map(str, arguments), "--json"]))


def judge(sound: Plan, fault: str) -> list[str]:
    planted = sound.ranks * 5 // 8 + 1
    with tempfile.TemporaryDirectory() as folder:
        recorded = simulate(replace(sound, late=(planted,), **FAULTS[fault]), Path(folder))
        ranks = report("ranks", folder)
        job = report("whatif", folder, "--remove", "late-rank")["job"]
    late = ranks["late"] or {}
    named = "the planted rank" if late.get("rank") == planted else late.get("rank", "nobody")
    truth = simulate(sound)
    return [f"{sound.data}×{sound.tensor}×{sound.stages}", fault,
            f"{named}; {ranks['pattern']}; {(late or ranks['changing'] or {}).get('reason')}",
            f"{1 - truth / recorded:.1%}", f"{job['predicted_ns'] / truth - 1:+.2%}"]


def accuracy(most_ranks: int, seed: int) -> Iterator[list[str]]:
    for data, tensor, stages in SHAPES:
        if data * tensor * stages <= most_ranks:
            yield from (judge(Plan(data, tensor, stages, seed=seed), fault) for fault in FAULTS)


def lengthen(source: Path, repeats: int, period_ns: int) -> None:
    """Imports a trace, and repeats its rows."""
    trace = source.with_suffix(".db")
    subprocess.run([KTRACE, "import", source, "-o", trace], check=True, capture_output=True)
    source.unlink()
    with closing(sqlite3.connect(trace)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        ((correlations,),) = database.execute("SELECT max(correlation) FROM call")
        for series, table in ((0, "op"), (1, "call"), (6, "collective")):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")][1:]
            moved = {"start_ns": f"start_ns + n * {period_ns}",
                     "correlation": f"correlation + n * {2 * correlations}"}
            database.execute(
                "WITH turn(n) AS (SELECT 1 UNION ALL"
                f" SELECT n + 1 FROM turn WHERE n + 1 < {repeats})"
                f" INSERT INTO {table} ({', '.join(columns)})"
                f" SELECT {', '.join(moved.get(each, each) for each in columns)}"
                f" FROM turn CROSS JOIN {table}")
            database.execute(f"DELETE FROM block WHERE series = {series}")
            database.execute(f"INSERT INTO block SELECT {series}, min(id), max(id), min(start_ns),"
                             f" max(start_ns) + {period_ns} FROM {table}")


def measure(*arguments: Any) -> tuple[float, float, int]:
    """Its seconds, those of all its processes' CPU time, and the largest one's bytes."""
    began = time.perf_counter()
    user, system, kilobytes = subprocess.run(
        ["time", "-f", "%U %S %M", KTRACE, *arguments, "--json"], stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE, check=True).stderr.split()[-3:]
    return time.perf_counter() - began, float(user) + float(system), int(kilobytes) * 1024


def scale(folder: Path, data: int, launches: int) -> Iterator[list[str]]:
    plan = Plan(data, 8, 8, steps=1, kernels=16, late=(data * 40 + 1,), slowdown=1.25, drift=0)
    if not folder.exists():
        period_ns = int(simulate(plan, folder)) + 50000
        sources = list(folder.glob("*.json"))
        repeats = -(-launches // min(each.read_text().count('"kernel"') for each in sources))
        with ProcessPoolExecutor() as pool:
            list(pool.map(lengthen, sources, [repeats] * plan.ranks, [period_ns] * plan.ranks))
    for command in ("kernels", "ranks") * 2:
        seconds, cpu_seconds, size = measure(command, folder)
        yield [command, f"{seconds:.1f} s", f"{cpu_seconds:.1f} s", f"{size / 1e6:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1024, help="at most so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=Path, metavar="FOLDER", help="time a job, kept there")
    parser.add_argument("--launches", type=int, default=100000, help="of each of its ranks")
    options = parser.parse_args()
    if options.scale:
        print_table(("Command", "Time", "CPU time", "Memory"),
                    scale(options.scale, options.ranks // 64, options.launches))
    else:
        print_table(("Data×tensor×stages", "Fault", "Named", "True gain", "Error of the span"),
                    accuracy(options.ranks, options.seed))


if __name__ == "__main__":
    main()
