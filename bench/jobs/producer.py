"""Training on batches that threads make with NumPy, and hand over in a queue."""

import queue
import threading

import numpy as np
import torch
from clock import ADVISED, tick
from vision import learn, network

batches: queue.Queue[torch.Tensor] = queue.Queue(maxsize=2)
stopped = threading.Event()


def produce(seed: int) -> None:
    random = np.random.default_rng(seed)
    while not stopped.is_set():
        noise = random.standard_normal((128, 3, 64, 64), dtype=np.float32)
        batches.put(torch.from_numpy(noise).pin_memory())


model = network().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
labels = torch.randint(10, (128,), device="cuda")
threads = [threading.Thread(target=produce, args=(seed,)) for seed in range(6 if ADVISED else 1)]
for thread in threads:
    thread.start()
for _ in range(80):
    images = batches.get()  # the cause
    learn(model, optimizer, images.cuda(non_blocking=True), labels)
    tick()
stopped.set()
while any(thread.is_alive() for thread in threads):
    if not batches.empty():
        batches.get()
