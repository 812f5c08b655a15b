#!/usr/bin/env python3
"""What the cheap ways of recording cost on this machine's GPU. Needs PyTorch and torchvision."""

import json
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from common import FLOOR, KTRACE, print_table
from tracing import MIB, TRACED, UNTRACED, Worker, run_parts, summary_of, take_turns, tell_all

ASLEEP = TRACED | {"KAGENT_START": "paused"}
NEVER = "100000h"
COPIES = 3
BATCHES = 20
STEPS = 5


def value_of(trace: str, query: str) -> float:
    output = subprocess.check_output([KTRACE, "sql", trace, query, "--json"])
    return float(json.loads(output)["rows"][0][0])


def quickest(workers: Sequence[Worker], rounds: int) -> list[tuple[float, float]]:
    """For each, the seconds of an empty launch and of a training step. Whatever else the host does
    only adds to those, so the quickest of many show their cost."""
    launches: list[list[float]] = [[] for _ in workers]
    steps: list[list[float]] = [[] for _ in workers]
    for turn in range(rounds):
        for index in random.Random(turn).sample(range(len(workers)), len(workers)):
            launches[index] += workers[index].ask(f"batches {BATCHES}")
            steps[index] += [workers[index].ask("resnet 1") for _ in range(STEPS)]
    return [(statistics.quantiles(own, n=50)[0], statistics.quantiles(its_steps, n=10)[0])
            for own, its_steps in zip(launches, steps)]


def side_threads_ns(worker: Worker) -> int:
    """The processor time of all its threads but the first."""
    tasks = Path(f"/proc/{worker.process.pid}/task")
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks.iterdir()
               if task.name != str(worker.process.pid))


def rest(rounds: int) -> None:
    """Two processes differ by more than a rest costs. So each is held against itself, before an
    attach and after its first burst, and those that sleep on show how far the host drifted."""
    workers = [Worker(ASLEEP) for _ in range(2 * COPIES)]
    tell_all(workers, "resnet 10")
    before = quickest(workers, rounds)
    attachers = [subprocess.Popen([KTRACE, "attach", str(worker.process.pid), "--every", NEVER,
                                   "--duration", "100ms", "-o", f"{copy}.db"],
                                  stderr=subprocess.PIPE)
                 for copy, worker in enumerate(workers[COPIES:])]
    for attacher, worker in zip(attachers, workers[COPIES:]):
        next(iter(attacher.stderr or ()))
        worker.ask("resnet 5")
    time.sleep(2)
    after = quickest(workers, rounds)
    used_ns = [side_threads_ns(worker) for worker in workers]
    time.sleep(1)
    print_table(["Agent", "a launch", "then", "a step", "then", "other threads, of a core"], [
        ["asleep" if index < COPIES else "resting",
         *(cell for load, unit in ((0, 1e6), (1, 1e3)) for cell in (
             f"{before[index][load] * unit:.2f}",
             f"{after[index][load] / before[index][load] - 1:+.1%}")),
         f"{(side_threads_ns(worker) - used_ns[index]) / 1e9:.2%}"]
        for index, worker in enumerate(workers)])
    for attacher in attachers:
        attacher.send_signal(signal.SIGINT)
        attacher.communicate()
    for worker in workers:
        worker.end()


def soak(bursts: int) -> None:
    worker = Worker(TRACED | {"KAGENT_OUTPUT": "bursts.db", "KAGENT_EVERY": "50ms",
                              "KAGENT_DURATION": "25ms"})
    worker.ask("resnet 10")
    first = done = value_of("bursts.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'")
    while done - first < bursts:
        worker.ask("resnet 1000")
        done = value_of("bursts.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'")
        resident, device = worker.ask("memory")
        print(f"{done - first:.0f} bursts, {resident / MIB:.1f} MiB resident, "
              f"{device / MIB:.0f} MiB on the GPU", flush=True)
    worker.end()
    print("kernels recorded, and records lost: {}, {}".format(*summary_of("bursts.db")))
    print("operations without their call:", value_of(
        "bursts.db", "SELECT count(*) FROM op WHERE correlation NOT IN "
                     "(SELECT correlation FROM call)"), "\n")


def graphs(rounds: int) -> None:
    ways = {"untraced": UNTRACED} | {
        f"CUPTI alone, recording {kind}": {"CUDA_INJECTION64_PATH": FLOOR, "FLOOR_SETTING": kind}
        for kind in ("nothing", "graphs", "graphs-and-peers")} | {
        f"--graphs {way}": TRACED | {"KAGENT_OUTPUT": "graphs.%p.db", "KAGENT_GRAPHS": way}
        for way in ("whole", "nodes")}
    settings = {name: [Worker(variables) for _ in range(COPIES)]
                for name, variables in ways.items()}
    workers = [worker for copies in settings.values() for worker in copies]
    tell_all(workers, "storm 4000")
    columns = [take_turns(settings, load, 20000, rounds) for load in ("chain", "storm")]
    print_table(["Time added", "in one stream", "in four"],
                zip(["(a kernel's own time)", *settings], *columns))
    for worker in workers:
        worker.end()


if __name__ == "__main__":
    run_parts(__doc__, {"rest": (rest, 15), "soak": (soak, 1000), "graphs": (graphs, 20)})
