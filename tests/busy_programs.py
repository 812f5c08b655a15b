"""Made-up imports of programs that keep their GPU busy. Times are in microseconds."""

from tests import kineto
from tests.harness import Case

H100 = "NVIDIA H100 80GB HBM3"
ADD = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>"
SGEMM = "cutlass_80_simt_sgemm_256x128_8x4_nt_align1"


def kernel(name, length, operator=None, inputs=(), **launch):
    return name, length, operator, inputs, {"grid": [1 << 20, 1, 1]} | launch


def product(name, length, m, n, k, type="c10::BFloat16"):
    return kernel(name, length, "aten::mm",
                  [kineto.tensor(m, k, type=type), kineto.tensor(k, n, type=type)])


class Busy(Case):
    def trace(self, *kernels, gpu=H100, steps=6, period=10):
        """The host issues a kernel in each period, and the GPU runs them in turn."""
        events, free = [], 0
        for number, (name, length, operator, inputs, launch) in enumerate(kernels * steps, 1):
            now = 1000 + period * number
            start = max(now + 8, free + 1)
            free = start + length
            event = kineto.kernel(name, start, length, number)
            event["args"] |= launch
            events += [kineto.call("cudaLaunchKernel", now + 1, 4, number), event]
            events += [kineto.operator(operator, now, 6, inputs)] if operator else []
        return kineto.write(self.folder / "trace.json", events, name=gpu)
