"""Writes small traces in torch.profiler's format. Times are in microseconds."""

import json
import math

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


def tensor(*sizes, type="c10::BFloat16", strides=None):
    """An input of an operator: its sizes, strides, type and value."""
    dense = [math.prod(sizes[axis + 1:]) for axis in range(len(sizes))]
    return list(sizes), dense if strides is None else strides, type, ""


def operator(name, start, length, inputs):
    """An input is a tensor, None, or a number, a truth value or a list of them."""
    rows = [each if isinstance(each, tuple) else ([], [], "", "") if each is None else
            ([], [], "ScalarList" if isinstance(each, list) else "Scalar", str(each))
            for each in inputs]
    keys = ("Input Dims", "Input Strides", "Input type", "Concrete Inputs")
    return {"ph": "X", "cat": "cpu_op", "name": name, "pid": 40, "tid": 41, "ts": start,
            "dur": length, "args": {key: list(column) for key, column in zip(keys, zip(*rows))}}


def operators(*cases):
    """Each case is an operator's name, its inputs and the names of its kernels."""
    events = []
    for index, (name, inputs, *kernels) in enumerate(cases):
        start = 1000 * (index + 1)
        events.append(operator(name, start, 900, inputs))
        for at, each in enumerate(kernels, 1):
            events += [call("cudaLaunchKernel", start + 20 * at, 5, start + at),
                       kernel(each, start + 20 * at + 8, 10, start + at)]
    return events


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


def document(events, **device):
    return {"schemaVersion": 1, "deviceProperties": [DEVICE | device], "traceEvents": events}


def write(path, events, **device):
    path.write_text(json.dumps(document(events, **device)))
    return path
