"""What `overlap` leads with, and whether its advice fits the program."""

import os
import shlex
import unittest
from pathlib import Path

from tests import kineto
from tests.harness import RECORDINGS, Case, causes_of_note, recording, waits_of

TRACES = Path(os.environ.get("KTRACE_TRACES", "")).resolve()
SHARED = TRACES.parent / "recordings"
MIB = 1 << 20


class Program:
    """One thread, whose every call waits for the one before."""

    def __init__(self):
        self.events, self.now, self.number = [], 1000, 0

    def call(self, name, length, stack=()):
        self.number += 1
        self.events.append(kineto.call(name, self.now, length, self.number))
        self.events += [
            kineto.call(frame, self.now - 0.4 + depth / 50, length + 0.8 - depth / 25, 0) |
            {"cat": "python_function", "args": {}} for depth, frame in enumerate(stack)]
        self.now += length + 1

    def kernel(self, length, name="solve", call="cudaLaunchKernel", stack=(), **args):
        self.call(call, 4, stack)
        event = kineto.kernel(name, self.now + 2, length, self.number)
        self.events.append(event | {"args": event["args"] | {"grid": [2048, 1, 1]} | args})

    def run(self, length, name="solve", **more):
        self.kernel(length, name, **more)
        self.call("cudaDeviceSynchronize", length + 4)

    def copy(self, way, size, length, call="cudaMemcpy", stack=()):
        ends = "Pageable -> Device" if way == "HtoD" else "Device -> Pageable"
        start = self.now + 5
        self.call(call, length + 8, stack)
        event = kineto.kernel(f"Memcpy {way} ({ends})", start, length, self.number)
        self.events.append(event | {"cat": "gpu_memcpy", "args": {
            "device": 0, "context": 1, "stream": 13, "correlation": self.number, "bytes": size}})


class Advice(Case):
    def trace(self, program):
        return kineto.write(self.folder / "trace.json", program.events)

    def finding(self, trace, cause):
        return next(each for each in self.report("overlap", trace)["findings"]
                    if each["cause"] == cause)

    def kinds(self, trace):
        (device,) = self.report("overlap", trace)["devices"]
        return {part["kind"]: part["time_ns"] / device["steady_span_ns"] for part in device["time"]}


