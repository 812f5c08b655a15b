"""Writes small traces in torch.profiler's format. Times are in microseconds."""

import json

DEVICE = {"id": 0, "name": "Test GPU", "computeMajor": 9, "computeMinor": 0, "numSms": 132}


def call(name, start, length, correlation):
    return {"ph": "X", "cat": "cuda_runtime", "name": name, "pid": 40, "tid": 41, "ts": start,
            "dur": length, "args": {"correlation": correlation}}


def kernel(name, start, length, correlation, stream=13, registers=32):
    return {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": stream, "ts": start,
            "dur": length,
            "args": {"device": 0, "context": 1, "stream": stream, "correlation": correlation,
                     "grid": [4, 1, 1], "block": [256, 1, 1], "shared memory": 0,
                     "registers per thread": registers}}


def annotation(name, start, length):
    return {"ph": "X", "cat": "user_annotation", "name": name, "pid": 40, "tid": 41, "ts": start,
            "dur": length}


def serialized(name="relax", range_name="step", length=1000, count=4, **launch):
    """Kernels in a stream each, with a synchronization after each."""
    events = []
    for index in range(count):
        start = 1000 + index * (length + 30)
        events += [annotation(range_name, start - 1, length + 25),
                   call("cudaLaunchKernel", start, 5, 2 * index + 1),
                   kernel(name, start + 8, length, 2 * index + 1, 13 + index % 4, **launch),
                   call("cudaDeviceSynchronize", start + 6, length + 10, 2 * index + 2)]
    return events


def document(events):
    return {"schemaVersion": 1, "deviceProperties": [DEVICE], "traceEvents": events}


def write(path, events):
    path.write_text(json.dumps(document(events)))
    return path
