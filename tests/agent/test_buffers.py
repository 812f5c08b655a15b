"""The buffers that the agent finds in a call's parameters, on the stand-ins."""

import gzip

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

    def test_no_pointer_ends_the_program(self):
        for seed in range(8):
            with self.subTest(seed):
                self.ktrace("run", LIVE, "name-bad", "init", f"bad-pointers={seed}", "launch=3")
                self.assertEqual((self.counts("trace.db")[0], self.problems("trace.db")), (3, []))
                self.assertEqual(self.value("trace.db", "SELECT count(*) FROM ranges"), 1200)

    def test_the_raw_records_keep_addresses_and_no_other_number(self):
        def packed(value):
            return bytes(0x80 | value >> shift & 0x7f for shift in range(0, 56, 7))

        phone = 447700900123
        self.ktrace("run", "--records", "raw.krec", LIVE, "name-buffers", "init", f"number={phone}")
        raw = gzip.decompress((self.folder / "raw.krec").read_bytes())
        self.assertIn(packed(0x7f0000200000), raw)
        for data in (raw, (self.folder / "trace.db").read_bytes()):
            for form in (packed(phone), phone.to_bytes(5, "little"), phone.to_bytes(5, "big")):
                self.assertNotIn(form, data)
        self.assertIn((3, 0, 24, "table", 1), self.rows("trace.db", TOUCHES))
        self.assertEqual(self.rows("raw.krec", TOUCHES), self.rows("trace.db", TOUCHES))
