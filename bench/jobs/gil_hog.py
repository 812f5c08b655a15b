"""A thread computes metrics in pure Python beside the training loop."""

import multiprocessing
import threading
from typing import Any

import torch
from clock import ADVISED, tick
from vision import batch, learn, network


def count_words(done: Any) -> None:
    while not done.is_set():
        sum(len(str(number)) for number in range(20000))  # the cause


finished = multiprocessing.Event()
kind: Any = multiprocessing.get_context("fork").Process if ADVISED else threading.Thread
helper = kind(target=count_words, args=(finished,))
model = network(128, 1).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
images, labels = batch(256)
learn(model, optimizer, images, labels)
helper.start()
for _ in range(15):
    learn(model, optimizer, images, labels)
    tick()
finished.set()
helper.join()
