"""The places that findings, `why` and `kernels --by` name."""

import os
import unittest
from pathlib import Path

from tests import kineto
from tests.harness import RECORDINGS, Case

SHARED = Path(os.environ.get("KTRACE_TRACES", "")).resolve().parent / "recordings"
SITE = "/env/site-packages"
PLUMBING = [f"{SITE}/torch/nn/modules/module.py(1779): _wrapped_call_impl",
            f"{SITE}/torch/nn/modules/module.py(1790): _call_impl"]
TRAINER = ["fit.py(24): <module>", f"{SITE}/coach/loop.py(100): train"]
FORWARD = [*TRAINER, f"{SITE}/coach/loop.py(210): step", *PLUMBING,
           f"{SITE}/zoo/hooks.py(9): wrapper"]
BACKWARD = [*TRAINER, f"{SITE}/coach/loop.py(220): step",
            f"{SITE}/torch/autograd/graph.py(869): _engine_run_backward"]
LINEAR = [*PLUMBING, f"{SITE}/torch/nn/modules/linear.py(134): forward",
          "at::_ops::linear::call", "at::native::linear", "at::_ops::addmm::call"]


def layer(line):
    return [*FORWARD, f"{SITE}/zoo/net.py({line}): forward"]


def node(name):
    return [*BACKWARD, f"torch::autograd::generated::{name}::apply", "at::_ops::mm::call"]


def scopes(stack, start, length):
    """Each lies just inside the one before."""
    return [kineto.call(name, start + depth / 50, length - depth / 25, 0) |
            {"cat": "cpu_op" if "::" in name else "python_function", "args": {}}
            for depth, name in enumerate(stack)]


