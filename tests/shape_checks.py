"""Compares the FLOP counts in traces of frameworks/counted.py with PyTorch's FlopCounterMode."""

STEPS, LENGTH = 6, 512
CAUSAL = ("flash", "cudnn", "efficient")
KINDS = {"attention": "attention", "convolution": "convolution", "mm": "matmul"}


def expected_flops(model, counts):
    """By kind, for one step. FlopCounterMode counts causal attention in full, where a trace counts
    the pairs that the mask leaves. Both count five products in attention's backward pass."""
    flops = {}
    for operator, count in counts.items():
        kind = next(kind for part, kind in KINDS.items() if part in operator)
        share = (LENGTH + 1) / (2 * LENGTH) if kind == "attention" and model in CAUSAL else 1
        flops[kind] = flops.get(kind, 0) + count * share
    return flops


class ShapeChecks:
    def assert_flops(self, trace, expected, in_graph, steps=STEPS):
        """Each kind's total is within 2%."""
        found = dict(self.rows(trace, f"""
            SELECT work, sum(flops) * 1.0 / {steps} FROM kernels
            WHERE flops AND (graph NOT NULL AND graph != 0) = {int(in_graph)} GROUP BY 1"""))
        self.assertEqual(set(found), set(expected))
        for kind, flops in expected.items():
            self.assertAlmostEqual(found[kind] / flops, 1, delta=0.02, msg=kind)
        return {kind: found[kind] / flops for kind, flops in expected.items()}