class Lead(Advice):
    def test_the_parts_add_up_to_the_steady_state(self):
        for trace in sorted(RECORDINGS.glob("*.krec"))[::3]:
            for device in self.report("overlap", trace)["devices"]:
                with self.subTest(trace.name):
                    times = [part["time_ns"] for part in device["time"]]
                    self.assertEqual(sum(times), device["steady_span_ns"])
                    self.assertGreater(min(times), 0)

    def test_kernels_count_by_their_kinds_and_unknown_ones_by_name(self):
        program = Program()
        for _ in range(5):
            for length, name in ((4000, "ampere_sgemm_128x64_nn"), (1000, "nvjet_tst_64x8_TNT"),
                                 (2000, "sm80_xmma_fprop_implicit_gemm"), (3000, "relax(Gemm*)")):
                program.run(length, name)
        trace = self.trace(program)
        self.assertEqual({kind: round(share, 1) for kind, share in self.kinds(trace).items()},
                         {"matmul": 0.5, "other": 0.3, "convolution": 0.2, "idle": 0})
        self.assertIn("50% 25.0 ms matrix products, mostly `ampere_sgemm_128x64_nn` 30% 15.0 ms "
                      "`relax` 20% 10.0 ms `sm80_xmma_fprop_implicit_gemm`",
                      self.text("overlap", trace))

    def test_a_busy_gpu_is_not_said_to_have_nothing_to_fix(self):
        text = self.text("overlap", recording("control-full-sync"))
        self.assertNotIn("Nothing to fix", text)
        self.assertRegex(text, r"1\. slow-kernel: .* -k regex:work ")

    def test_work_that_is_little_of_a_long_run_is_said_to_be(self):
        self.ktrace("import", recording("host-sync"), "-o", "trace.db")
        self.assertNotIn("run: ", self.text("overlap", "trace.db"))
        self.change("trace.db", "UPDATE process SET end_ns = start_ns + 5e9")
        self.assertRegex(self.text("overlap", "trace.db"), r"run: .* only 0\.\d% of the 5.00 s")

    def test_a_tiny_grid_that_takes_half_the_time_leads(self):
        program = Program()
        for _ in range(20):
            program.run(1000, "attend", grid=[8, 1, 1])
            program.run(600)
            program.copy("DtoH", MIB // 8, 300)
        self.assertEqual(self.report("overlap", self.trace(program))["findings"][0]["cause"],
                         "small-grid")

    def test_start_up_gets_one_line_beside_a_loop_s_findings(self):
        trace = recording("jobs/loader")
        self.assertTrue(any(each["one_off"] for each in self.report("overlap", trace)["findings"]))
        text = self.text("overlap", trace)
        self.assertRegex(text, r"start-up: \S+ m?s \(\S+% of the trace\), above all ")
        self.assertNotIn("outside the steady state", text)
        self.assertIn("outside the steady state", self.text("overlap", trace, "--top", "20"))


class Costs(Advice):
    def uploads(self, count):
        program = Program()
        program.run(100)
        for _ in range(count):
            program.copy("HtoD", 64 * MIB, 7000)
            program.run(2000)
        return self.trace(program)

    def test_pinning_pays_only_for_a_copy_that_repeats(self):
        self.assertIn("blocking-copy", causes_of_note(self.report("overlap", self.uploads(20))))
        trace = self.uploads(1)
        self.assertEqual(causes_of_note(self.report("overlap", trace)), [])
        self.assertIn("too seldom to repay pinning", self.text("overlap", trace))
        whatif = self.report("whatif", trace, "--remove", "blocking-copy")
        self.assertGreater(whatif["predicted_ns"], whatif["recorded_ns"])

    def test_a_single_slow_download_is_to_be_made_smaller(self):
        program = Program()
        program.run(100000)
        program.copy("DtoH", 256 * MIB, 250000)
        program.run(100)
        finding = self.finding(self.trace(program), "blocking-copy")
        self.assertIn("made only once, so copy less", finding["help"])
        self.assertAlmostEqual(finding["gain_ns"] / 1e6, 250 - 11 - 102, delta=3)

    def test_host_work_is_hidden_only_behind_enough_work_on_the_gpu(self):
        for kernel_us, words in ((8000, "to a thread"), (4000, "among several threads"),
                                 (200, "too little work to hide it")):
            program = Program()
            for _ in range(10):
                program.run(kernel_us)
                program.now += 5000
            self.assertIn(words, self.finding(self.trace(program), "host-busy")["help"])

    def test_an_upload_is_not_taken_for_a_result(self):
        program = Program()
        program.run(100)
        for _ in range(20):
            program.copy("HtoD", 16 * MIB, 2000, stack=["main.py(7): upload"])
            program.kernel(100)
            program.now += 110
        program.copy("DtoH", 4, 2, stack=["main.py(9): fetch"])
        program.run(100)
        self.assertNotIn("read the result",
                         self.finding(self.trace(program), "blocking-copy")["help"])
        self.assertNotIn("receives data", self.text("overlap", self.trace(program)))

    def test_workers_are_advised_only_where_a_core_is_free(self):
        for change in ("UPDATE process SET cores = 1",
                       "UPDATE sample SET state = 'descheduled' WHERE id % 3 = 0"):
            trace = self.folder / f"{len(change)}.db"
            self.ktrace("import", recording("jobs/loader"), "-o", trace)
            self.change(trace, "UPDATE process SET cores = 16")
            self.assertIn("give the DataLoader", self.finding(trace, "host-busy")["help"])
            self.change(trace, change)
            parts = self.finding(trace, "host-busy")["parts"]
            helps = " ".join(part["help"] or "" for part in parts)
            self.assertIn("no core is free", helps)
            self.assertNotIn("give the DataLoader", helps)


class WhatIsAlreadySo(Advice):
    def test_no_graph_is_advised_for_a_graph(self):
        for call, args, words in (("cudaLaunchKernel", {}, "capture the launches"),
                                  ("cudaGraphLaunch", {"graph id": 2}, "in CUDA graphs already")):
            program = Program()
            for _ in range(50):
                program.kernel(20, call=call, **args)
                program.now += 100
            self.assertIn(words, self.finding(self.trace(program), "launch-bound")["help"])

    def test_no_graph_is_advised_across_frequent_reads(self):
        for launches, words in ((10, "no CUDA graph can span"), (100, "use CUDA graphs")):
            program = Program()
            for _ in range(20):
                for _ in range(launches):
                    program.kernel(2, "at::native::add")
                    program.now += 30
                program.copy("DtoH", 4, 2)
            self.assertIn(words, self.finding(self.trace(program), "launch-bound")["help"])

    def test_pinning_is_not_advised_to_a_loader_that_pins(self):
        self.ktrace("import", recording("jobs/loader"), "-o", "trace.db")
        self.assertIn("pin_memory", self.finding("trace.db", "host-busy")["help"])
        self.change("trace.db", "UPDATE shape SET source = 'pinned' WHERE source = 'pageable'")
        self.assertRegex(self.finding("trace.db", "host-busy")["help"], "^[^=]* more workers, if")

    def test_streams_are_no_advice_for_a_full_gpu(self):
        report = self.report("overlap", recording("train.unpinned"))
        self.assertEqual(report["devices"][0]["verdict"], "full")
        self.assertNotIn("stream-order", [each["cause"] for each in report["findings"]])

    def test_a_single_allocation_can_only_be_moved(self):
        program = Program()
        program.run(1000)
        program.call("cudaMalloc", 900)
        program.run(1000)
        self.assertIn("can only be moved", self.finding(self.trace(program), "allocation")["help"])
        self.assertIn("allocate once", self.finding(recording("allocation"), "allocation")["help"])

    def test_a_single_free_may_be_needed_for_its_wait(self):
        program = Program()
        program.kernel(1000)
        program.call("cudaFree", 1900)
        program.run(1000)
        self.assertRegex(self.finding(self.trace(program), "allocation")["help"],
                         r"^is the order needed\? If not: .* can only be moved")

    def test_a_library_s_load_is_not_the_program_s_call(self):
        program = Program()
        program.run(1000)
        program.call("cuLibraryLoadData", 900)
        program.run(1000)
        self.assertIn("and only once", self.finding(self.trace(program), "slow-call")["help"])
        program.call("cuLibraryLoadData", 900)
        program.run(1000)
        self.assertIn("for each shape", self.finding(self.trace(program), "slow-call")["help"])

    def test_a_wait_for_a_timer_is_named_as_one(self):
        program = Program()
        for _ in range(30):
            program.run(20)
            program.call("cudaEventElapsedTime", 2)
        self.assertIn("for a timer", self.finding(self.trace(program), "host-sync")["help"])

    def test_smaller_blocks_can_make_room(self):
        def help_beside(blocks):
            return self.finding(kineto.write(self.folder / "room.json", [
                kineto.call("cudaLaunchKernel", 1000, 4, 1),
                kineto.call("cudaLaunchKernel", 1006, 4, 2),
                *(event | {"args": event["args"] | {"grid": [grid, 1, 1], "block": [size, 1, 1]}}
                  for event, grid, size in (
                      (kineto.kernel("wide", 1008, 5000, 1, 13, 16), blocks, 1024),
                      (kineto.kernel("small", 6010, 4000, 2, 14, 16), 8, 128)))]),
                "gpu-full")["help"]
        self.assertIn("give `wide` smaller blocks", help_beside(264))
        self.assertIn("nothing to fix with streams", help_beside(2640))


class Tries(Advice):
    def test_a_variable_s_fix_comes_with_its_command(self):
        for name, setting in (("hardware-queue", "CUDA_DEVICE_MAX_CONNECTIONS=32"),
                              ("lazy-load", "CUDA_MODULE_LOADING=EAGER"),
                              ("launch-blocking", "CUDA_LAUNCH_BLOCKING=0"),
                              ("queue-full", "CUDA_SCALE_LAUNCH_QUEUES=4x")):
            trace = self.folder / f"{name}.db"
            self.ktrace("import", recording(name), "-o", trace)
            self.change(trace, "DELETE FROM setting WHERE name = 'CUDA_DEVICE_MAX_CONNECTIONS'")
            command = self.finding(trace, name)["try"]
            self.assertEqual(shlex.split(command), [
                setting, "ktrace", "run", "-o", "after.db", "--", f"./{name}", "&&", "ktrace",
                "diff", str(trace), "after.db"])
            self.assertIn(f"try: {command}\n", self.ktrace("overlap", trace).stdout)
        for name in ("host-sync", "hardware-queue"):
            self.assertIsNone(self.finding(recording(name), name)["try"])

    def test_a_command_line_is_given_only_where_a_shell_takes_it_as_words(self):
        self.ktrace("import", recording("lazy-load"), "-o", "trace.db")
        for command, given in (("app --name ''a; b''", "app --name 'a; b'"),
                               ("app a; touch b", "YOUR_COMMAND"), ("app $(b)", "YOUR_COMMAND"),
                               ("app it''s", "YOUR_COMMAND")):
            self.change("trace.db", f"UPDATE process SET command = '{command}'")
            self.assertIn(f" -- {given} && ", self.finding("trace.db", "lazy-load")["try"])

    def test_a_page_holds_no_command_line(self):
        self.ktrace("import", recording("lazy-load"), "-o", "trace.db")
        self.change("trace.db", "UPDATE process SET command = 'app --token=hunter2'")
        self.ktrace("report", "trace.db", "-o", "page.html")
        page = (self.folder / "page.html").read_text()
        self.assertIn("-- YOUR_COMMAND", page)
        self.assertNotIn("hunter2", page)


@unittest.skipUnless(SHARED.is_dir(), "KTRACE_TRACES has no recordings beside it")
class OtherPeoplesPrograms(Advice):
    def first(self, trace):
        report = self.report("overlap", trace)
        finding = report["findings"][0]
        return finding, finding["help_high_ns"] / report["devices"][0]["steady_span_ns"]

    def test_a_ceiling_covers_what_its_advice_gained(self):
        for name, cause, words, gained in (
                ("jacobi", "pageable-copy", "every so many steps", 0.64),
                ("one-big-copy", "unpipelined", "chunks", 0.48),
                ("nanogpt-sample", "recompiles", "enable_cudnn_sdp(False)", 0.92),
                ("kmeans", "small-grid", "more blocks", 0.96)):
            with self.subTest(name):
                finding, share = self.first(SHARED / f"{name}.db.gz")
                self.assertEqual(finding["cause"], cause)
                self.assertIn(words, finding["help"])
                self.assertTrue(gained <= share <= gained + 0.1, share)

    def test_jacobi_is_not_told_to_drop_its_wait(self):
        text = self.text("overlap", SHARED / "jacobi.db.gz", "--top", "20")
        self.assertEqual(text.count("Keep a wait before each read"), 1)
        self.assertNotIn("cudaMallocHost", text)
        self.assertNotIn("host-sync", text)

    def test_nw_is_not_told_to_pin(self):
        self.assertEqual(causes_of_note(self.report("overlap", SHARED / "nw.db.gz")), [])
        self.assertRegex(self.text("overlap", SHARED / "nw.db.gz"), "op 258.*untouched memory")

    def test_ppi_is_not_told_to_add_workers(self):
        self.assertNotIn("more workers", self.text("overlap", SHARED / "ppi.db.gz", "--json"))

    def test_hyperq_s_stall_is_a_load(self):
        causes = [each["cause"] for each in
                  waits_of(self.report("overlap", SHARED / "hyperq.db.gz"))]
        self.assertEqual(causes, ["hardware-queue", "lazy-load"])

    def test_exposed_communication_is_not_a_matter_of_streams(self):
        trace = TRACES / "more" / "exposed_allreduce.json.gz"
        self.assertEqual(causes_of_note(self.report("overlap", trace)), ["exposed-communication"])
        self.assertAlmostEqual(self.kinds(trace)["collective"], 35 / 56, delta=0.01)
