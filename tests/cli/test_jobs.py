"""Recordings of the jobs in bench/jobs, from real GPUs: what the host did, and at which line."""

import unittest
from collections import Counter

from tests.harness import RECORDINGS, Case, waits_of


def job(name):
    return RECORDINGS / "jobs" / f"{name}.krec"


class Jobs(Case):
    def findings(self, name):
        return [each for each in waits_of(self.report("overlap", job(name)))
                if each["of_note"] and not each["one_off"]]

    def steps(self, name):
        return self.report("steps", job(name))["devices"][0]["steps"]

    def test_the_first_wait_has_the_line_and_advice_that_fits(self):
        for name, cause, line, advice in (
                ("loader", "host-busy", "loader.py:13", "DataLoader"),
                ("garbage", "host-busy", "garbage.py:18", "gc.freeze"),
                ("gil_hog", "host-busy", "gil_hog.py:14", "interpreter lock"),
                ("jax_loss", "host-sync", "jax_loss.py:30", "JAX arrays"),
                ("cupy_solver", "pageable-copy", "cupy_solver.py:12", "CuPy"),
                ("paths", "pageable-copy", "paths.py:13", "CuPy"),
                ("numba_arrays", "pageable-copy", "numba_arrays.py:24", "cuda.to_device"),
                ("recompiles", "recompiles", "recompiles.py:16", "torch.compile"),
                ("ratings", "host-busy", "ratings.py:29", "DataLoader"),
                ("autoencoder", "host-busy", "autoencoder.py:20", "checkpoints"),
                ("reader", "host-busy", "reader.cu:20", "read ahead")):
            with self.subTest(name):
                findings = self.findings(name)
                self.assertEqual(findings[0]["cause"], cause)
                self.assertIn(line, findings[0]["site"])
                self.assertIn(advice, findings[0]["help"])
                self.assertEqual(any("DataLoader" in each["help"] for each in findings),
                                 name in ("loader", "ratings"))

    # ktrace misses these. Each still asks for the truth, so that mending one shows.
    @unittest.expectedFailure
    def test_the_test_for_convergence_comes_first_in_pagerank(self):
        self.assertIn("pagerank.py:17", self.findings("pagerank")[0]["site"])

    @unittest.expectedFailure
    def test_the_test_for_convergence_comes_first_in_sharpen(self):
        self.assertIn("sharpen.py:17", self.findings("sharpen")[0]["site"])

    @unittest.expectedFailure
    def test_the_mask_comes_first_in_masked_loss(self):
        self.assertIn("masked_loss.py:15", self.findings("masked_loss")[0]["site"])

    @unittest.expectedFailure
    def test_the_checkpoints_come_before_tf32_in_autoencoder(self):
        self.assertIn("autoencoder.py:20",
                      self.report("overlap", job("autoencoder"))["findings"][0]["site"])

    def test_the_advice_s_ceiling_covers_the_gain_that_was_measured(self):
        for name, measured in (("loader", 0.74), ("garbage", 0.84), ("jax_loss", 0.45),
                               ("paths", 0.49), ("numba_arrays", 0.88), ("reader", 0.27),
                               ("ratings", 0.67), ("autoencoder", 0.57)):
            (device,) = self.report("overlap", job(name))["devices"]
            finding = self.findings(name)[0]
            ceiling = finding["help_high_ns"] / device["steady_span_ns"]
            self.assertTrue(finding["help_is_ceiling"])
            self.assertTrue(measured < ceiling < measured + 0.25, (name, ceiling))

    def test_no_cuda_graph_is_advised_where_the_framework_has_none(self):
        for name, cause, advice in (("pagerank", "launch-bound", "cupy.fuse"),
                                    ("neurons", "launch-bound", "cupy.fuse"),
                                    ("fields", "launch-bound", "jax.lax.scan"),
                                    ("fields", "slow-call", "jax.lax.scan")):
            (finding,) = (each for each in self.findings(name) if each["cause"] == cause)
            self.assertIn(advice, finding["help"])
            self.assertTrue(finding["help_is_ceiling"])

    def test_graphs_are_advised_only_once_a_mask_s_waits_are_gone(self):
        helps = {each["cause"]: each for each in
                 self.report("overlap", job("masked_loss"))["findings"] if not each["one_off"]}
        self.assertIn("torch.where(mask, x, 0)", helps["host-sync"]["help"])
        self.assertIn("once those are gone", helps["launch-bound"]["help"])
        self.assertTrue(helps["launch-bound"]["help_is_ceiling"])

    def test_random_numbers_in_the_set_up_do_not_rule_out_a_graph(self):
        (finding,) = (each for each in self.findings("sharpen") if each["cause"] == "launch-bound")
        self.assertIn("capture the launches", finding["help"])

    def test_advice_that_leaves_launches_does_not_promise_the_whole_cost(self):
        self.assertRegex(self.ktrace("overlap", job("orbits")).stdout,
                         r"jax.lax.scan\s+gain:\s+at\s+most\s+\d+%")

    def test_quicker_launching_gains_nothing_while_the_loader_sets_the_pace(self):
        def gain_ns(*causes):
            replay = self.report("whatif", job("ratings"), "--remove", ",".join(causes),
                                 "--from", "1s")
            return replay["recorded_ns"] - replay["predicted_ns"]

        self.assertEqual([each["cause"] for each in self.findings("ratings")], ["host-busy"])
        self.assertLess(5 * gain_ns("launch-bound"),
                        gain_ns("launch-bound", "host-busy") - gain_ns("host-busy"))

    def test_parts_have_the_thread_s_state(self):
        for name, state in (("loader", "running"), ("garbage", "gc"), ("gil_hog", "gil")):
            self.assertEqual(self.findings(name)[0]["parts"][0]["state"], state)

    def test_steps_need_no_ranges(self):
        for name, count in (("loader", 60), ("garbage", 40), ("gil_hog", 16), ("jax_loss", 100),
                            ("cupy_solver", 300), ("reader", 40), ("captured", 40),
                            ("orbits", 1024)):
            steps = self.steps(name)
            self.assertEqual(steps["count"] + steps["warm_up"], count, name)

    def test_layers_epochs_and_evaluation_are_no_steps(self):
        steps = self.steps("loader")
        self.assertEqual((steps["layers"], steps["in_epoch"]), (4, 20))
        self.assertEqual([(each["kind"], each["site"], each["count"]) for each in steps["apart"]],
                         [("evaluation", "loader.py:17", 3)])

    def test_a_server_without_requests_is_not_busy(self):
        (device,) = self.report("overlap", job("server"))["devices"]
        self.assertGreater(device["no_work_ns"], 0.7 * device["steady_span_ns"])
        self.assertTrue(device["steps"]["are_requests"])
        self.assertNotIn("host-busy", [each["cause"] for each in self.findings("server")])

    def test_requests_that_overlap_are_each_counted(self):
        steps = self.steps("server")
        self.assertEqual(steps["count"] + steps["warm_up"], 40)

    def test_a_jax_loop_that_trains_is_no_server_though_it_waits_on_a_queue(self):
        for number, evidence in enumerate((
                "INSERT INTO name (text) VALUES ('Thunk:#name=jit(update)/transpose(jvp(Dense))#')",
                "INSERT INTO frame (function, file, line, own) "
                "VALUES ('value_and_grad_f', 'jax/_src/api.py', 1, 0)")):
            trace = f"{number}.db"
            self.ktrace("import", job("server"), "-o", trace)
            self.change(trace, evidence)
            (device,) = self.report("overlap", trace)["devices"]
            self.assertEqual(device["no_work_ns"], 0)
            self.assertFalse(device["steps"] and device["steps"]["are_requests"])

    def test_a_jax_loop_s_steps_have_the_line_that_calls_the_compiled_function(self):
        self.assertEqual(self.steps("jax_loss")["site"], "jax_loss.py:29")

    def test_a_wait_outside_cuda_fails_the_gate(self):
        result = self.ktrace("check", job("jax_loss"), "--forbid", "host-sync", status=1)
        self.assertIn("100 times at jax_loss.py:30", result.stdout)

    def test_a_graph_s_kernels_have_the_line_of_their_capture(self):
        self.assertEqual(self.findings("captured"), [])
        first = self.report("kernels", job("captured"), "--by", "line")["lines"][0]
        self.assertEqual((first["file"], first["line"], first["count"]), ("captured.py", 13, 1600))

    def test_lines_and_functions_add_up_to_the_kernels(self):
        total_ns = self.value(job("loader"), "SELECT sum(duration_ns) FROM kernels")
        for key in ("line", "function"):
            rows = self.report("kernels", job("loader"), "--by", key)[f"{key}s"]
            self.assertEqual(sum(row["total_ns"] for row in rows), total_ns)
        (caller,) = (row for row in rows if (row["file"], row["function"]) == ("loader.py",
                                                                               "<module>"))
        self.assertEqual(rows[0]["function"], "learn")
        self.assertGreater(caller["with_callees_ns"], rows[0]["total_ns"])
        for options in (["--by", "file"], ["--by", "line", "--sort", "count"]):
            self.assert_one_line(self.ktrace("kernels", job("loader"), *options, status=2), "--by")

    def test_folded_stacks_add_up_to_the_gpu_s_time_and_the_idle_time(self):
        stacks = Counter()
        for line in self.ktrace("export", job("loader"), "--format", "folded").stdout.splitlines():
            stack, _, time_ns = line.rpartition(" ")
            stacks[stack] += int(time_ns)
        on_gpu = sum(time_ns for stack, time_ns in stacks.items() if stack.startswith("gpu;"))
        self.assertEqual(on_gpu, sum(
            self.value(job("loader"), f"SELECT sum(duration_ns) FROM {view}")
            for view in ("kernels", "copies", "fills")))
        self.assertEqual(sum(stacks.values()) - on_gpu,
                         self.report("gaps", job("loader"))["devices"][0]["idle_ns"])
        self.assertRegex(max(stacks, key=stacks.get), r"^idle;.*;loader.py:13 .*__getitem__;")

    def test_why_has_the_stack_of_the_launch(self):
        op = self.report("kernels", job("loader"), "--by", "line")["lines"][0]["longest"]
        self.assertIn("loader.py:14 in <module>", self.report("why", job("loader"), op)["stack"])
        self.assertIn("issued at vision.py:32 in learn from loader.py:14",
                      " ".join(self.text("why", job("loader"), op).split()))
