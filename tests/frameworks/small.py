"""A small network: small.py eager|compile|graphs|ranks. Among the ranks, the second is slow."""

import os
import sys
import time

import torch
from torch.cuda import nvtx

import job

MODE = sys.argv[1]


def train():
    optimizer.zero_grad()
    forward(inputs).square().mean().backward()
    optimizer.step()


def train_among_ranks():
    with nvtx.range("load"):
        time.sleep(0.03 * torch.distributed.get_rank())
    train()
    torch.cuda.synchronize()


def captured():
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        train()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        train()
    return graph.replay


job.await_turn()
if MODE == "ranks":
    # NCCL lets two ranks share a GPU only if it takes them for two hosts.
    os.environ.update(NCCL_HOSTID=os.environ["RANK"], NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    torch.distributed.init_process_group("nccl")
forward = model = torch.nn.Sequential(*(
    layer for _ in range(4) for layer in (torch.nn.Linear(256, 256), torch.nn.GELU()))).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
inputs = torch.randn(256, 256).cuda()
if MODE == "compile":
    forward = torch.compile(model)
elif MODE == "ranks":
    forward = torch.nn.parallel.DistributedDataParallel(model)
job.run(captured() if MODE == "graphs" else train_among_ranks if MODE == "ranks" else train,
        lambda: model[0].weight.sum().item())
if MODE == "ranks":
    torch.distributed.destroy_process_group()
