"""Has frameworks take each tensor from CUDA's pools, as `ktrace run --memory` does."""

from __future__ import annotations

import os
import sys

from ktrace._command import Error

TORCH_POOLS, JAX_POOLS = "cudaMallocAsync", "cuda_async"
JAX_ALLOCATOR = "XLA_PYTHON_CLIENT_ALLOCATOR"
OFF = ("false", "0")


def switch_torch() -> bool:
    """Returns False if that was done already. PyTorch chooses as it is imported."""
    names = ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")
    name = next((name for name in names if name in os.environ), names[0])
    given = os.environ.get(name, "")
    if TORCH_POOLS in given:
        return False
    if "backend" in given:
        raise Error(f"cannot record tensors: {name} chooses another allocator")
    if "torch" in sys.modules:
        raise Error("cannot record tensors: PyTorch has chosen its allocator; import it inside the "
                    f"block, or start Python with {name}=backend:{TORCH_POOLS}")
    os.environ[name] = ",".join(filter(None, (given, f"backend:{TORCH_POOLS}")))
    return True


def jax_hindrance() -> str | None:
    """Without preallocation, JAX's pool gives a limit of 0 bytes, by which programs divide. Nor can
    a pool outgrow the GPU, as unified memory can."""
    if JAX_ALLOCATOR in os.environ:
        return f"with this {JAX_ALLOCATOR}"
    if os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE", "").lower() in OFF:
        return "with this XLA_PYTHON_CLIENT_PREALLOCATE"
    if os.environ.get("TF_FORCE_UNIFIED_MEMORY", "").lower() not in ("", *OFF):
        return "with this TF_FORCE_UNIFIED_MEMORY"
    return "as it was imported before the block" if "jax" in sys.modules else None


def expose_tensors() -> None:
    switched = ["PyTorch"] if switch_torch() else []
    clauses = []
    if os.environ.get(JAX_ALLOCATOR, "").lower() not in (JAX_POOLS, "platform"):
        if hindrance := jax_hindrance():
            clauses.append(f"{hindrance}, JAX's tensors stay hidden")
        else:
            os.environ[JAX_ALLOCATOR] = JAX_POOLS
            switched.append("JAX")
    if switched:
        clauses.insert(0, f"tensors of {' and '.join(switched)} come from CUDA's pools, which "
                          "fragment differently")
    if clauses:
        sys.stderr.write(f"ktrace: {'; '.join(clauses)}\n")
