"""Four ranks that share one GPU: python3 parallel.py [late|fixed|pipeline|graph|hang] [PROFILE]

Pairs of ranks split each layer, and the two pairs average their gradients. With `late`, rank 3
prepares each batch slowly. PROFILE is a folder for torch.profiler's traces."""

import contextlib
import os
import sys
import time

import numpy as np
import torch
import torch.distributed as dist

MODE = sys.argv[1]
RANK = int(os.environ["RANK"])
STEPS = 12
# NCCL refuses two ranks of one host on one GPU.
os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
torch.cuda.set_device(0)
dist.init_process_group("nccl", device_id=torch.device("cuda:0") if MODE == "graph" else None)
layer_group = [dist.new_group(ranks) for ranks in ([0, 1], [2, 3])][RANK // 2]
data_group = [dist.new_group(ranks) for ranks in ([0, 2], [1, 3])][RANK % 2]
weights = torch.randn(2048, 2048, device="cuda")
rows = torch.randn(32, 2048, device="cuda")


def prepare():
    np.sort(np.random.default_rng(0).random(4000000 if MODE == "late" and RANK == 3 else 1000))


def learn():
    hidden = torch.tanh(rows @ weights)
    dist.all_reduce(hidden, group=layer_group)
    gradient = (hidden @ weights).sum(dim=0)
    dist.all_reduce(gradient, group=data_group)
    weights.sub_(gradient, alpha=1e-9)


def pass_on():
    """Each stage takes rows from the one before, and then all shift their sums round a ring."""
    if RANK > 0:
        dist.recv(rows, RANK - 1)
    hidden = torch.tanh(rows @ weights)
    if RANK < 3:
        dist.send(hidden, RANK + 1)
    mine, theirs = hidden.sum(dim=0), torch.empty(2048, device="cuda")
    for work in dist.batch_isend_irecv([dist.P2POp(dist.isend, mine, (RANK + 1) % 4),
                                        dist.P2POp(dist.irecv, theirs, (RANK - 1) % 4)]):
        work.wait()
    dist.all_gather_into_tensor(torch.empty(4, 2048, device="cuda"), theirs)


step = pass_on if MODE == "pipeline" else learn
prepare()
dist.barrier()
step()
torch.cuda.synchronize()
if MODE == "graph":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        learn()
    step = graph.replay

profiler = torch.profiler.profile(with_stack=True) if sys.argv[2:] else contextlib.nullcontext()
with profiler:
    dist.barrier()
    torch.cuda.profiler.start()
    began = time.perf_counter()
    for number in range(STEPS):
        prepare()
        if MODE == "hang" and RANK == 2 and number == 5:
            time.sleep(600)
        step()
        torch.cuda.synchronize()
    if RANK == 0:
        print("seconds", time.perf_counter() - began, flush=True)
    torch.cuda.profiler.stop()
if sys.argv[2:]:
    profiler.export_chrome_trace(f"{sys.argv[2]}/rank{RANK}.json")
if MODE == "graph":
    graph.reset()
dist.destroy_process_group()
