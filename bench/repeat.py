#!/usr/bin/env python3
"""Makes a long trace from a real recording of one process: its start, and then its later steps over
and over. Without steps, it repeats what lies between waits for the whole device."""

import argparse
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from common import KTRACE

SERIES = {"op": 0, "call": 1, "overhead": 2, "annotation": 3, "sample": 5}
BLOCK_ROWS = 4096


def launch_at(trace: sqlite3.Connection, start_ns: int) -> tuple[int, int]:
    """The start and the correlation of the call behind the operation that starts then."""
    start, correlation = trace.execute(
        "SELECT call.start_ns, correlation FROM op JOIN call USING (correlation) "
        "WHERE op.start_ns = ?", [start_ns]).fetchone()
    return start, correlation


def repeat_rows(trace: sqlite3.Connection, table: str, first: tuple[int, int], end: tuple[int, int],
                turns: int) -> None:
    place, side = ("correlation", 1) if table == "op" else ("start_ns", 0)
    shifts = {"id": "NULL", "start_ns": f"start_ns + n * {end[0] - first[0]}",
              "correlation": f"correlation + n * {end[1] - first[1]}"}
    columns = ", ".join(shifts.get(name, name)
                        for _, name, *_ in trace.execute(f"PRAGMA table_info({table})"))
    trace.executescript(f"""
        DELETE FROM {table} WHERE {place} >= {end[side]};
        CREATE TEMP TABLE turn AS SELECT * FROM {table} WHERE {place} >= {first[side]};
        WITH turns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turns LIMIT {turns})
            INSERT INTO {table} SELECT {columns} FROM turns CROSS JOIN turn;
        DROP TABLE turn;
        DELETE FROM block WHERE series = {SERIES[table]};
        WITH firsts(n) AS (SELECT 1 UNION ALL SELECT n + {BLOCK_ROWS} FROM firsts
                           WHERE n + {BLOCK_ROWS} <= (SELECT max(id) FROM {table}))
            INSERT INTO block SELECT {SERIES[table]}, n, max(id), min(start_ns),
                                     max(start_ns + duration_ns)
            FROM firsts CROSS JOIN {table} WHERE id BETWEEN n AND n + {BLOCK_ROWS - 1} GROUP BY n;
        """)


def extend_summary(trace: sqlite3.Connection, first_ns: int, end_ns: int, turns: int) -> None:
    """What windows know of the rest of the run must cover the new rows."""
    added_ns = turns * (end_ns - first_ns)
    trace.executescript(f"""
        DELETE FROM call_span WHERE first_ns >= {end_ns};
        UPDATE call_span SET last_ns = min(last_ns, {end_ns}) + {added_ns}
            WHERE last_ns >= {first_ns};
        UPDATE buffer SET end_ns = NULL WHERE end_ns >= {end_ns};
        UPDATE buffer SET last_use_ns = {end_ns + added_ns} WHERE last_use_ns >= {first_ns};
        """)


def device_wide_waits(trace: sqlite3.Connection) -> list[tuple[int, int]]:
    """The start and the correlation of each."""
    return trace.execute("SELECT start_ns, correlation FROM calls "
                         "WHERE name LIKE 'cuCtxSynchronize%' ORDER BY 1").fetchall()


def repeat(recording: Path, path: Path, operations: int) -> None:
    path.unlink(missing_ok=True)
    subprocess.run([KTRACE, "import", recording, "-o", path], check=True, capture_output=True)
    report = json.loads(subprocess.check_output([KTRACE, "steps", path, "--json"]))
    steps = report["devices"][0]["steps"]
    with closing(sqlite3.connect(path, isolation_level=None)) as trace:
        trace.execute("PRAGMA journal_mode = OFF")
        if steps:
            first, end = (launch_at(trace, steps["each"][at]["start_ns"]) for at in (2, -1))
        else:
            first, end = (device_wide_waits(trace)[at] for at in (2, -2))
        turns = operations // trace.execute(
            "SELECT count(*) FROM op WHERE correlation >= ? AND correlation < ?",
            [first[1], end[1]]).fetchone()[0]
        for table in SERIES:
            repeat_rows(trace, table, first, end, turns)
        extend_summary(trace, first[0], end[0], turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("trace", type=Path)
    parser.add_argument("operations", type=int)
    arguments = parser.parse_args()
    repeat(arguments.recording, arguments.trace, arguments.operations)


if __name__ == "__main__":
    main()
