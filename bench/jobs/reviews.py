"""Fine-tunes a small BERT on reviews that are kept as lines of JSON."""

import json
import re
import zlib
from typing import Any

import torch
import transformers
from clock import ADVISED, tick

LENGTH = 256


def encode(lines: list[str]) -> Any:
    reviews = [json.loads(line) for line in lines]
    pieces = [re.findall(r"\w{1,4}", review["text"].lower()) for review in reviews]
    numbers = [[zlib.crc32(piece.encode()) % 8000 for piece in each] for each in pieces]
    return (torch.tensor([each[:LENGTH] for each in numbers]),
            torch.tensor([review["stars"] for review in reviews]))


lines = [json.dumps({"stars": i % 5, "text": " ".join(f"Remark{i * j}" for j in range(600))})
         for i in range(48)] * 66
loader = torch.utils.data.DataLoader(lines, batch_size=48, shuffle=True, collate_fn=encode,
                                     num_workers=4 if ADVISED else 0, pin_memory=ADVISED)
model = transformers.BertForSequenceClassification(transformers.BertConfig(
    vocab_size=8000, hidden_size=256, num_hidden_layers=4, num_attention_heads=4,
    intermediate_size=1024, num_labels=5)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
for words, stars in loader:  # the cause
    model(words.cuda(non_blocking=True), labels=stars.cuda(non_blocking=True)).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    tick()
