"""A mixture of experts that asks the GPU for each expert's tokens."""

import torch
from clock import ADVISED, tick
from torch import nn

WIDTH, EXPERTS = 1024, 8


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.router = nn.Linear(WIDTH, EXPERTS)
        self.experts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(EXPERTS))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        choices = self.router(tokens).argmax(1)
        mixed = torch.zeros_like(tokens)
        if ADVISED:
            counts = (choices[:, None] == torch.arange(EXPERTS, device="cuda")).sum(0)
            groups = choices.argsort().split(counts.tolist())
        for number, expert in enumerate(self.experts):
            rows = groups[number] if ADVISED else torch.where(choices == number)[0]  # the cause
            mixed.index_add_(0, rows, expert(tokens[rows]).relu())
        return tokens + mixed


model = nn.Sequential(*(Layer() for _ in range(4))).cuda()
with torch.no_grad():
    for _ in range(50):
        model(torch.randn(8192, WIDTH, device="cuda"))
        tick()
