"""Has Dask's workers summarize a job's traces, each where it lies.

ktrace runs this with the arguments SCHEDULER KTRACE OPTION... --summary OPERAND..., and reads a
frame for each file from the output. If the status is not 0, the output is the reason."""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

BAD_INPUT = 3
FRAME = struct.Struct("=IIQ")
PATIENCE_S = 10
ROUNDS = 4
ASKED_AT_ONCE = 64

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


def describe(error: BaseException) -> str:
    if isinstance(error, asyncio.TimeoutError):
        return f"it did not answer in {PATIENCE_S} s"
    return f"{type(error).__name__}: {error}"


def ask(client: Any, workers: Iterable[str], function: Callable[..., Any],
        *arguments: object) -> dict[str, Any]:
    """Each worker's answer, or its exception. Asked all together, one that is frozen would keep
    the others' answers back."""
    def ask_one(worker: str) -> tuple[str, Any]:
        try:
            return worker, client.run(function, *arguments, workers=[worker],
                                      callback_timeout=PATIENCE_S)[worker]
        except Exception as error:
            return worker, error

    with ThreadPoolExecutor(ASKED_AT_ONCE) as threads:
        return dict(threads.map(ask_one, workers))


def find_holders(client: Any, operands: list[str]) -> tuple[dict[File, set[str]], dict[str, str]]:
    """The workers that have each file, and why the others could not tell."""
    holders: dict[File, set[str]] = {}
    troubles = {}
    workers = client.nthreads(callback_timeout=PATIENCE_S)
    for worker, answer in ask(client, workers, list_files, os.getcwd(), operands).items():
        if isinstance(answer, Exception):
            troubles[f"worker {worker}"] = describe(answer)
            continue
        for path, size, changed in answer:
            holders.setdefault((path, size, changed), set()).add(worker)
    return holders, troubles


def outcome_of(task: Any) -> tuple[int, bytes] | None:
    """None if it is worth another try."""
    import distributed

    try:
        status, said = task.result(timeout=PATIENCE_S)
        return status, said
    except (asyncio.TimeoutError, distributed.KilledWorker):
        return None
    except Exception as error:
        return BAD_INPUT, os.fsencode(f"its worker raised {describe(error)}")


def run_round(client: Any, command: list[str],
              holders: dict[File, set[str]]) -> Iterator[tuple[File, int, bytes]]:
    """Dask moves a lost worker's tasks to the file's other holders. With none left, or for a
    frozen worker, it would wait for ever."""
    import distributed

    tasks = {client.submit(summarize, command, os.getcwd(), file[0], workers=sorted(workers),
                           pure=False): file for file, workers in holders.items()}
    heard = time.monotonic()
    while tasks:
        try:
            distributed.wait(list(tasks), timeout=1)
        except asyncio.TimeoutError:
            pass
        alive = set(client.nthreads(callback_timeout=PATIENCE_S))
        for task, file in list(tasks.items()):
            if task.status in ("pending", "lost") and holders[file] & alive:
                continue
            if task.status in ("finished", "error") and (outcome := outcome_of(task)):
                yield (file, *outcome)
            del tasks[task]
            task.release()
            heard = time.monotonic()
        if time.monotonic() - heard > PATIENCE_S:
            busy = {worker for file in tasks.values() for worker in holders[file]}
            if any(isinstance(answer, Exception)
                   for answer in ask(client, busy & alive, os.getpid).values()):
                return
            heard = time.monotonic()


def run(scheduler: str, command: list[str],
        operands: list[str]) -> Iterator[tuple[str, int, bytes]]:
    import distributed

    with distributed.Client(scheduler, timeout=PATIENCE_S) as client:
        holders, troubles = find_holders(client, operands)
        if not holders:
            count = len(client.nthreads(callback_timeout=PATIENCE_S))
            raise OSError("; ".join([f"none of its {count} workers has {' '.join(operands)}",
                                     *map(": ".join, troubles.items())]))
        for worker, trouble in troubles.items():
            yield worker, BAD_INPUT, os.fsencode(trouble)
        left = set(holders)
        for _ in range(ROUNDS):
            for file, status, said in run_round(
                    client, command, {file: holders[file] for file in left if file in holders}):
                left.remove(file)
                yield file[0], status, said
            if not left:
                break
            holders = find_holders(client, operands)[0]
            if not left & set(holders):
                break
        for file in left:
            yield file[0], BAD_INPUT, b"the workers that had it were lost, or stopped answering"


def main() -> int:
    logging.disable()
    scheduler, *words = sys.argv[1:]
    split = words.index("--summary") + 1
    output = sys.stdout.buffer
    try:
        for path, status, said in run(scheduler, words[:split], words[split:]):
            name = os.fsencode(path)
            output.write(FRAME.pack(status, len(name), len(said)) + name + said)
        return 0
    except ImportError:
        reason = '--dask needs Dask in python3: pip install "dask[distributed]"'
    except asyncio.TimeoutError:
        reason = f"Dask's scheduler at {scheduler} has stopped answering"
    except (OSError, ValueError) as error:
        reason = f"Dask's scheduler at {scheduler}: {error}"
    output.seek(0)
    output.truncate()
    output.write(os.fsencode(" ".join(reason.split())))
    return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
