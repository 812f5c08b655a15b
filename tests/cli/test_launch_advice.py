"""The advice on launches and on downloads fits what the program does."""

from tests import stacked_programs
from tests.busy_programs import Busy, kernel
from tests.cli.test_advice import MIB, Advice, Program
from tests.random_programs import US
from tests.stacked_programs import line

FORWARD = line(1) + stacked_programs.CALL + line(9, "forward")
BACKWARD, UPDATE = line(2) + stacked_programs.BACKWARD, line(3) + stacked_programs.UPDATE
MODEL = ("main.py(5): main", "nn.Module: Model_0", "main.py(9): forward")


class Graphs(Advice):
    def help_for(self, blocks_of, in_model=MODEL, outside=1):
        program = Program()
        for step in range(20):
            for stack in [in_model] * 40 + [("main.py(6): main",)] * outside:
                program.kernel(2, "at::native::add", stack=stack, grid=[blocks_of(step), 1, 1])
                program.now += 30
        return self.finding(self.trace(program), "launch-bound")["help"]

    def test_fixed_shapes_are_compiled_and_that_takes_time(self):
        self.assertRegex(self.help_for(lambda _: 8),
                         "^if shapes stay fixed.* takes tens of seconds once")

    def test_other_shapes_must_be_fixed_first(self):
        self.assertRegex(self.help_for(lambda step: step + 1), "^shapes grow.* KV cache")
        self.assertRegex(self.help_for(lambda step: step * 7 % 20 + 1), "^shapes vary.* first pad")

    def test_what_compiling_would_miss_is_captured_whole(self):
        recurrent = (*MODEL, "torch/nn/modules/rnn.py(7): forward")
        self.assertRegex(self.help_for(lambda _: 8, recurrent), "recurrent.* torch.cuda.graph")
        self.assertRegex(self.help_for(lambda _: 8, outside=20),
                         "outside the model.* torch.cuda.graph")

    def test_gradients_that_add_up_get_no_graphs(self):
        program = stacked_programs.Program()
        for _ in range(10):
            for stack in ([FORWARD] * 20 + [BACKWARD] * 20) * 4 + [UPDATE]:
                program.launch("at::native::add", 2 * US, stack)
                program.now += 30 * US
        words = self.finding(program.save(self.folder / "run.krec"), "launch-bound")["help"]
        self.assertRegex(words, "^fuse operations with plain torch.compile")


class Downloads(Advice):
    def test_a_large_one_is_an_output_and_is_not_to_be_read_less_often(self):
        for size, is_output in ((4, False), (MIB, True)):
            program = Program()
            for _ in range(20):
                program.kernel(20)
                program.now += 25
                program.copy("DtoH", size, 200)
            words = self.finding(self.trace(program), "blocking-copy")["help"]
            self.assertEqual(("downloads a large result" in words, "every so many" in words),
                             (is_output, not is_output), words)

    def test_the_one_after_a_loop_does_not_lead(self):
        for copy_us, is_of_note in ((45000, False), (140000, True)):
            program = Program()
            for _ in range(200):
                program.run(1000, grid=[1 << 20, 1, 1])
            program.copy("DtoH", 64 * MIB, copy_us)
            program.run(10, "check")
            findings = self.report("overlap", self.trace(program))["findings"]
            self.assertEqual(findings[0]["cause"], "slow-kernel")
            self.assertEqual([each["of_note"] for each in findings
                              if each["cause"] == "blocking-copy"], [is_of_note])


class Dispatch(Busy):
    def test_kernels_that_fill_the_gpu_are_not_to_be_made_larger(self):
        for blocks, is_full in ((4000, True), (100, False)):
            trace = self.trace(kernel("relax", 8, grid=[blocks, 1, 1]), steps=200, period=6)
            (words,) = (each["help"] for each in self.report("overlap", trace)["findings"]
                        if each["cause"] == "dispatch")
            self.assertEqual("leave their size" in words, is_full)
