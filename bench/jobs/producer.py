"""Training on batches that threads make with NumPy, and hand over in a queue."""

import queue
import threading

import numpy as np
import torch
from clock import ADVISED, tick
from vision import learn, network

batches: queue.Queue[torch.Tensor] = queue.Queue(maxsize=2)


def produce(seed: int) -> None:
    random = np.random.default_rng(seed)
    while True:
        noise = random.standard_normal((128, 3, 64, 64), dtype=np.float32)
        batches.put(torch.from_numpy(noise).pin_memory())


model = network().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
labels = torch.randint(10, (128,), device="cuda")
for seed in range(6 if ADVISED else 1):
    threading.Thread(target=produce, args=(seed,), daemon=True).start()
for _ in range(80):
    images = batches.get()  # the cause
    learn(model, optimizer, images.cuda(non_blocking=True), labels)
    tick()
