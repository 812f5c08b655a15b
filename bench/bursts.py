#!/usr/bin/env python3
"""What the cheap ways of recording cost on this machine's GPU. Needs PyTorch and torchvision."""

import json
import os
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from common import KTRACE, print_table
from tracing import (MIB, NEVER, RESTING, TRACED, UNTRACED, Worker, run_parts, summary_of,
                     tell_all)

ASLEEP = TRACED | {"KAGENT_START": "paused"}
COPIES = 3
BATCHES = 40


def value_of(trace: str, query: str) -> float:
    output = subprocess.check_output([KTRACE, "sql", trace, query, "--json"])
    return float(json.loads(output)["rows"][0][0])


def launch_times(workers: Sequence[Worker], rounds: int) -> list[float]:
    """Whatever else the host does only adds to a launch, so the quickest batches show its cost."""
    seen: list[list[float]] = [[] for _ in workers]
    for turn in range(rounds):
        for index in random.Random(turn).sample(range(len(workers)), len(workers)):
            seen[index] += workers[index].ask(f"batches {BATCHES}")
    return [statistics.quantiles(each, n=50)[0] for each in seen]


def side_threads_ns(worker: Worker) -> int:
    """The processor time of all its threads but the first."""
    tasks = Path(f"/proc/{worker.process.pid}/task")
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks.iterdir()
               if task.name != str(worker.process.pid))


def rest(rounds: int) -> None:
    """Two processes differ by more than a rest costs. So each is held against itself, before an
    attach and after its first burst, and the untraced ones show how far the host drifted."""
    settings = {"untraced": UNTRACED, "asleep": ASLEEP, "resting after an attach": ASLEEP,
                "resting": RESTING}
    workers = [Worker(variables | {"KAGENT_OUTPUT": f"{name}{copy}.db"})
               for name, variables in settings.items() for copy in range(COPIES)]
    tell_all(workers, "empty 1000")
    time.sleep(3)
    pin = f"pin {max(os.sched_getaffinity(0))}"
    tell_all(workers, pin)
    before = launch_times(workers, rounds)
    woken = workers[2 * COPIES:3 * COPIES]
    attachers = [subprocess.Popen([KTRACE, "attach", str(worker.process.pid), "--every", NEVER,
                                   "-o", f"{copy}.db"], stderr=subprocess.PIPE)
                 for copy, worker in enumerate(woken)]
    for attacher, worker in zip(attachers, woken):
        next(iter(attacher.stderr or ()))
        worker.ask("empty 1000")
    time.sleep(3)
    tell_all(workers, pin)
    after = launch_times(workers, rounds)
    used_ns = [side_threads_ns(worker) for worker in workers]
    time.sleep(2)
    shares = [(side_threads_ns(worker) - ns) / 2e9 for worker, ns in zip(workers, used_ns)]
    print_table(["An empty launch, in ns", "before", "after", "other threads, of a core"], [
        [name, *(", ".join(f"{seconds * 1e9:.0f}" for seconds in times[at:at + COPIES])
                 for times in (before, after)), f"{max(shares[at:at + COPIES]):.3%}"]
        for name, at in zip(settings, range(0, len(workers), COPIES))])
    for attacher in attachers:
        attacher.send_signal(signal.SIGINT)
        attacher.communicate()
    for worker in workers:
        worker.end()


def soak(bursts: int) -> None:
    worker = Worker(TRACED | {"KAGENT_OUTPUT": "bursts.db", "KAGENT_EVERY": "50ms",
                              "KAGENT_DURATION": "25ms"})
    worker.ask("train 10")
    first = done = value_of("bursts.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'")
    while done - first < bursts:
        worker.ask("train 1000")
        done = value_of("bursts.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'")
        resident, device = worker.ask("memory")
        print(f"{done - first:.0f} bursts, {resident / MIB:.1f} MiB resident, "
              f"{device / MIB:.0f} MiB on the GPU", flush=True)
    worker.end()
    print("kernels recorded, and records lost: {}, {}\n".format(*summary_of("bursts.db")))


def graphs(rounds: int) -> None:
    workers = {"untraced": Worker(UNTRACED)} | {
        way: Worker(TRACED | {"KAGENT_OUTPUT": f"{way}.db", "KAGENT_GRAPHS": way})
        for way in ("nodes", "whole")}
    tell_all(list(workers.values()), "storm 4000")
    turns = [[worker.ask("storm 200000")[0] for worker in workers.values()] for _ in range(rounds)]
    print_table(["Graphs", "a storm of empty kernels, over untraced"], [
        [name, f"{statistics.median(turn[side] / turn[0] for turn in turns):.2f}"]
        for side, name in enumerate(workers)])
    for worker in workers.values():
        worker.end()


if __name__ == "__main__":
    run_parts(__doc__, {"rest": (rest, 15), "soak": (soak, 1000), "graphs": (graphs, 5)})