class Places(Case):
    def program(self, *launches, steps=8):
        """Each launch is a stack, its kernel's time, and the host's time that leads up to it."""
        events, start = [], 1000
        for number, (stack, kernel_us, host_us) in enumerate(launches * steps, 1):
            events += [*scopes(stack, start, host_us + 6),
                       kineto.call("cudaLaunchKernel", start + host_us, 4, number),
                       kineto.kernel(f"k{kernel_us}", start + host_us + 7, kernel_us, number)]
            start += host_us + 7
        self.ktrace("import", kineto.write(self.folder / "trace.json", events), "-o", "trace.db")
        # In a recording, the operators are native frames.
        self.change("trace.db", """
            UPDATE frame SET module = 'libtorch_cpu.so', offset = id
            WHERE function GLOB 'at::*' OR function GLOB 'torch::*' OR function GLOB 'cudnn*'""")
        return "trace.db"

    def training(self):
        return self.program(([*layer(50), *LINEAR], 8, 20),
                            ([*layer(52), "at::_ops::add__Tensor::call"], 1, 20),
                            ([*layer(150), "at::_ops::sum_dim_IntList::call"], 2, 20),
                            (node("MmBackward0"), 16, 20), (node("SumBackward1"), 4, 20))

    def shares(self, trace, by, *keys):
        return [(*(row[key] for key in keys), row["total_ns"] // 8000)
                for row in self.report("kernels", trace, "--by", by)[f"{by}s"]]

    def finding(self, trace, cause):
        return next(each for each in self.report("overlap", trace)["findings"]
                    if each["cause"] == cause)

    def test_a_trainer_s_line_is_split_by_the_library_s_lines_and_the_nodes(self):
        trace = self.training()
        self.assertEqual(self.shares(trace, "line", "file", "line", "name"), [
            ("coach/loop.py", 220, "MmBackward0", 16), ("zoo/net.py", 50, None, 8),
            ("coach/loop.py", 220, "SumBackward1", 4), ("zoo/net.py", 150, None, 2),
            ("zoo/net.py", 52, None, 1)])
        self.assertEqual({row[0] for row in self.shares(trace, "line", "under")},
                         {"fit.py:24 in <module>"})
        self.assertIn("fit.py:24 in <module> is split", self.text("kernels", trace, "--by", "line"))

    def test_a_library_s_function_has_its_callees_time(self):
        rows = self.report("kernels", self.training(), "--by", "function")["functions"]
        self.assertEqual(
            {row["function"]: (row["total_ns"] // 8000, row["with_callees_ns"] // 8000)
             for row in rows},
            {"step": (20, 31), "forward": (11, 11), "train": (0, 31), "<module>": (0, 31)})

    def test_a_line_with_little_of_the_time_stays_whole(self):
        helper = ["fit.py(5): <module>", f"{SITE}/zoo/ops.py({{}}): scale"]
        trace = self.program((["fit.py(4): <module>"], 18, 20), *(
            ([helper[0], helper[1].format(line)], 1, 20) for line in (7, 8)))
        self.assertEqual(self.shares(trace, "line", "file", "line"),
                         [("fit.py", 4, 18), ("fit.py", 5, 2)])

    def test_operators_are_those_that_python_called_and_nodes_name_the_backward_pass(self):
        self.assertEqual(self.shares(self.training(), "operator", "name"), [
            ("MmBackward0", 16), ("aten::linear", 8), ("SumBackward1", 4), ("aten::sum", 2),
            ("aten::add_", 1)])

    def test_modules_of_one_file_are_told_apart_by_their_lines(self):
        trace = self.training()
        self.assertEqual(self.shares(trace, "module", "file", "line", "last_line", "name"), [
            (None, None, None, "MmBackward0", 16),
            ("torch/nn/modules/linear.py", 134, 134, None, 8),
            (None, None, None, "SumBackward1", 4), ("zoo/net.py", 150, 150, None, 2),
            ("zoo/net.py", 50, 52, None, 1)])
        self.assertIn("zoo/net.py:50-52 in forward", self.text("kernels", trace, "--by", "module"))

    def test_a_recording_s_modules_go_by_the_class_of_their_method(self):
        trace = self.training()
        self.change(trace, "UPDATE frame SET class = 'Block' WHERE file = 'zoo/net.py'")
        self.assertIn(("Block", "zoo/net.py", 3), self.shares(trace, "module", "name", "file"))

    def test_a_module_goes_by_its_class_and_other_classes_methods_are_none(self):
        outer = ["fit.py(3): <module>", "nn.Module: Block_0", *PLUMBING, "fit.py(9): forward"]
        function = [f"{SITE}/torch/autograd/function.py(5): apply", "fit.py(90): forward"]
        flax = ["fit.py(4): <module>", f"{SITE}/flax/linen/module.py(7): _call_wrapped_method",
                "fit.py(40): __call__"]
        trace = self.program(([*outer, *function], 4, 20), (flax, 2, 20),
                             ([*outer, "fit.py(70): __call__"], 3, 20),
                             (["fit.py(5): <module>"], 1, 20))
        self.assertEqual(self.shares(trace, "module", "name", "line"),
                         [("Block", None, 7), (None, 40, 2), (None, None, 1)])

    def test_ranges_name_operators_too(self):
        events = []
        for number, start in enumerate(range(1000, 1400, 100), 1):
            outer = "aten::linear" if number % 2 else "MulBackward0"
            events += [kineto.annotation("my::phase of work", start - 1, 60),
                       kineto.annotation(f"{outer}, seq = {number}", start, 50),
                       kineto.annotation("aten::mm", start + 5, 30),
                       kineto.call("cudaLaunchKernel", start + 10, 4, number),
                       kineto.kernel("gemm", start + 20, 4 * number, number)]
        trace = kineto.write(self.folder / "t.json", events)
        self.assertEqual(self.shares(trace, "operator", "name"),
                         [("MulBackward0", 3), ("aten::linear", 2)])

    def test_a_trace_without_the_evidence_says_how_to_get_it(self):
        bare = kineto.write(self.folder / "bare.json", kineto.serialized())
        for trace, by, words in ((bare, "line", "with_stack=True"), (bare, "operator", "emit_nvtx"),
                                 (bare, "module", "with_stack=True"),
                                 (RECORDINGS / "host-sync.krec", "operator", "--by line")):
            self.assertIn(words, self.report("kernels", trace, "--by", by)["note"])
            self.assertIn(words, self.text("kernels", trace, "--by", by))
        self.assertIsNone(self.report("kernels", self.training(), "--by", "operator")["note"])

    def test_segments_give_the_same_rows(self):
        trace = RECORDINGS / "jobs" / "loader.krec"
        for by in ("line", "function", "operator", "module"):
            self.assertEqual(*(self.report("kernels", trace, "--by", by, "--read", way)[f"{by}s"]
                               for way in ("whole", "segments")))

    def test_why_names_the_library_s_line_and_the_operator(self):
        trace = self.training()
        why = self.report("why", trace, 1)
        self.assertEqual((why["library"], why["operator"]),
                         ("zoo/net.py:50 in forward", "aten::linear"))
        self.assertIn("issued at fit.py:24 in <module>, through coach/loop.py:220 in step, in "
                      "MmBackward0", self.text("why", trace, 4))

    def test_host_time_is_put_in_cudnn_s_planning_under_its_line(self):
        attention = [*layer(64), "at::_ops::scaled_dot_product_attention::call"]
        events = []
        for number, start in enumerate(range(1000, 41000, 5000), 1):
            events += [*scopes(attention, start, 4900),
                       *scopes(["cudnn_frontend::graph::Graph::build_plans"], start + 50, 4700),
                       kineto.call("cudaLaunchKernel", start + 4800, 4, number),
                       kineto.kernel("attend", start + 4810, 50, number)]
        self.ktrace("import", kineto.write(self.folder / "t.json", events), "-o", "t.db")
        self.assertIn("at fit.py:24 in <module>, through zoo/net.py:64 in forward, in cuDNN's "
                      "planning for aten::scaled_dot_product_attention",
                      self.text("overlap", "t.db"))

    def test_a_sample_without_native_frames_is_of_the_planning_that_it_leads_to(self):
        events = []
        for number, start in enumerate(range(1000, 41000, 5000), 1):
            events += [*scopes(["fit.py(10): attend"], start, 4900),
                       *scopes(["at::_ops::conv2d::call", "cudnnBackendFinalize"],
                               start + 4790, 20),
                       kineto.call("cudaLaunchKernel", start + 4800, 4, number),
                       kineto.kernel("convolve", start + 4810, 50, number)]
        part = self.finding(kineto.write(self.folder / "t.json", events), "host-busy")["parts"][0]
        self.assertEqual((part["planning"], part["operator"]), (True, "aten::conv2d"))

    def test_what_autograd_calls_between_its_nodes_is_kept_apart(self):
        add = "at::_ops::add_Tensor::call"
        trace = self.program(([*BACKWARD, add], 3, 20), ([*layer(50), add], 2, 20))
        self.assertEqual(self.shares(trace, "operator", "name", "part_of"),
                         [("aten::add", "backward", 3), ("aten::add", None, 2)])

    def test_a_library_that_only_computes_is_named_by_what_was_called(self):
        events = []
        for number, start in enumerate(range(1000, 41000, 5000), 1):
            events += scopes(["fit.py(68): test", f"{SITE}/stats/checks.py(218): wrapper",
                              f"{SITE}/stats/scores.py(16): f1_score"], start, 4700)
            for line in range(4):
                events += scopes([f"{SITE}/stats/sparse.py({line + 1}): add"],
                                 start + 10 + 1100 * line, 1090)
            events += [kineto.call("cudaLaunchKernel", start + 4800, 4, number),
                       kineto.kernel("gemm", start + 4810, 50, number)]
        trace = kineto.write(self.folder / "t.json", events)
        part = self.finding(trace, "host-busy")["parts"][0]
        self.assertEqual((part["site"], part["via"], part["library"]),
                         ("fit.py:68 in test", "stats/scores.py:16 in f1_score", None))

    def test_an_even_cost_is_pinned_on_no_operator(self):
        names = ("add", "mul", "linear", "silu", "mean", "cat", "neg", "rsqrt")
        trace = self.program(*(([f"aten::{name}"], 2, 25 if name == "linear" else 23)
                               for name in names))
        finding = self.finding(trace, "launch-bound")
        self.assertEqual((finding["site"], finding["spread"]), (None, {"places": 8, "under": None}))
        for part in finding["parts"]:
            self.assertLess(part["gain_ns"], finding["gain_ns"] / 5)
        self.assertIn("spread over 8 places; the largest, aten::linear, has 13% of it",
                      self.text("overlap", trace))

    def test_a_spread_cost_names_the_innermost_line_that_covers_most(self):
        model = ["fit.py(30): <module>", "fit.py(20): step", *PLUMBING]
        layers = [([*model, f"fit.py({line}): forward"], 2, 23) for line in range(1, 7)]
        trace = self.program(*layers, (["fit.py(30): <module>", "fit.py(21): step"], 2, 23))
        finding = self.finding(trace, "launch-bound")
        self.assertEqual(finding["site"], "fit.py:20 in step")
        self.assertIn("spread over 7 places, mostly under fit.py:20 in step",
                      self.text("overlap", trace))

    def test_a_place_with_all_of_a_cause_repeats_no_figure(self):
        output = self.ktrace("overlap", self.program((["fit.py(3): step"], 2, 23))).stdout
        self.assertIn("\n   at fit.py:3 in step\n", output)

    def test_whatif_takes_the_places_that_are_printed(self):
        trace = self.training()

        def gain_ns(*at):
            replay = self.report("whatif", trace, "--remove", "launch-bound", *at)
            return replay["recorded_ns"] - replay["predicted_ns"]

        for place in ("zoo/net.py:52", "aten::add_"):
            self.assertTrue(0 < gain_ns("--at", place) < gain_ns() / 2, place)

    def test_a_native_function_has_its_caller(self):
        trace = RECORDINGS / "jobs" / "reader.krec"
        self.assertRegex(self.text("overlap", trace),
                         r"reader.cu:20 in read_frame.*?, called from line \d+ in")
        self.assertIn("reader.cu", self.finding(trace, "host-busy")["parts"][0]["caller"])

    def test_samples_without_a_stack_are_placed_before_the_next_call(self):
        self.ktrace("import", RECORDINGS / "jobs" / "reader.krec", "-o", "trace.db")
        self.change("trace.db", "UPDATE sample SET site = NULL")
        part = self.finding("trace.db", "host-busy")["parts"][0]
        self.assertTrue(part["before"])
        self.assertIn(f"before {part['site']}", self.text("overlap", "trace.db"))

    def test_missing_lines_are_explained_once(self):
        self.ktrace("import", RECORDINGS / "jobs" / "reader.krec", "-o", "trace.db")
        self.assertNotIn("no line:", self.text("overlap", "trace.db"))
        self.change("trace.db", """
            UPDATE site SET file = NULL, line = NULL, source = NULL, offset = id;
            UPDATE frame SET file = NULL, line = NULL, offset = id""")
        for command in (["overlap"], ["kernels", "--by", "line"], ["why", 2]):
            text = self.text(command[0], "trace.db", *command[1:])
            self.assertEqual(text.count("no line:"), 1)
            self.assertIn("was built without -g", text)
        self.change("trace.db", """INSERT INTO problem
            VALUES (1, 'no-lines', 'reader is stripped; build it with -g', 0)""")
        self.assertEqual(self.text("overlap", "trace.db").count("with -g"), 1)


@unittest.skipUnless("KTRACE_TRACES" in os.environ and SHARED.is_dir(), "needs $KTRACE_TRACES")
class PublicPrograms(Case):
    def text_of(self, name, *command):
        return self.text(command[0], SHARED / f"{name}.db.gz", *command[1:])

    def test_trainer_s_kernels_are_at_the_model_s_lines(self):
        rows = self.report("kernels", SHARED / "bert.db.gz", "--by", "line")["lines"]
        self.assertEqual(rows[1]["file"], "transformers/models/bert/modeling_bert.py")
        self.assertEqual(rows[1]["under"], "finetune.py:24 in <module>")

    def test_no_part_is_at_plumbing_or_at_no_place(self):
        for name in ("bert", "out-of-memory", "ppi"):
            findings = self.report("overlap", SHARED / f"{name}.db.gz")["findings"]
            parts = [part for finding in findings for part in finding.get("parts", ())[:3]]
            self.assertTrue(parts)
            for part in parts:
                self.assertTrue(part["site"], (name, part))
                self.assertNotRegex(part["via"] or "", r"call_impl|in wrapper$|in train$")

    def test_a_metric_is_named_past_its_decorator(self):
        self.assertIn("ppi.py:68 in test, calling f1_score", self.text_of("ppi", "overlap"))

    def test_lost_lines_are_explained(self):
        self.assertIn("no line: lulesh has lines",
                      self.text_of("lulesh", "kernels", "--by", "line"))

    def test_an_import_has_its_operators_and_classes(self):
        more = Path(os.environ["KTRACE_TRACES"]) / "more"
        for trace, by, name in (("qwen_h100.json.gz", "operator", "aten::linear"),
                                ("qwen_h100.json.gz", "module", "Qwen2Attention"),
                                ("loader0.json.gz", "operator", "CudnnConvolutionBackward")):
            rows = self.report("kernels", more / trace, "--by", by)[f"{by}s"]
            self.assertEqual(next(row["name"] for row in rows if row["name"]), name)
