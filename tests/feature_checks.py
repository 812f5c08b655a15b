"""What must hold for a trace of tests/gpu/features.cu."""

from tests.harness import causes_of_note


class FeatureChecks:
    """Mixed into a Case whose `features()` returns that trace."""

    def ops_named(self, name):
        return [op for (op,) in self.rows(self.features(), f"""
            SELECT id FROM kernels WHERE name LIKE '%{name}%' ORDER BY start_ns""")]

    def overlap_in(self, name):
        return self.report("overlap", self.features(), "--range", name)

    def kernels_in(self, name, columns):
        return self.rows(self.features(), f"""
            SELECT {columns} FROM kernels k, ranges r WHERE r.name = '{name}'
            AND k.start_ns BETWEEN r.start_ns AND r.end_ns ORDER BY k.start_ns""")

    def test_a_graph_s_edges_are_gates(self):
        roots, _, long_branches, joins = (self.ops_named(f"node<{index}>") for index in range(4))
        for replay, (root, branch, join) in enumerate(zip(roots, long_branches, joins)):
            for op, blocker in ((branch, root), (join, branch)):
                why = self.report("why", self.features(), op)
                self.assertEqual((why["cause"], why["blocker"]), ("stream-order", blocker))
                self.assertTrue(why["confidence"] == "observed" or replay >= 4)  # in the child
        self.assertEqual(replay, 7)

    def test_a_replay_keeps_a_graph_s_edges(self):
        for name in ("graph", "child graph"):
            whatif = self.report("whatif", self.features(), "--range", name, "--streams", 4,
                                 "--scale", "node<1>=0.1")
            self.assertAlmostEqual(whatif["predicted_ns"] / whatif["recorded_ns"], 1, delta=0.01)
            whatif = self.report("whatif", self.features(), "--range", name, "--scale", "node<2>=0")
            self.assertAlmostEqual(whatif["recorded_ns"] - whatif["predicted_ns"], 4e6, delta=1e5)

    def test_nothing_is_unexplained(self):
        (device,) = self.report("gaps", self.features())["devices"]
        self.assertLessEqual(sum(part["idle_ns"] for part in device["causes"]
                                 if part["cause"] == "unexplained"), 0.02 * device["idle_ns"])

    def test_each_thread_has_a_default_stream_of_its_own(self):
        self.assertEqual(len(set(self.kernels_in("per-thread", "stream"))), 2)
        (last,) = self.kernels_in("per-thread", "k.id")[-1]
        why = self.report("why", self.features(), last)
        self.assertEqual(why["cause"], "host-sync")
        self.assertEqual(self.report("why", self.features(), why["blocker"])["stream"],
                         why["stream"])

    def test_a_cooperative_launch_waits_until_all_its_blocks_fit(self):
        (first, _), (second, is_cooperative) = self.kernels_in("cooperative", "k.id, cooperative")
        why = self.report("why", self.features(), second)
        self.assertEqual((is_cooperative, why["cause"], why["blocker"]), (1, "gpu-full", first))

    def test_stream_ordered_allocation_does_not_serialize(self):
        report = self.overlap_in("stream-ordered")
        self.assertEqual(report["devices"][0]["verdict"], "overlapped")
        self.assertNotIn("allocation", causes_of_note(report))

    def test_a_dependent_launch_overlaps_its_own_stream(self):
        if self.value(self.features(), "SELECT major FROM devices") < 9:
            self.skipTest("this GPU has no dependent or cluster launches")
        whatif = self.report("whatif", self.features(), "--range", "dependent")
        self.assertAlmostEqual(whatif["replayed_ns"] / whatif["recorded_ns"], 1, delta=0.01)
        self.assertEqual(self.overlap_in("dependent")["devices"][0]["overlap_ns"], 0)
        self.assertEqual(self.kernels_in("cluster", "cluster_blocks"), [(4,)])
        (kernel,) = self.report("kernels", self.features(), "--range", "cluster")["kernels"]
        self.assertGreater(kernel["waves"], 1)

    def test_a_stream_has_its_name(self):
        self.assertIn("replays", self.text("info", self.features()))
