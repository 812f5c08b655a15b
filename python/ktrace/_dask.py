"""Has Dask's workers summarize a job's traces, each where it lies.

ktrace runs this with the arguments SCHEDULER KTRACE OPTION... --summary OPERAND..., and reads a
frame for each file from the output. If the status is not 0, the output is the reason."""

from __future__ import annotations

import logging
import os
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

BAD_INPUT = 3
FRAME = struct.Struct("=IIQ")
PATIENCE_S = 10
ROUNDS = 4

# Hosts may each have a file of their own at one path, so its size and time are part of its name.
File = tuple[str, int, int]


def list_files(folder: str, operands: list[str]) -> list[File]:
    """Runs on each worker."""
    paths = []
    for operand in operands:
        if os.path.isdir(os.path.join(folder, operand)):
            paths += [os.path.join(operand, name)
                      for name in os.listdir(os.path.join(folder, operand))
                      if name[0] != "." and not name.endswith(("-wal", "-shm", "-journal"))]
        else:
            paths.append(operand)
    return [(path, os.path.getsize(whole), int(os.path.getmtime(whole)))
            for path in paths if os.path.isfile(whole := os.path.join(folder, path))]


def summarize(command: list[str], folder: str, path: str) -> tuple[int, bytes]:
    """Runs on a worker that has the file."""
    program = shutil.which(command[0]) or shutil.which("ktrace")
    if not program:
        return BAD_INPUT, b"its worker has no ktrace, at this one's path or on PATH"
    whole = os.path.join(folder, path)
    done = subprocess.run([program, *command[1:], "--", whole], capture_output=True, check=False)
    if done.returncode:
        return abs(done.returncode), done.stderr.replace(os.fsencode(whole), os.fsencode(path))
    return 0, done.stdout


def find_holders(client: Any, operands: list[str]) -> dict[File, set[str]]:
    holders: dict[File, set[str]] = {}
    for worker, files in client.run(list_files, os.getcwd(), operands, on_error="ignore").items():
        for path, size, time in files:
            holders.setdefault((path, size, time), set()).add(worker)
    return holders


def run_round(client: Any, command: list[str],
              holders: dict[File, set[str]]) -> Iterator[tuple[File, int, bytes]]:
    """Dask moves a lost worker's tasks to the file's other holders. With none left, it would wait
    for ever."""
    import distributed

    tasks = {client.submit(summarize, command, os.getcwd(), file[0], workers=sorted(workers),
                           pure=False): file for file, workers in holders.items()}
    while tasks:
        try:
            distributed.wait(list(tasks), timeout=1)
        except distributed.TimeoutError:
            pass
        alive = set(client.nthreads())
        for task, file in list(tasks.items()):
            if task.status == "finished":
                try:
                    status, said = task.result(timeout=PATIENCE_S)
                    yield file, status, said
                except distributed.TimeoutError:
                    pass
            elif task.status in ("pending", "lost") and holders[file] & alive:
                continue
            del tasks[task]
            task.cancel()


def run(scheduler: str, command: list[str],
        operands: list[str]) -> Iterator[tuple[File, int, bytes]]:
    import distributed

    with distributed.Client(scheduler, timeout=PATIENCE_S) as client:
        holders = find_holders(client, operands)
        if not holders:
            raise OSError(f"none of its {len(client.nthreads())} workers has {' '.join(operands)}")
        left = set(holders)
        for _ in range(ROUNDS):
            for result in run_round(client, command,
                                    {file: holders[file] for file in left if file in holders}):
                left.remove(result[0])
                yield result
            if left:
                holders = find_holders(client, operands)
        for file in left:
            yield file, BAD_INPUT, b"the workers that had it were lost"


def main() -> int:
    logging.disable()
    scheduler, *words = sys.argv[1:]
    split = words.index("--summary") + 1
    output = sys.stdout.buffer
    try:
        for (path, _, _), status, said in run(scheduler, words[:split], words[split:]):
            name = os.fsencode(path)
            output.write(FRAME.pack(status, len(name), len(said)) + name + said)
        return 0
    except ImportError:
        reason = '--dask needs Dask in python3: pip install "dask[distributed]"'
    except (OSError, ValueError) as error:
        reason = f"Dask's scheduler at {scheduler}: {error}"
    output.seek(0)
    output.truncate()
    output.write(os.fsencode(" ".join(reason.split())))
    return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
