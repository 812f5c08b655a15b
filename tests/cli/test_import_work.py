"""The work that kernels get from the inputs of PyTorch's operators."""

import json

from tests import kineto
from tests.harness import RECORDINGS, Case
from tests.kineto import tensor

QUERY = "SELECT work, type, batch, m, n, k, flops, operand_bytes, detail FROM kernels ORDER BY id"
NO_WORK = (None,) * 9

GEMM, FPROP, DGRAD, WGRAD = "nvjet_tst", "xmma_fprop", "xmma_dgrad", "xmma_wgrad"
FLASH, PLAIN = "flash_fwd_kernel", "elementwise_kernel"
VECTORIZED = "vectorized_elementwise_kernel"

MATRICES = [tensor(8, 4), tensor(4, 6)]
PRODUCT = ("matmul", "bf16", 1, 8, 6, 4, 384, 208, None)
IMAGES, FILTERS, GRADIENT = tensor(2, 8, 9, 9), tensor(6, 4, 3, 3), tensor(2, 6, 5, 5)
SETTINGS = [[2], [1, 1], [1, 1], False, [0, 0], 2]
QKV = [tensor(2, 4, 3, 8), tensor(2, 2, 5, 8), tensor(2, 2, 5, 8)]
ROWS = tensor(64, 16)


def floats(*sizes, **more):
    return tensor(*sizes, type="float", **more)


def convolution(which):
    return ("convolution", "bf16", 2, 25, 6, 4, 21600, 3624, f"3x3, stride 2, groups 2, {which}")


def backward(*kernels, mask=(True, True, False), gradient=GRADIENT):
    return ("aten::convolution_backward", [gradient, IMAGES, FILTERS, [0], *SETTINGS, list(mask)],
            *kernels)


def attention(pairs, depth, size, detail):
    return ("attention", "bf16", 8, 3, 5, 8, 2 * 8 * pairs * depth, size, detail)


def streaming(size, type="bf16"):
    return ("streaming", type, None, 1024, None, None, None, size, None)


CASES = [
    (("aten::mm", MATRICES, GEMM, "splitKreduce_kernel"), [PRODUCT, NO_WORK]),
    (("aten::addmm", [tensor(6), *MATRICES, 1, 1], PLAIN, "Cijk_Alik_Bljk", "Cijk_SB_PostGSU"),
     [NO_WORK, (*PRODUCT[:7], 220, None), NO_WORK]),
    (("aten::mm", [tensor(8.0, 4.0), tensor(4.0, 6.0)], GEMM), [PRODUCT]),
    (("aten::bmm", [floats(3, 8, 4), floats(3, 4, 6, strides=[0, 6, 1])], "tensorop_s1688gemm"),
     [("matmul", "tf32", 3, 8, 6, 4, 1152, 1056, None)]),
    (("aten::addmv_", [floats(8), floats(8, 4), floats(4), 0, 1], "gemv2T"),
     [("matmul", "fp32", 1, 8, 1, 4, 64, 176, None)]),
    (("aten::_scaled_mm", [tensor(8, 4, type="c10::Float8_e4m3fn"),
                           tensor(4, 6, type="c10::Float8_e5m2"), floats(), floats(), None, None, 6,
                           False], GEMM), [("matmul", "fp8", 1, 8, 6, 4, 384, 248, None)]),
    (("aten::_convolution", [IMAGES, FILTERS, None, *SETTINGS], "nchwToNhwcKernel", FPROP),
     [NO_WORK, convolution("fprop")]),
    (("aten::_convolution", [GRADIENT, FILTERS, None, [2], [1], [1], True, [0], 2], DGRAD),
     [convolution("transposed, fprop")]),
    (backward(GEMM, WGRAD), [convolution("dgrad"), convolution("wgrad")]),
    (backward(GEMM, GEMM), [convolution("dgrad or wgrad")] * 2),
    (backward(GEMM, mask=(False, True, False)), [convolution("wgrad")]),
    (backward(DGRAD, DGRAD, WGRAD), [NO_WORK, NO_WORK, convolution("wgrad")]),
    (("aten::_scaled_dot_product_flash_attention", [*QKV, 0.0, True], FLASH),
     [attention(12, 16, 1408, "forward, causal, gqa 2")]),
    (("aten::_scaled_dot_product_efficient_attention", [*QKV, None, False, 0.0, True], "fmha"),
     [attention(6, 16, 1408, "forward, causal, gqa 2")]),
    (("aten::_scaled_dot_product_flash_attention_backward", [QKV[0], *QKV, *[None] * 7, False],
      "flash_bwd_dot_do_o_kernel", "flash_bwd_dq_dk_dv"),
     [NO_WORK, attention(15, 40, 2816, "backward, gqa 2")]),
    (("aten::add", [ROWS, floats(16), 1], PLAIN), [streaming(2048 + 64 + 4096, "fp32")]),
    (("aten::mul_", [ROWS, tensor(64, 16, strides=[0, 1])], PLAIN), [streaming(4096 + 32)]),
    (("aten::gt", [ROWS, 0], VECTORIZED), [streaming(3072)]),
    (("aten::copy_", [floats(64, 16), ROWS, False], PLAIN), [streaming(6144, "fp32")]),
    (("aten::fill_", [ROWS, 0], VECTORIZED), [streaming(2048)]),
    (("aten::cat", [([[32, 16], [], [32, 16]], [], "TensorList", ""), 0],
      "CatArrayBatchedCopy<OpaqueType<2u>>"), [streaming(4096, None)]),
    (("aten::sum", [ROWS, [-1], False, None], "reduce_kernel"), [streaming(2048 + 128)]),
    (("aten::_softmax", [tensor(64, 16, type="c10::Half"), -1, True], "softmax_warp_forward"),
     [streaming(6144, "fp16")]),
    (("aten::native_layer_norm", [ROWS, [16], tensor(16), tensor(16), 1e-5], "layer_norm_kernel"),
     [streaming(4096 + 64 + 512)]),
]

