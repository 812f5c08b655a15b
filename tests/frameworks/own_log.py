"""own_log.py STEP...: `convolve` runs a convolution, and `callback` sets one for cuDNN's log. It
prints how many runs the callback was told of."""

import ctypes
import sys

import torch

ALL_SEVERITIES = 0xe
runs = []


@ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
def on_message(severity, data, debug, first_line):
    if b"cudnnBackendExecuteInternal(" in first_line:
        runs.append(first_line)


for step in sys.argv[1:]:
    if step == "callback":
        ctypes.CDLL("libcudnn.so.9").cudnnSetCallback(ALL_SEVERITIES, None, on_message)
    else:
        torch.conv2d(torch.ones(8, 32, 28, 28, device="cuda"),
                     torch.ones(48, 32, 3, 3, device="cuda"))
torch.cuda.synchronize()
if "callback" in sys.argv:
    ctypes.CDLL("libcudnn.so.9").cudnnSetCallback(0, None, None)
print(len(runs))
