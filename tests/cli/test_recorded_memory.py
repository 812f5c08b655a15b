"""Memory in recordings from an H100 or H200: of tests/frameworks/hungry*.py, and of leak.cu,
reserves.cu and retries.cu in tests/gpu."""

from tests.harness import ROOT, Case, causes_of_note, parts_of, place_of, recording

MIB = 1 << 20
HUNGRY, LEAK = ROOT / "tests/frameworks/hungry.py", ROOT / "tests/gpu/leak.cu"
PYTORCH_S_PEAK = 4094951432  # max_memory_allocated, as that run printed it


class RecordedMemory(Case):
    def device(self, name):
        (device,) = self.report("memory", recording(f"memory/{name}"))["devices"]
        return device

    def test_the_peak_is_pytorch_s_and_cublas_is_apart(self):
        device = self.device("tensors")
        self.assertEqual((device["peak_bytes"], device["growth_bytes"]), (PYTORCH_S_PEAK, 0))
        self.assertEqual([line["bytes"] // MIB for line in device["library_lines"]], [64, 64])
        self.assertEqual(sum(parts_of(device).values()), device["driver"]["used_bytes"])

    def test_pools_and_graphs_are_what_the_driver_told_the_program(self):
        parts = parts_of(self.device("reserves"))
        self.assertEqual([parts[kind] // MIB for kind in ("program", "pools", "graphs")],
                         [256, 2560, 1024])

    def test_the_share_that_jax_takes_at_once_is_a_pool_s(self):
        device = self.device("jax")
        parts = parts_of(device)
        self.assertGreater(parts["pools"], 100 * parts["context"])
        self.assertEqual(device["growth_bytes"], 64 * MIB)

    def test_cupy_s_arrays_grow_at_their_line(self):
        self.assertIn(place_of(ROOT / "tests/frameworks/hungry_cupy.py", "kept"),
                      self.device("cupy")["growth_lines"][0]["site"])

    def test_pools_that_were_not_asked_about_have_no_part(self):
        text = self.text("memory", recording("memory/tensors"))
        self.assertNotIn("reserved by pools", text)
        self.assertIn("does not say what pools had reserved", text)

    def test_each_failure_has_its_cause(self):
        for name, cause in (("fragments", "fragmentation"), ("large-batch", "size"),
                            ("neighbour", "another-process"), ("losses", "growth"),
                            ("leak.endless", "growth")):
            with self.subTest(name):
                self.assertEqual(self.device(name)["failure"]["cause"], cause)
        self.assertIn(place_of(HUNGRY, "batch"), self.device("large-batch")["failure"]["site"])

    def test_a_signal_after_the_error_hides_nothing(self):
        failure = self.device("terminated")["failure"]
        self.assertEqual((failure["cause"], failure["requested_bytes"]), ("size", 16 << 30))

    def test_a_leak_has_its_line(self):
        device = self.device("leak")
        self.assertEqual((device["growth_bytes"], device["failure"]), (512 * MIB, None))
        self.assertIn(place_of(LEAK, "leak"), device["growth_lines"][0]["site"])

    def test_retries_are_pressure_and_no_failure(self):
        report = self.report("overlap", recording("memory/retries"))
        self.assertEqual((causes_of_note(report)[0], report["health"]["failure"]),
                         ("memory-pressure", None))
