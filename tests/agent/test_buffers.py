"""The buffers that the agent finds in a call's parameters, on the stand-ins."""

from tests.harness import LIVE, Case

TOUCHES = """SELECT buffer, offset, bytes, access, count(*) FROM touches
             GROUP BY 1, 2, 3, 4 ORDER BY 1, 2"""


class Buffers(Case):
    def record(self, kernels):
        self.ktrace("run", LIVE, "name-buffers", "init", f"buffers={kernels}")

    def test_an_allocation_has_its_size_site_and_end(self):
        self.record(1)
        self.assertEqual(
            self.rows("trace.db", "SELECT bytes, module NOT NULL, end_ns NOT NULL FROM buffers"),
            [(4096, 1, 0), (4096, 1, 0), (4096, 1, 1)])

    def test_addresses_are_found_in_pointers_structs_and_packed_blocks(self):
        # The second number is more than a thread keeps layouts for.
        for kernels in (1, 3000):
            self.record(kernels)
            self.assertEqual(self.rows("trace.db", TOUCHES), [
                (1, 0, None, "read", 2 * kernels + 1), (1, 16, 16, "write", 1),
                (2, 256, None, "may-write", 2 * kernels), (3, 0, None, "may-write", 1)])
