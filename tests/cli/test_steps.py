"""Steps are true, or absent."""

import os
import unittest
from pathlib import Path

from tests import kineto
from tests.harness import RECORDINGS, Case
from tests.random_programs import MS, US
from tests.stacked_programs import BACKWARD, CALL, SCALE, UPDATE, Program, line

TRACES = os.environ.get("KTRACE_TRACES")


def forward(program, caller, stages=(6,)):
    model = caller + CALL
    program.launch("embed", 20 * US, model + line(10, "forward"))
    for stage, blocks in enumerate(stages):
        for _ in range(blocks):
            block = model + line(11 + stage, "forward") + CALL
            for at, name in enumerate(("norm", "attend", "norm", "mix")):
                program.launch(name, 20 * US, block + line(30 + at, "forward"))
    program.launch("head", 20 * US, model + line(20, "forward"))


def train(program, caller=(), micro_steps=1, **model):
    for _ in range(micro_steps):
        forward(program, caller + line(1, "learn"), **model)
        program.launch("scale", 5 * US, caller + line(2, "learn") + SCALE)
        for _ in range(20):
            program.launch("gradient", 20 * US, caller + line(2, "learn") + BACKWARD)
    program.launch("update", 20 * US, caller + line(3, "learn") + UPDATE)
    program.synchronize(caller + line(4, "learn"))


def solve(program, caller=(), length=50 * US, **place):
    for at, name in enumerate(("gather", "relax", "scatter")):
        program.launch(name, length, caller + line(at + 1, "solve"), **place)


class Steps(Case):
    def steps(self, trace):
        if isinstance(trace, Program):
            trace = trace.save(self.folder / "run.krec")
        elif isinstance(trace, list):
            trace = kineto.write(self.folder / "run.json", trace)
        steps = self.report("steps", trace)["devices"][0]["steps"]
        return steps and steps | {"all": steps["count"] + steps["warm_up"]}

    def assert_steps(self, trace, **expected):
        steps = self.steps(trace)
        self.assertEqual(steps and {key: steps[key] for key in expected}, expected)
        return steps


