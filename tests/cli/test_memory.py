"""`ktrace memory`, and what the other commands say of memory."""

import gzip
import random
from pathlib import Path

from tests.harness import RECORDINGS, Case, causes_of_note, recording
from tests.memory_programs import (DEVICE, FORWARD, GIB, LOSS, MANAGED, MIB, PINNED, POOL, VIRTUAL,
                                   WEIGHTS, Allocating, training)
from tests.random_programs import MS
from tests.stacked_programs import line

PEAK = """SELECT max((SELECT sum(bytes) FROM buffers AS live WHERE kind IN ('device', 'pool')
          AND live.start_ns <= new.start_ns AND ifnull(live.end_ns, 1e18) > new.start_ns))
          FROM buffers AS new"""
JAX_START = (line(3) + line(1, "_init_backend", "jax/_src/xla_bridge.py") +
             line(1, "make_c_api_client", "jaxlib/xla_client.py"))


def sizes(lines):
    return [(each["site"], each["bytes"]) for each in lines]


class MemoryCase(Case):
    def save(self, program, name="run.krec"):
        return program.save(self.folder / name)

    def device(self, program, *options):
        """The answer is the same however the trace is read."""
        trace = program if isinstance(program, Path) else self.save(program)
        whole, parts = (self.report("memory", trace, *options, "--read", way)["devices"]
                        for way in ("whole", "segments"))
        self.assertEqual(whole, parts)
        (device,) = whole
        return device


