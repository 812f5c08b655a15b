"""For each line of input, times a few launch-bound steps of each small model, as a multiple of a
yardstick that needs only the processor. The line names the core to run on, or is empty."""

import json
import os
import sys
import time

from counted import MODELS, repeat

BURSTS = {"small-transformer": 6, "small-resnet": 3}


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def yardstick():
    return seconds_of(lambda: sorted(str(number * number) for number in range(10000)))


def cost_of(training, steps):
    before = yardstick()
    return seconds_of(lambda: repeat(training.step, steps=steps)) / (before + yardstick()) * 2


trainings = {name: MODELS[name]() for name in BURSTS}
for each in trainings.values():
    repeat(each.step, "warm-up", 80)
for line in sys.stdin:
    for thread in os.listdir("/proc/self/task") if line.strip() else ():
        os.sched_setaffinity(int(thread), {int(line)})
    print(json.dumps({name: cost_of(trainings[name], steps) for name, steps in BURSTS.items()}),
          flush=True)