class Loops(Steps):
    def test_a_warm_up_loop_and_a_timed_loop_are_one_series(self):
        for counts in ((10, 14), (14, 10), (2, 20)):
            program = Program()
            for loop, count in enumerate(counts):
                for _ in range(count):
                    train(program, line(50 + loop))
            self.assert_steps(program, all=sum(counts), apart=[])

    def test_so_are_they_without_training(self):
        program = Program()
        for loop in range(3):
            for _ in range(10):
                forward(program, line(50 + loop))
        self.assert_steps(program, all=30, apart=[], layers=6)

    def test_so_are_they_in_native_code_with_a_copy_between_them(self):
        program = Program(is_native=True)
        for loop in range(2):
            program.upload(1000, line(40))
            for _ in range(10):
                solve(program, line(50 + loop))
        self.assert_steps(program, all=20)

    def test_an_evaluation_after_training_is_no_part_of_the_steps(self):
        program = Program()
        for _ in range(10):
            train(program)
        for _ in range(8):
            forward(program, line(60))
        steps = self.assert_steps(program, all=10)
        self.assertLess(steps["each"][-1]["duration_ns"], 1.2 * steps["median_ns"])

    def test_an_evaluation_that_is_most_of_the_run_gives_no_steps(self):
        program = Program()
        for _ in range(100):
            forward(program, line(60))
        for _ in range(5):
            train(program)
        self.assertIsNone(self.steps(program))

    def test_a_loop_in_the_set_up_marks_no_steps_though_it_has_as_many_rounds(self):
        program = Program()
        for _ in range(10):
            solve(program, line(60))
        for _ in range(10):
            train(program)
        steps = self.assert_steps(program, all=10, site="main.py:1", layers=6)
        self.assertEqual({step["operations"] for step in steps["each"]}, {48})

    def test_launches_of_a_graph_are_the_steps_once_eager_ones_have_prepared_it(self):
        program = Program()
        for _ in range(3):
            train(program)
        for _ in range(200):
            for name in ("forward", "gradient", "update"):
                program.launch(name, 200 * US, line(70))
        self.assert_steps(program, all=200)

    def test_micro_steps_are_parts_of_a_step(self):
        for count, micro_steps in ((10, 4), (2, 40)):
            program = Program()
            for _ in range(count):
                train(program, micro_steps=micro_steps)
            self.assert_steps(program, all=count, micro_steps=micro_steps, layers=6)

    def test_work_that_is_dealt_over_streams_has_no_steps(self):
        program = Program(streams=16, is_native=True)
        for stream in range(16):
            solve(program, length=5 * MS, stream=stream)
        self.assertIsNone(self.steps(program))

    def test_a_sweep_over_sizes_has_no_steps(self):
        for repeats in (1, 20):
            program = Program(is_native=True)
            for size in range(6):
                for _ in range(repeats):
                    solve(program, length=10 * US * 4 ** size)
            self.assertIsNone(self.steps(program))

    def test_a_loop_that_only_prepares_the_work_has_no_steps(self):
        program = Program(is_native=True)
        for _ in range(20):
            solve(program)
        program.launch("simulate", 100 * MS, line(70))
        self.assertIsNone(self.steps(program))

    def test_calls_of_one_compiled_function_are_steps_and_their_epochs_are_not(self):
        program = Program()
        for _ in range(10):
            for _ in range(50):
                start = program.now
                for name in ("dot", "tanh", "add"):
                    program.launch(name, 20 * US, line(1))
                program.mark("XlaModule:#hlo_module=jit_update,program_id=7#", start)
            program.launch("accuracy", 20 * US, line(2))
        self.assert_steps(program, all=500, site="main.py:1")

    def test_a_function_that_is_compiled_again_for_a_short_batch_makes_a_step_of_it(self):
        program = Program()
        for _ in range(10):
            for number in [7] * 49 + [8]:
                start = program.now
                for name in ("dot", "tanh", "add"):
                    program.launch(name, 20 * US, line(1))
                program.mark(f"XlaModule:#hlo_module=jit_update,program_id={number}#", start)
            program.launch("accuracy", 20 * US, line(2))
        self.assert_steps(program, all=500)

    def test_one_slow_step_ends_a_warm_up_only_among_the_first(self):
        for slow, warm_up in ((2, 3), (200, 0)):
            program = Program()
            for at in range(900):
                solve(program)
                program.synchronize(line(4))
                if at == slow:
                    program.compute(3 * MS, line(5))
            self.assert_steps(program, all=900, warm_up=warm_up)

    def test_a_rare_copy_does_not_hide_the_repeats_of_one_kernel(self):
        program = Program()
        for at in range(201):
            if at == 100:
                program.upload(1000, line(2))
            program.launch("evolve", 50 * US, line(1))
        self.assert_steps(program, all=201, site="main.py:1")


class NativeLoops(Steps):
    def test_a_check_of_the_results_in_the_loop_s_function_is_no_part_of_the_last_step(self):
        program = Program(is_native=True)
        for _ in range(40):
            solve(program, line(5))
        for _ in range(3):
            program.now += 20 * MS
            program.upload(1 << 20, line(5) + line(9, "solve"))
        self.assertLess(self.assert_steps(program, all=40)["each"][-1]["duration_ns"], MS)

    def test_the_line_is_that_of_the_loop_and_not_of_a_helper(self):
        program = Program(is_native=True)
        for _ in range(20):
            for at, name in enumerate(("gather", "relax", "scatter")):
                program.launch(name, 50 * US, line(10 + at) + line(90, "launch"))
        self.assert_steps(program, all=20, site="main.py:10")

    def test_steps_go_on_after_a_pass_that_interrupts_them(self):
        program = Program(is_native=True)
        for at in range(24):
            if at % 20 == 0:
                solve(program, line(10))
            solve(program, line(20))
            for _ in range(2):
                solve(program, line(21), length=80 * US)
            program.launch("update", 20 * US, line(22))
        self.assert_steps(program, all=24, site="main.py:20")

    def test_epochs_are_no_steps_though_they_repeat_exactly(self):
        program = Program(is_native=True)
        for _ in range(10):
            for _ in range(50):
                solve(program, line(10))
            program.launch("accuracy", 20 * US, line(11))
        self.assert_steps(program, all=500)

    def test_a_branch_that_every_tenth_step_takes_is_no_loop_around_them(self):
        program = Program(is_native=True)
        for at in range(200):
            solve(program)
            if at % 10 == 0:
                program.launch("energy", 20 * US, line(4, "solve"))
        self.assert_steps(program, all=200)

    def test_nor_is_one_in_the_midst_of_every_third_step(self):
        program = Program()
        for at in range(300):
            program.launch("gather", 50 * US, line(1))
            if at % 3 == 2:
                program.launch("energy", 20 * US, line(2))
            solve(program, line(3))
        self.assert_steps(program, all=300)

    def test_lines_that_train_for_one_step_each_count_with_the_loop(self):
        program = Program()
        for caller in [1, 2] + [3] * 20:
            train(program, line(caller))
        self.assert_steps(program, all=22)

    def test_a_helper_that_each_step_calls_twice_does_not_halve_the_steps(self):
        (device,) = self.report("steps", RECORDINGS / "ranks/torch_late/rank0.json.gz")["devices"]
        self.assertEqual(device["steps"]["count"], 12)

    def test_a_step_that_begins_with_its_layers_holds_them(self):
        for layers, function in ((12, "run"), (40, "model_forward")):
            program = Program(is_native=True)
            for _ in range(20):
                for _ in range(layers):
                    for at, name in enumerate(("norm", "attend", "mix")):
                        program.launch(name, 50 * US, line(10) + line(at + 1, function))
                program.launch("head", 20 * US, line(11))
            steps = self.assert_steps(program, all=20, site="main.py:10")
            self.assertEqual({step["operations"] for step in steps["each"]}, {3 * layers + 1})

    def test_two_loops_are_one_series_if_they_share_nearly_all_their_work(self):
        for extra, count in ((5 * US, 400), (200 * US, 200)):
            program = Program(is_native=True)
            for _ in range(200):
                solve(program, line(10), length=30 * US)
                program.launch("thermostat", extra, line(11))
            for _ in range(200):
                solve(program, line(20), length=30 * US)
            self.assert_steps(program, all=count)

    def test_many_launches_of_one_kernel_are_steps_and_a_few_are_not(self):
        for count, expected in ((500, 500), (50, None)):
            program = Program(is_native=True)
            for _ in range(count):
                program.launch("collide", 50 * US, line(7))
            steps = self.steps(program)
            self.assertEqual(steps and steps["all"], expected)