class Peak(MemoryCase):
    def test_it_has_its_step_phase_and_lines(self):
        program = training(8)
        program.step(activations=4 * GIB)
        program.step()
        device = self.device(program)
        self.assertEqual([device[key] for key in ("peak_bytes", "total_bytes", "step", "phase",
                                                  "range", "failure")],
                         [15 * GIB, 80 * GIB, 9, "backward", "backward", None])
        self.assertEqual(sizes(device["lines"]), [("main.py:5 in main", 10 * GIB),
                                                  ("main.py:20 in main", 4 * GIB),
                                                  ("main.py:25 in main", GIB)])
        self.assertEqual(max(device["chart"]), 15 * GIB)

    def test_recordings_agree_with_a_query(self):
        for name in ("transformer", "libraries.layout", "allocation", "waits.pool-jobs"):
            with self.subTest(name):
                device = self.device(recording(name))
                self.assertEqual(device["peak_bytes"] + sum(
                    each["bytes"] for each in device["library_lines"]),
                    self.value(recording(name), PEAK))
                self.assertEqual(sum(each["bytes"] for each in device["lines"]),
                                 device["peak_bytes"])
                self.assertFalse(device["growth_bytes"] or device["failure"])

    def test_allocations_that_end_in_any_order(self):
        program = training(1, weights=MIB, activations=MIB)
        chance, live, peak = random.Random(1), {}, 0
        for _ in range(3000):
            if live and chance.random() < 0.48:
                address = chance.choice(list(live))
                program.release(address)
                del live[address]
            else:
                size = chance.randint(1, 64) * MIB
                live[program.allocate(size, FORWARD)] = size
            peak = max(peak, sum(live.values()))
        program.launch("last", MS, FORWARD)
        self.assertEqual(self.device(program)["peak_bytes"], MIB + peak)

    def test_filters_count_what_was_taken_before(self):
        program = training(3, activations=8 * GIB)
        start = program.now
        program.step()
        program.mark("last", start)
        for options in (("--range", "la*"), ("--from", f"{start - 10**9}")):
            self.assertEqual(self.device(program, *options)["peak_bytes"], 11.25 * GIB)
        self.assertEqual(self.device(program, "--to", "3000")["peak_bytes"], 10 * GIB)
        self.assertIn("No allocations on a GPU in this selection",
                      self.text("memory", "run.krec", "--from", "100s"))

    def test_the_folded_stacks_add_up_to_it(self):
        program = training(2)
        program.allocate(2 * GIB, line(7, "a;b c"))
        self.assertEqual(self.ktrace("memory", self.save(program), "--folded").stdout.splitlines(),
                         [f"GPU 0;main.py:5 in main {10 * GIB}",
                          f"GPU 0;main.py:7 in a b c {2 * GIB}"])
        self.assertIn("main.py:20 in main torch/nn/modules/module.py:1 in _call_impl",
                      self.text("memory", self.save(training(2)), "--by", "stack"))

    def test_other_kinds_are_kept_apart(self):
        program = training(2)
        for kind, size in ((PINNED, GIB), (MANAGED, 200 * GIB), (VIRTUAL, 90 * GIB)):
            program.allocate(size, line(9), kind)
        report = self.report("memory", self.save(program))
        self.assertEqual((report["devices"][0]["peak_bytes"], sizes(report["pinned"]["lines"]),
                          report["managed_bytes"], report["is_partial"]),
                         (11.25 * GIB, [("main.py:9 in main", GIB)], 200 * GIB, True))

    def test_libraries_have_parts_of_their_own(self):
        program = training(2)
        program.module = "libnccl.so.2"
        program.allocate(GIB, line(8) + line(0, "init", "nccl/init.cc"))
        program.module = "libcublas.so.13"
        program.allocate(32 * MIB, line(9) + line(0, "create", "blas/a.cc"))
        program.read(12 * GIB, 5 * GIB)
        device = self.device(program)
        parts = device["driver"]["parts"]
        self.assertEqual((device["peak_bytes"], device["library_lines"]), (11.25 * GIB, []))
        program.allocate(4 * GIB, line(9) + line(0, "plan", "blas/a.cc"))
        program.launch("last", MS, FORWARD)
        device = self.device(program)
        self.assertEqual(device["peak_bytes"], 11.25 * GIB)
        self.assertEqual([each["bytes"] for each in device["library_lines"]],
                         [4 * GIB + 32 * MIB, GIB])
        self.assertEqual({part["kind"]: part["bytes"] for part in parts if part["bytes"]},
                         {"program": 10 * GIB, "nccl": GIB, "libraries": 32 * MIB,
                          "context": 992 * MIB, "other-processes": 5 * GIB})

    def test_tensors_show_how_large_a_batch_could_be(self):
        program = Allocating(POOL)
        program.allocate(10 * GIB, WEIGHTS)
        for _ in range(12):
            program.step(8 * GIB, inside=lambda: program.read(21 * GIB))
        device = self.device(program)
        self.assertEqual((device["lasting_bytes"], device["step_bytes"]), (10 * GIB, 10 * GIB))
        self.assertAlmostEqual(device["batch_factor"], 1 + 0.75 * 59 / 10, places=2)
        handed = program.allocate(GIB, FORWARD)
        for _ in range(200):
            program.step(8 * GIB)
            handed, earlier = program.allocate(GIB, FORWARD), handed
            program.release(earlier)
        self.assertEqual(self.device(program)["lasting_bytes"], 10 * GIB)
        self.assertIsNone(self.device(training(kind=POOL))["batch_factor"])
        self.assertIsNone(self.device(training())["step_bytes"])

    def test_the_way_to_the_tensors_fits_the_framework(self):
        for file, words in (("jax/_src/api.py", 'record with "ktrace run --memory"'),
                            ("cupy/_creation/basic.py", "set_allocator(cupy.cuda.malloc_async), "
                                                        "and record with --memory")):
            program = Allocating()
            program.allocate(GIB, line(5) + line(1, "zeros", file))
            program.launch("fill", MS, line(5))
            self.assertIn(words, self.text("memory", self.save(program)))

    def test_a_job_names_the_least_room(self):
        for rank, weights in enumerate((10, 40, 20)):
            self.save(training(2, weights=weights * GIB), f"rank{rank}.krec")
        least = self.report("memory", ".")["least_room"]
        self.assertEqual((Path(least["trace"]).name, least["room_bytes"]),
                         ("rank1.krec", 38.75 * GIB))
        self.assertRegex(self.text("memory", "."), "least room: GPU 0 in .*rank1.krec")

    def test_the_first_format_has_no_allocations(self):
        old = gzip.decompress((RECORDINGS.parent / "released/0.1.0/trace.db.gz").read_bytes())
        (self.folder / "trace.db").write_bytes(old)
        self.assertEqual(self.text("memory"), "No allocations on a GPU in this trace.")

    def test_bad_input_is_named(self):
        trace = self.save(training(2))
        for words, status, part in ((("--by", "size"), 2, "size"), (("--device", 7), 2, "device 7"),
                                    (("--range", "none"), 2, "none"), (("--top", 0), 2, "--top"),
                                    (("--folded", trace), 2, "one trace")):
            self.assert_one_line(self.ktrace("memory", trace, *words, status=status), part)
        self.assertEqual(list(self.report("memory", "missing.db", status=3)), ["error"])


