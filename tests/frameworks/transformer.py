"""Trains a small transformer, whose steps are so short that launching sets the pace."""

import torch
from torch import nn
from torch.nn import functional

WORDS, WIDTH, HEADS, LAYERS, LENGTH, BATCH, STEPS = 1000, 128, 4, 3, 64, 8, 16


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.spread = nn.Linear(WIDTH, 3 * WIDTH)
        self.gather = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        heads = self.spread(x).view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
        return self.gather(mixed.transpose(1, 2).reshape(x.shape))


class FeedForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        return self.down(functional.gelu(self.up(x)))


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.attention = Attention()
        self.feed_forward = FeedForward()

    def forward(self, x):
        x = x + self.attention(self.norms[0](x))
        return x + self.feed_forward(self.norms[1](x))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, WORDS)

    def forward(self, words):
        x = self.embed(words)
        for layer in self.layers:
            x = layer(x)
        return self.head(x)


def train(model, optimizer, text):
    optimizer.zero_grad()
    scores = model(text[:, :-1])
    loss = functional.cross_entropy(scores.flatten(0, 1), text[:, 1:].flatten())
    loss.backward()
    optimizer.step()


def main():
    model = Transformer().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    text = torch.randint(WORDS, (BATCH, LENGTH + 1), device="cuda")
    for _ in range(STEPS):
        train(model, optimizer, text)
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()
