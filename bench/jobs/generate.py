"""A small language model generates text, a token at a time."""

import torch
import transformers
from clock import ADVISED, tick


class Ticker(transformers.LogitsProcessor):  # type: ignore[misc]
    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        tick()
        return scores


config = transformers.LlamaConfig(vocab_size=8000, hidden_size=512, intermediate_size=1024,
                                  num_hidden_layers=3, num_attention_heads=8, eos_token_id=None)
model = transformers.LlamaForCausalLM(config).cuda().half().eval()
prompt = torch.randint(8000, (1, 16), device="cuda")
options = {"cache_implementation": "static"} if ADVISED else {}
model.generate(prompt, max_new_tokens=80, logits_processor=[Ticker()], **options)  # the cause