IN_DOUBT = [
    ("aten::mm", MATRICES, GEMM, GEMM),
    ("aten::mm", MATRICES, GEMM, "unheard_of"),
    ("aten::mm", [tensor(8, 4), tensor(5, 6)], GEMM),
    ("aten::mm", [tensor(8, 4), tensor(4, -6)], GEMM),
    ("aten::mm", [tensor(8, 4), tensor(4, 6.5)], GEMM),
    ("aten::mm", [tensor(2**40, 4), tensor(4, 2**40)], GEMM),
    ("aten::mm", [tensor(8, 4, type="c10::complex<float>")] * 2, GEMM),
    ("aten::_convolution", [IMAGES, FILTERS, *[None] * 7], FPROP),
    ("aten::_convolution", [IMAGES, FILTERS, None, [0], *SETTINGS[1:]], FPROP),
    ("aten::_convolution", [IMAGES, FILTERS, None, *SETTINGS], "volta_scudnn_winograd"),
    backward(GEMM),
    backward(WGRAD, WGRAD),
    backward(DGRAD, WGRAD, gradient=tensor(2, 6, 9, 9)),
    ("aten::_scaled_dot_product_flash_attention", [*QKV, None, None], FLASH),
    ("aten::_flash_attention_forward",
     [*[tensor(2, 64, 4, 8)] * 3, None, None, 64, 64, 0.0, True, False, None, 16, 0], FLASH),
    ("aten::add", [ROWS, tensor(15), 1], PLAIN),
    ("aten::add", [ROWS, ROWS, 1], PLAIN, PLAIN),
    ("aten::add", [tensor(64, 16, strides=[])] * 2 + [1], PLAIN),
    ("aten::div", [tensor(1024, type="int"), 2], VECTORIZED),
    ("aten::neg", [tensor(2**30)], VECTORIZED),  # the grid is too small
    ("aten::gt", [ROWS, ROWS, 0], VECTORIZED),
]


class ImportedWork(Case):
    def work_of(self, events):
        return self.rows(kineto.write(self.folder / "trace.json", events), QUERY)

    def test_each_kind(self):
        for case, expected in CASES:
            with self.subTest(case):
                self.assertEqual(self.work_of(kineto.operators(case)), expected)

    def test_doubtful_evidence_gives_none(self):
        for case in IN_DOUBT:
            with self.subTest(case):
                self.assertEqual(set(self.work_of(kineto.operators(case))), {NO_WORK})

    def test_so_does_a_lost_kernel_that_may_have_shared_it(self):
        self.assertEqual(self.work_of(kineto.operators(("aten::mm", MATRICES, GEMM, GEMM))[:-1]),
                         [NO_WORK])

    def test_only_a_product_takes_the_kernels_of_the_operators_inside_it(self):
        def nested(case, inner):
            return self.work_of([kineto.operator(inner, 1010, 100, [ROWS]),
                                 *kineto.operators(case)])

        self.assertEqual(nested(("aten::mm", MATRICES, GEMM), "aten::other"), [PRODUCT])
        self.assertEqual(nested(("aten::neg", [ROWS], PLAIN), "aten::other"), [NO_WORK])
        self.assertEqual(nested(("aten::mm", MATRICES, PLAIN), "aten::neg"), [streaming(4096)])

    def test_the_form_of_the_file_does_not_matter(self):
        events = kineto.operators(*(case for case, _ in CASES))
        path = self.folder / "other.json"
        path.write_text(json.dumps(kineto.document(events[::-1]), indent="\t", sort_keys=True))
        self.assertEqual(self.rows(path, QUERY), self.work_of(events))

    def test_real_operators_on_an_h200(self):
        self.ktrace("import", RECORDINGS / "jobs" / "operators.json.gz")
        self.assertEqual(self.rows("trace.db", """
            SELECT work, type, count(*), max(flops / duration_ns) / 1000 FROM kernels WHERE flops
            GROUP BY 1, 2"""), [
            ("attention", "bf16", 12, 647), ("convolution", "bf16", 24, 310),
            ("convolution", "fp32", 6, 29), ("convolution", "tf32", 17, 190),
            ("matmul", "bf16", 6, 821), ("matmul", "fp32", 6, 51), ("matmul", "fp8", 1, 1396)])
