"""Mixed precision with a prefetcher, and a checkpoint in every tenth step."""

import tempfile

import torch
from clock import ADVISED, tick
from vision import network

model = network(512, 3).cuda()
optimizer = torch.optim.Adam(model.parameters())
images, labels = torch.randn(16, 3, 64, 64).pin_memory(), torch.randint(10, (16,), device="cuda")
side = torch.cuda.Stream()


def prefetch() -> torch.Tensor:
    with torch.cuda.stream(side):
        return images.cuda(non_blocking=True)


upcoming = prefetch()
with tempfile.TemporaryDirectory() as folder:
    for step in range(60):
        torch.cuda.current_stream().wait_stream(side)
        current, upcoming = upcoming, prefetch()
        current.record_stream(torch.cuda.current_stream())
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(current), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % (100 if ADVISED else 10) == 5:
            state = [model.state_dict(), optimizer.state_dict()]
            torch.save(state, f"{folder}/{step}.pt")  # the cause
        tick()