class RareCalls(Steps):
    def alternate(self, calls, caller=line(60), leads=True, rounds=6):
        program = Program()
        for _ in range(rounds):
            for is_training in (not leads, leads):
                for _ in range(8 if is_training else calls):
                    if is_training:
                        train(program, line(70))
                    else:
                        forward(program, caller)
        return program

    def test_a_long_rollout_and_its_updates_are_one_step(self):
        steps = self.assert_steps(self.alternate(40), all=6, site="main.py:60", apart=[])
        self.assertEqual({step["operations"] for step in steps["each"]}, {40 * 26 + 8 * 48})
        self.assertIsNone(self.steps(self.alternate(40, rounds=2)))

    def test_a_short_rollout_is_no_evaluation(self):
        self.assert_steps(self.alternate(3), all=48, apart=[])

    def test_an_evaluation_follows_the_training_or_is_named_so(self):
        for program in (self.alternate(3, leads=False),
                        self.alternate(3, line(60) + line(80, "evaluate"))):
            steps = self.assert_steps(program, all=48)
            self.assertEqual([apart["kind"] for apart in steps["apart"]], ["evaluation"])

    def test_evaluations_that_outlast_the_training_leave_no_steps(self):
        self.assertIsNone(self.steps(self.alternate(40, leads=False)))

    def test_a_second_model_that_is_trained_in_turns_is_no_rollout(self):
        program = Program()
        for _ in range(6):
            for caller, count in ((line(60), 4), (line(70), 5)):
                for _ in range(count):
                    train(program, caller, stages=(count * 4 - 13,))
        self.assertIn(self.assert_steps(program, apart=[])["all"], (24, 54))


class Layers(Steps):
    def test_a_model_in_unequal_stages_has_no_count(self):
        program = Program()
        for _ in range(10):
            train(program, stages=(3, 4, 6, 3))
        self.assert_steps(program, all=10, layers=None)

    def test_several_calls_of_a_model_add_no_layers(self):
        program = Program()
        for _ in range(10):
            for _ in range(3):
                forward(program, line(1))
            program.launch("vote", 20 * US, line(2))
        self.assertIn(self.assert_steps(program, all=10)["layers"], (None, 6))

    def test_one_pass_is_one_step_and_two_are_none(self):
        program = Program()
        forward(program, line(1), stages=(12,))
        self.assert_steps(program, all=1, layers=12)
        forward(program, line(1), stages=(12,))
        self.assertIsNone(self.steps(program))

    def test_layers_inside_a_launch_of_a_graph_are_no_steps(self):
        for launches, layers in ((1, 24), (5, None)):
            events = []
            for launch in range(launches):
                events.append(kineto.call("cudaGraphLaunch", 5000 * launch, 20, launch + 1))
                events += [kineto.kernel(f"k{at % 4}", 5000 * launch + 30 + 50 * at, 49, launch + 1)
                           for at in range(96)]
            self.assert_steps(events, all=launches, layers=layers)


