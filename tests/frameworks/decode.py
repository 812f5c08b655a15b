"""A transformers model, with random weights, generates text token by token."""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

import job

job.await_turn()
model = GPT2LMHeadModel(GPT2Config(n_layer=4, n_embd=256, n_head=4)).cuda().eval()
prompt = torch.arange(8).cuda()[None]
texts = []


def generate():
    texts.append(model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=8,
                                pad_token_id=0))


job.run(generate, lambda: texts[-1].tolist(), steps=3)
