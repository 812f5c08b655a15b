"""numba's CUDA module, for the jobs that use it."""

import numpy as np

vars(np).setdefault("row_stack", np.vstack)  # numba needs it, and newer NumPy has dropped it
from numba import cuda as cuda  # noqa: E402, F401
