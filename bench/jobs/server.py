"""Four threads serve requests from a queue, which come far apart. There is nothing to advise."""

import queue
import random
import threading
import time

import torch
from clock import tick
from vision import batch, network

model = network(128).cuda().eval()
requests: queue.Queue[torch.Tensor | None] = queue.Queue()


def serve() -> None:
    while (request := requests.get()) is not None:
        with torch.no_grad():
            model(request).argmax(1).tolist()
        tick()


images = batch(128)[0]
threads = [threading.Thread(target=serve) for _ in range(4)]
for thread in threads:
    thread.start()
for count in range(40):
    requests.put(images)
    time.sleep(random.uniform(0.015, 0.035) + 0.1 * (count < 4))
for thread in threads:
    requests.put(None)
