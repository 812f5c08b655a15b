"""Makes up small traces in the format of JAX's profiler. Times are in microseconds."""

GPU, HOST = 1, 701
STREAM, DERIVED, MAIN, COPIER = 13, 99, 41, 42
LAUNCH = "regs:40 static_shared:16 dynamic_shared:1024 grid:400,2,1 block:128,1,1 occ_pct:75"
DOWNLOAD = "kind_src:device kind_dst:pinned size:4 dest:0 async:1"


def named(kind, name, pid, tid=0):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def span(pid, tid, name, start, length, **arguments):
    return {"ph": "X", "pid": pid, "tid": tid, "name": name, "ts": start, "dur": length,
            "args": {key: str(value) for key, value in arguments.items()}}


def step(number):
    """The main thread launches a kernel, and waits while another thread copies its result."""
    start, launch, copy = 1000 + 1000 * number, 2 * number + 1, 2 * number + 2
    return [span(HOST, MAIN, "train", start, 990, step_num=number),
            span(HOST, MAIN, "fusion", start + 200, 5, correlation_id=launch),
            span(GPU, STREAM, "fusion", start + 210, 600, correlation_id=launch,
                 kernel_details=LAUNCH),
            span(GPU, DERIVED, "fusion", start + 210, 600, correlation_id=launch),
            span(HOST, MAIN, "np.asarray(jax.Array)", start + 220, 760),
            span(HOST, COPIER, "MemcpyD2H", start + 830, 10, correlation_id=copy),
            span(GPU, STREAM, "MemcpyD2H", start + 845, 3, correlation_id=copy,
                 memcpy_details=DOWNLOAD)]


def training(steps):
    return [event for number in range(steps) for event in step(number)]


def document(events):
    return {"displayTimeUnit": "ns", "metadata": {"highres-ticks": True},
            "traceEvents": [*events, named("process", "/device:GPU:0", GPU),
                            named("process", "/host:CPU", HOST),
                            named("thread", "Stream #13(Compute)", GPU, STREAM),
                            named("thread", "XLA Ops", GPU, DERIVED), {}]}