class Ranges(Steps):
    def test_ranges_of_operators_libraries_and_layers_are_no_steps(self):
        for name in ("aten::copy_", "Fused, seq = 3, op_id = 5", "ncclAllReduce", "layer 3"):
            program = Program(is_native=True)
            for _ in range(8):
                for _ in range(6):
                    start = program.now
                    program.launch("copy", 20 * US, line(1))
                    program.mark(name, start)
                solve(program)
            self.assert_steps(program, all=8, range=None)

    def test_ranges_of_micro_steps_and_of_epochs_give_way_to_the_updates(self):
        for name, passes in (("training_step", 1), ("round", 12)):
            program = Program()
            start = program.now
            for at in range(48):
                forward(program, line(1))
                program.launch("gradient", 20 * US, line(2) + BACKWARD)
                if at % 4 == 3:
                    program.launch("update", 20 * US, line(3) + UPDATE)
                if (at + 1) % passes == 0:
                    program.mark(name, start)
                    start = program.now
            self.assert_steps(program, all=12, micro_steps=4, range=None)

    def test_an_inference_engine_s_annotations_are_steps_however_few_and_unlike(self):
        for names in (["execute_context_1(512)_generation_0(0)"],
                      ["step[EXTEND bs=1 toks=512]", "step[DECODE bs=1]"],
                      ["step[prefill bs=2 toks=9]", *["step[decode bs=2]"] * 4]):
            program = Program(is_native=True)
            for at, name in enumerate(names):
                start = program.now
                for _ in range(12):
                    solve(program, length=(10 if at else 500) * US)
                program.mark(name, start)
            self.assert_steps(program, all=len(names), range=names[0])


@unittest.skipUnless(TRACES, "KTRACE_TRACES is not set")
class PublicPrograms(Steps):
    def recording(self, name):
        path = Path(TRACES).parent / "recordings" / f"{name}.db.gz"
        if not path.exists():
            self.skipTest(f"there is no {path}")
        return path

    def imported(self, name):
        return next((Path(TRACES) / "more").glob(f"{name}.*"))

    def test_training(self):
        self.assert_steps(self.recording("timm"), all=24, apart=[], layers=None)
        self.assert_steps(self.recording("bert"), all=24, layers=12)
        steps = self.assert_steps(self.recording("nanogpt-train"), micro_steps=2, layers=12)
        self.assertAlmostEqual(steps["median_ns"], 107 * MS, delta=1.5 * MS)

    def test_programs_without_steps(self):
        for name in ("hyperq", "hyperq-eager", "hyperq-fixed", "sgemm-naive", "nw"):
            self.assertIsNone(self.steps(self.recording(name)), name)

    def test_imports(self):
        self.assert_steps(self.imported("vllm_piecewise"), all=1, layers=24)
        steps = self.assert_steps(self.imported("vllm_decode"), all=1, layers=24)
        self.assertAlmostEqual(steps["median_ns"], 10.7 * MS, delta=0.1 * MS)
        steps = self.assert_steps(self.imported("operator_ranges"), range=None)
        self.assertAlmostEqual(steps["median_ns"], 17.7 * MS, delta=0.1 * 17.7 * MS)

    def test_speed_ups_show_in_diff(self):
        for pair in (("hyperq", "hyperq-fixed"), ("sgemm-naive", "sgemm-coalesced")):
            report = self.report("diff", *map(self.recording, pair))
            (device,) = report["devices"]
            self.assertEqual((device["per_step"], device["change"]), (False, "shrank"))
        (kernel,) = report["kernels"]
        self.assertAlmostEqual(kernel["before"]["mean_ns"] / kernel["after"]["mean_ns"], 12.5,
                               delta=0.2)

    def test_loader_workers_gain_48_ms_a_step(self):
        (device,) = self.report("diff", *map(self.imported, ("loader0", "loader4")))["devices"]
        self.assertTrue(device["per_step"])
        self.assertAlmostEqual(device["before"]["step_ns"] - device["after"]["step_ns"], 48 * MS,
                               delta=MS)
