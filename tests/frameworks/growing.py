"""Attends over a sequence that grows, for which cuDNN makes a new plan at each step."""

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def attend(tokens):
    heads = (tokens @ weights).view(1, -1, 3, 8, 64).permute(2, 0, 3, 1, 4)
    mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
    return mixed[:, :, -1].reshape(1, 1, -1).tanh()


weights = torch.randn(512, 3 * 512, device="cuda", dtype=torch.bfloat16) / 32
sequence = torch.randn(1, 16, 512, device="cuda", dtype=torch.bfloat16)
with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    for _ in range(16):
        sequence = torch.cat([sequence, attend(sequence)], 1)
torch.cuda.synchronize()
