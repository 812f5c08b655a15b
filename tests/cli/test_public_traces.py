"""Real traces of PyTorch, Nsight Systems and nvprof, from the folder that KTRACE_TRACES names. Its
index.json has each file's figures."""

import json
import os
import unittest
from pathlib import Path

from tests.harness import Case, causes_of_note

FOLDER = Path(os.environ.get("KTRACE_TRACES", "")).resolve()


@unittest.skipUnless(os.environ.get("KTRACE_TRACES"), "KTRACE_TRACES names no folder of traces")
class PublicTraces(Case):
    def overlap(self, name):
        (path,) = FOLDER.glob(f"{name}.*")
        return self.report("overlap", path)

    def test_figures_match_to_the_nanosecond(self):
        for entry in json.loads((FOLDER / "index.json").read_text())["files"]:
            with self.subTest(entry["file"]):
                facts = entry["facts"]
                self.ktrace("import", FOLDER / entry["file"])
                devices = self.report("overlap")["devices"]
                self.assertEqual(self.counts("trace.db"),
                                 (facts["kernels"], facts["memcpys"], facts["memsets"]))
                self.assertEqual(
                    {str(each["id"]): (each["span_ns"], each["busy_ns"], each["overlap_ns"])
                     for each in devices},
                    {id: (each["span_ns"], each["busy_ns"], each["multi_stream_ns"])
                     for id, each in facts["devices"].items()})
                for command in (["gaps", "--by", "range"], ["kernels"], ["steps"], ["ranks"],
                                ["timeline"], ["report"], ["export", "--format", "csv"],
                                ["diff", "trace.db", "trace.db"]):
                    self.ktrace(*command)

    def test_shapes_give_rates_under_the_peak(self):
        for name, share, tflops, gb_per_s in (("timesformer", 0.99, 989, 3350),
                                              ("qwen_h100", 0.69, 989, 3350),
                                              ("exposed_allreduce", 0.09, 1307, 5300)):
            with self.subTest(name):
                ((known, most_tflops, most_gb_per_s),) = self.rows(
                    FOLDER / "more" / f"{name}.json.gz",
                    """SELECT total(duration_ns * (work NOT NULL)) / total(duration_ns),
                              max(flops / duration_ns) / 1000, max(operand_bytes / duration_ns)
                       FROM kernels""")
                self.assertGreater(known, share)
                self.assertLess(most_tflops, tflops)
                self.assertLess(most_gb_per_s, gb_per_s)

    def test_a_busy_gpu_has_nothing_of_note(self):
        for name in ("nsys_2026_h100_2gpu", "kineto_cuda_graph", "nsys_2025_h200_graph"):
            self.assertEqual(causes_of_note(self.overlap(name)), [], name)

    def test_start_up_calls_are_named_and_set_apart(self):
        report = self.overlap("kineto_2021_resnet50_multistream")
        largest = max(report["findings"], key=lambda finding: finding["gain_ns"])
        self.assertEqual((largest["cause"], largest["one_off"]), ("slow-call", True))
        self.assertGreater(largest["gain_ns"], report["devices"][0]["span_ns"] / 2)

    def test_sampling_is_a_warning_and_no_finding(self):
        for rank in (0, 1):
            report = self.overlap(f"kineto_multirank_rank{rank}")
            self.assertEqual(report["findings"], [])
            self.assertIn("sampled", " ".join(report["health"]["warnings"]))

    def test_first_findings(self):
        for name, expected in {
            "kineto_a100_alexnet_sync": ("starved", "slow-call"),
            "kineto_a100_nccl_ddp": ("starved", "launch-bound"),
            "kineto_b200_eager": ("starved", "launch-bound"),
            "nsys_2022_saxpy_mpi": ("starved", "host-busy"),
            "nsys_2024_cloverleaf": ("full", "host-sync"),
            "nsys_2025_h200_events": ("serialized", "event-wait"),
            "nvprof_v8_tensorflow": ("starved", "slow-call"),
        }.items():
            report = self.overlap(name)
            self.assertEqual((report["devices"][0]["verdict"], causes_of_note(report)[0]), expected)

    def test_operators_and_layers_are_no_steps(self):
        self.assertIsNone(self.overlap("kineto_a100_alexnet_sync")["devices"][0]["steps"])
        for name, layers in (("kineto_b200_eager", 36), ("more/qwen_h100", 24),
                             ("more/vllm_piecewise", 24)):
            steps = self.overlap(name)["devices"][0]["steps"]
            self.assertEqual((steps["count"], steps["layers"]), (1, layers))

    def test_a_loader_without_workers_comes_first(self):
        finding = self.overlap("more/loader0")["findings"][0]
        self.assertIn("DataLoader", finding["help"])
        self.assertAlmostEqual(finding["gain_ns"] / 6e6, 48, delta=5)

    def test_the_late_rank_of_a_real_job(self):
        report = self.report("ranks", FOLDER / "more/dlrm8")
        self.assertEqual((report["late"]["rank"], report["matched"],
                          report["ranks"][7]["times_last"]), (7, 8, 5))

    def test_waits_that_feed_collectives_stay(self):
        report = self.overlap("more/hta_negq")
        (device,) = report["devices"]
        self.assertEqual((round(100 * device["idle_ns"] / device["span_ns"]),
                          round(100 * device["overlap_ns"] / device["span_ns"], 1)), (64, 0.9))
        self.assertNotIn("event-wait", causes_of_note(report))
        self.assertIn("event-wait", [each["cause"] for each in device["kept"]])

    def test_rocm_s_matrix_products_have_their_grids_in_blocks(self):
        self.assertEqual(self.rows(FOLDER / "more/vllm_decode.json.gz", """
            SELECT grid_x, block_x FROM kernels JOIN calls USING (correlation)
            WHERE calls.name = 'hipExtModuleLaunchKernel'"""), [(114944 // 256, 256)])

    def test_collectives_are_not_told_to_overlap_each_other(self):
        self.assertNotIn("event-wait", causes_of_note(self.overlap("nvprof_v16_nccl_4gpu")))