class Reserves(MemoryCase):
    def parts(self, program):
        program.launch("last", MS, FORWARD)
        driver = self.device(program)["driver"]
        parts = {part["kind"]: part["bytes"] / GIB for part in driver["parts"] if part["bytes"]}
        self.assertEqual(sum(parts.values()) * GIB, driver["used_bytes"])
        return parts

    def test_a_pool_s_gaps_are_not_the_context(self):
        program = training(2, POOL)
        program.reserve(pools=25 * GIB, graphs=2 * GIB, code=GIB // 4, tracing=GIB // 8)
        program.read(28 * GIB)
        self.assertEqual(self.parts(program), {"program": 10, "pools": 15, "graphs": 2,
                                               "code": 0.25, "tracing": 0.125, "context": 0.625})
        self.assertNotIn("does not say what pools", self.text("memory", "run.krec"))
        self.ktrace("report", "run.krec", "-o", "page.html")
        self.assertRegex((self.folder / "page.html").read_text(), "15 GiB.*reserved by pools")

    def test_of_equal_readings_the_better_known_counts(self):
        program = training(2, POOL)
        program.reserve(pools=12 * GIB)
        held = program.allocate(2 * GIB, FORWARD)
        program.read(26 * GIB)
        program.release(held)
        program.now += 900 * MS
        program.reserve(pools=25 * GIB)
        program.read(26 * GIB)
        self.assertEqual(self.parts(program), {"program": 10, "pools": 15, "context": 1})

    def test_a_figure_may_come_a_little_after_its_reading(self):
        for lag, parts in ((50 * MS, {"pools": 15, "context": 1}), (900 * MS, {"context": 16})):
            with self.subTest(lag):
                program = training(2, POOL)
                program.read(26 * GIB)
                program.now += lag
                program.reserve(pools=25 * GIB)
                self.assertEqual(self.parts(program), {"program": 10} | parts)

    def test_a_figure_that_the_reading_refutes_is_left_out(self):
        program = training(2, POOL)
        program.reserve(pools=25 * GIB, graphs=GIB)
        program.read(12 * GIB)
        self.assertEqual(self.parts(program), {"program": 10, "graphs": 1, "context": 1})
        self.assertIn("does not say what pools", self.text("memory", "run.krec"))

    def test_what_a_graph_keeps_counts_once(self):
        program = training(2, POOL)
        program.reserve(pools=10 * GIB, graphs=4 * GIB)
        program.allocate(3 * GIB, FORWARD)
        program.read(15 * GIB)
        self.assertEqual(self.parts(program), {"program": 13, "graphs": 1, "context": 1})

    def primed(self, primed, reserved, keeps=0):
        program = Allocating(POOL)
        program.release(program.allocate(primed, JAX_START))
        program.reserve(pools=reserved)
        for _ in range(21):
            program.step(4 * GIB, keeps=keeps, inside=lambda: program.read(reserved + GIB))
        return program

    def test_jax_s_batch_may_grow_into_its_share(self):
        device = self.device(self.primed(60 * GIB, 60 * GIB))
        self.assertEqual(device["room_bytes"], 55 * GIB)
        self.assertAlmostEqual(device["batch_factor"], 1 + 0.75 * 55 / 5, places=2)

    def test_jax_s_share_is_no_room_for_another_allocator(self):
        program = self.primed(60 * GIB, 60 * GIB)
        program.allocate(16 * GIB, WEIGHTS, DEVICE)
        program.read(77 * GIB)
        program.launch("last", MS, FORWARD)
        self.assertEqual(self.device(program)["room_bytes"], 3 * GIB)

    def test_a_pool_that_outgrew_its_priming_has_the_gpu(self):
        device = self.device(self.primed(2 * GIB, 6 * GIB))
        self.assertEqual(device["room_bytes"], 73 * GIB)
        self.assertAlmostEqual(device["batch_factor"], 1 + 0.75 * 73 / 6, places=2)

    def test_priming_jax_s_pool_is_no_tensor_and_leaves_room_to_grow(self):
        program = self.primed(60 * GIB, 60 * GIB, keeps=GIB)
        self.assertEqual(self.parts(program), {"program": 25, "pools": 35, "context": 1})
        device = self.device(program)
        self.assertEqual(device["peak_bytes"], 25 * GIB)
        # Step 56 is the last to fit in JAX's share: 55 times 1 GiB, and 5 GiB.
        self.assertAlmostEqual(device["runs_out_at_step"], 57, delta=1)
        program = Allocating()
        program.allocate(60 * GIB, JAX_START)
        program.step()
        self.assertEqual(self.device(program)["peak_bytes"], 61.25 * GIB)

    def test_processes_add_up_until_they_end(self):
        self.ktrace("import", self.save(training(2, POOL)), "-o", "trace.db")
        self.change("trace.db", f"""
            CREATE TEMP TABLE other AS SELECT * FROM process;
            UPDATE other SET id = 7, pid = 7, end_ns = {MS};
            INSERT INTO process SELECT * FROM other;
            INSERT INTO reserve SELECT id, 0, 0, 0, 0, {MIB}, 0 FROM process;
            INSERT INTO memory_reading
            VALUES (0, {MS // 2}, {80 * GIB}, {20 * GIB}, 0, {20 * GIB}, 0),
                   (0, {2 * MS}, {80 * GIB}, {21 * GIB}, 0, {21 * GIB}, 0)""")
        for options, size in ((("--to", "1ms"), 2 * MIB), ((), MIB)):
            parts = self.device(self.folder / "trace.db", *options)["driver"]["parts"]
            self.assertIn({"kind": "code", "bytes": size}, parts)


class Growth(MemoryCase):
    def test_it_has_its_line_and_its_end(self):
        for waits in (True, False):
            with self.subTest(waits=waits):
                device = self.device(training(keeps=lambda step: 256 * MIB, waits=waits))
                self.assertEqual(sizes(device["growth_lines"]), [("main.py:30 in main", 256 * MIB)])
                self.assertEqual(device["growth_bytes"], 256 * MIB)
                # Step 276 is the last to fit: 10 GiB, 275 times 256 MiB, and 1.25 GiB.
                self.assertAlmostEqual(device["runs_out_at_step"], 277, delta=1)

    def test_a_leak_through_a_header_s_helpers_has_the_line_outside_it(self):
        header = "a-long-name-" * 12 + ".h"
        helpers = line(98, "Buffer::Buffer", header) + line(78, "alloc", header)
        program = Allocating()
        program.module = "program"
        program.allocate(GIB, line(5, file="main.cpp") + helpers)
        program.allocate(GIB // 2, line(6, file="main.cpp") + line(3, "make", "pool.cpp") +
                         line(9, "take", "pool.cpp"))
        for _ in range(21):
            program.step()
            program.allocate(3 * GIB, line(40, "calc_dt", "dt.cpp") + helpers)
        device = self.device(program)
        self.assertEqual([(each["site"], each["caller"]) for each in device["growth_lines"]],
                         [(f"{header}:78 in alloc", "dt.cpp:40 in calc_dt")])
        self.assertLessEqual({"dt.cpp:40 in calc_dt", "main.cpp:5 in main", "pool.cpp:3 in make"},
                             {each["caller"] for each in device["lines"]})
        named = "78 in alloc, called from dt.cpp:40 in calc_dt"
        self.assertIn(named, " ".join(
            self.ktrace("check", "run.krec", "--max-growth", 0, status=1).stdout.split()))
        program.die(16 * GIB, 15 * GIB)
        self.assertIn(named, self.report("overlap", self.save(program))["health"]["failure"])

    def test_blocks_that_come_every_few_steps_count(self):
        device = self.device(training(101, keeps=lambda step: 20 * MIB * (step % 10 == 0)))
        self.assertEqual(device["growth_bytes"], 2 * MIB)

    def test_what_settles_does_not(self):
        for keeps in (lambda step: 0, lambda step: GIB * (step == 9),
                      lambda step: GIB * (step < 10), lambda step: GIB >> step):
            self.assertEqual(self.device(training(keeps=keeps))["growth_bytes"], 0)

    def test_a_cache_of_ever_larger_tensors_is_not_said_to_run_out(self):
        trace = recording("jobs/recompiles")
        device = self.device(trace)
        self.assertGreater(device["growth_bytes"], 100 * MIB)
        self.assertIsNone(device["runs_out_at_step"])
        self.assertIn("likely the allocator's cache", self.text("memory", trace))

    def test_few_steps_tell_nothing(self):
        self.assertIsNone(self.device(training(4, keeps=lambda step: GIB))["growth_bytes"])


class RunningOut(MemoryCase):
    def cause(self, program, *request, **figures):
        program.die(*request, **figures)
        return self.device(program)["failure"]["cause"]

    def test_the_cause_is_what_held_the_memory(self):
        self.assertEqual(self.cause(training(weights=70 * GIB), 12 * GIB, 9 * GIB), "size")
        self.assertEqual(self.cause(training(keeps=lambda step: 3 * GIB), 8 * GIB, 6 * GIB),
                         "growth")
        self.assertEqual(self.cause(training(weights=78 * GIB), 4 * GIB, GIB, cached=20 * GIB),
                         "fragmentation")
        self.assertEqual(self.cause(training(), 4 * GIB, GIB, process=11 * GIB), "another-process")

    def test_growth_in_a_loop_after_the_training(self):
        program = training(200)
        for _ in range(30):
            for name, place in ("embed", 41), ("score", 42), ("sum", 43):
                program.launch(name, 2 * MS, line(place))
            program.allocate(2 * GIB, line(42))
        self.assertEqual(self.cause(program, 12 * GIB, 9 * GIB), "growth")
        self.assertIn("each step keeps 2 GiB more, above all from main.py:42",
                      self.text("memory", "run.krec"))

    def test_what_would_not_have_been_enough_is_not_the_cause(self):
        self.assertEqual(self.cause(training(weights=78 * GIB), 30 * GIB, GIB, cached=20 * GIB),
                         "size")
        self.assertEqual(self.cause(training(weights=70 * GIB, keeps=lambda step: MIB), 12 * GIB,
                                    9 * GIB), "size")
        self.assertEqual(self.cause(training(), 4 * GIB, 30 * GIB, allowed=12 * GIB,
                                    process=11 * GIB), "size")

    def test_a_small_leak_can_end_a_large_program(self):
        program = training(41, weights=75 * GIB, keeps=lambda step: 64 * MIB)
        self.assertEqual(self.cause(program, GIB, 900 * MIB, cached=GIB // 2), "growth")

    def test_a_leak_from_before_the_part_that_was_kept(self):
        program = training(400, keeps=lambda step: 128 * MIB)
        program.die(30 * GIB, 19 * GIB)
        self.ktrace("import", self.save(program), "-o", "trace.db")
        self.change("trace.db", "INSERT INTO problem VALUES (0, 'trimmed', 'the end was kept', 0)")
        for steps, cause in ((20, "growth"), (3, None)):
            self.change("trace.db", f"""DELETE FROM op WHERE id <= {3 * (400 - steps)};
                UPDATE block SET start_ns = (SELECT min(start_ns) FROM op) WHERE series = 0""")
            self.assertEqual(self.device(self.folder / "trace.db")["failure"]["cause"], cause)

    def test_it_leads_the_failures_of_other_runs(self):
        peer, program = training(), training()
        peer.end(1, "DistBackendError")
        program.die(90 * GIB)
        text = self.text("diff", self.save(peer, "peer.krec"), self.save(program))
        self.assertRegex(text, "^failed: [^ ]*run.krec: the program ran out of memory")

    def test_a_failed_call_alone_says_no_more_than_it_shows(self):
        for size, cause in ((100 * GIB, "size"), (GIB, None)):
            program = training()
            program.request(size, FORWARD, result=2)
            program.end(1)
            failure = self.device(program)["failure"]
            self.assertEqual((failure["cause"], failure["requested_bytes"], failure["site"]),
                             (cause, size, "main.py:20 in main"))

    def test_every_answer_leads_with_it(self):
        program = training(keeps=lambda step: 3 * GIB)
        program.die(8 * GIB, 6 * GIB)
        trace = self.save(program)
        lead = "failed: the program ran out of memory on GPU 0, asking for 8 GiB at main.py:20"
        for command, *rest in (("overlap",), ("gaps",), ("steps",), ("kernels",), ("timeline",),
                               ("memory",), ("why", 5), ("whatif", "--remove", "host-sync"),
                               ("overlap", "--read", "segments"), ("kernels", "--to", "5ms")):
            with self.subTest(command):
                text = self.text(command, trace, *rest)
                self.assertTrue(text.startswith(lead), text)
                self.assertIn("growth: each step keeps 3 GiB more, above all from main.py:30", text)
        self.assertIn(lead, self.ktrace("sql", trace, "SELECT 1").stderr)
        self.assertIn(lead, self.text("info", trace))
        self.assertIn("ran out of memory", self.text("diff", trace, trace))
        self.assertIn("ran out", self.report("check", trace, status=1)["health"]["failure"])

    def test_without_an_ending_the_last_calls_are_only_a_sign(self):
        for frames, is_told in ((LOSS, True), (line(9), False),
                                (line(9) + line(1, "empty_cache", "torch/cuda/memory.py"), False)):
            program = training(2)
            program.free(frames)
            program.call("cuMemGetInfo_v2", frames, program.now + 1000)
            self.ktrace("import", self.save(program), "-o", "trace.db")
            self.change("trace.db", "UPDATE site SET via = 'torch/a.py:1 in f'")
            health = self.report("overlap")["health"]
            self.assertIsNone(health["failure"])
            self.assertEqual("may have run out" in "".join(health["warnings"]), is_told)


class Pressure(MemoryCase):
    def causes(self, retry):
        program = Allocating()
        for _ in range(12):
            program.launch("forward", MS, FORWARD)
            retry(program)
            program.launch("update", MS, line(28))
            program.synchronize(line(31))
        causes = causes_of_note(self.report("overlap", self.save(program)))
        return {"memory-pressure", "allocation"}.intersection(causes)

    @staticmethod
    def retry(refused=None, frees=FORWARD, asks=FORWARD):
        def calls(program):
            if refused:
                program.request(refused, asks, result=2)
            for _ in range(10):
                program.free(frees)
            program.request(GIB, asks)
        return calls

    def test_a_retry_is_a_finding(self):
        self.assertEqual(self.causes(self.retry(GIB, line(9), line(9))), {"memory-pressure"})
        self.assertEqual(self.causes(self.retry()), {"memory-pressure"})

    def test_other_frees_are_not(self):
        empties = line(19) + line(1, "empty_cache", "torch/cuda/memory.py")
        for retry in (self.retry(frees=empties), self.retry(None, line(9), line(9)),
                      self.retry(2 * GIB)):
            self.assertEqual(self.causes(retry), {"allocation"})


class Rules(MemoryCase):
    def gates(self, trace, *rules):
        report = self.report("check", trace, *rules, status=1)
        return [(failure["gate"], failure["site"]) for failure in report["failures"]]

    def test_the_peak_and_growth_can_fail_a_run(self):
        steady = self.save(training(), "steady.krec")
        leaky = self.save(training(keeps=lambda step: MIB), "leaky.krec")
        self.assertEqual(self.text("check", steady, "--max-memory", "11.25GiB", "--max-growth", 0),
                         "passed")
        self.assertEqual(self.text("check", leaky, "--max-growth", "1MiB"), "passed")
        self.assertEqual(self.gates(steady, "--max-memory", "12GB"),
                         [("max-memory", "main.py:5 in main")])
        self.assertEqual(self.gates(leaky, "--max-growth", 0),
                         [("max-growth", "main.py:30 in main")])
        for size in ("much", "-1", "3 parsecs", "nan", "1e30"):
            self.assert_one_line(self.ktrace("check", steady, "--max-memory", size, status=2), size)

    def test_a_rule_that_cannot_be_tested_fails(self):
        self.assertEqual(self.gates(self.save(training(3)), "--max-growth", 0),
                         [("max-growth", None)])
        program = Allocating()
        program.launch("work", MS, line(3))
        self.assertEqual(self.gates(self.save(program), "--max-memory", "1GiB"),
                         [("max-memory", None)])

    def test_diff_compares_peaks(self):
        traces = [self.save(training(activations=size * GIB), f"{size}.krec") for size in (8, 4)]
        self.assertIn("peak memory: 20 GiB -> 15 GiB (5 GiB less)", self.text("diff", *traces))
        (device,) = self.report("diff", *traces)["devices"]
        self.assertEqual([device[side]["peak_bytes"] for side in ("before", "after")],
                         [20 * GIB, 15 * GIB])
