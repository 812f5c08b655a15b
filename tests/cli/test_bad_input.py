"""Bad usage exits with 2 and an unusable file with 3, each with one line that names the cause."""

import gzip
import json

from tests.harness import Case, recording

TOUR = recording("tour")


class BadInput(Case):
    def assert_refused(self, status, arguments, *parts):
        self.assert_one_line(self.ktrace(*arguments, status=status), *parts)
        error = json.loads(self.ktrace(*arguments, "--json", status=status).stdout)
        self.assertEqual(list(error), ["error"])

    def assert_unusable(self, name, *parts):
        for arguments in (("overlap", name), ("gaps", name), ("kernels", name), ("info", name),
                          ("why", name, 1), ("sql", name, "SELECT 1")):
            self.assert_refused(3, arguments, name, *parts)

    def test_usage(self):
        for arguments, part in {
            ("frobnicate",): "not a command",
            ("overlap", TOUR, "--frob"): "--frob",
            ("overlap", TOUR, "--from", "soon"): "soon",
            ("overlap", TOUR, "--from", "2s", "--to", "1s"): "before",
            ("overlap", TOUR, "--device", "7"): "no device 7",
            ("overlap", TOUR, "--process", "999999999"): "no process",
            ("overlap", TOUR, "--range", "nowhere"): "no range",
            ("why", TOUR): "too few",
            ("why", TOUR, "99999"): "no operation",
            ("kernels", TOUR, "--sort", "colour"): "colour",
            ("explain", "gremlins"): "not a cause",
            ("sql", TOUR, "SELEKT"): "syntax",
            ("sql", TOUR, "DELETE FROM op"): "never changes",
            ("sql", TOUR, "SELECT 1; SELECT 2"): "one statement",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(2, arguments, part)
        self.assert_one_line(self.ktrace(status=2), "no command")

    def test_missing(self):
        self.assert_unusable("missing.db", "No such file")

    def test_empty(self):
        (self.folder / "nothing.db").touch()
        self.assert_unusable("nothing.db", "empty")

    def test_foreign_text(self):
        (self.folder / "notes.txt").write_text("hello\n")
        self.assert_unusable("notes.txt", "not a ktrace trace")

    def test_foreign_database(self):
        self.change("shop.db", "CREATE TABLE orders (id)")
        self.assert_unusable("shop.db", "not a ktrace trace")

    def test_a_record_stream_that_breaks_off_gives_what_is_whole(self):
        records = gzip.decompress(recording("launch-bound").read_bytes())
        (self.folder / "cut.krec").write_bytes(gzip.compress(records[:len(records) * 9 // 10]))
        report = self.report("overlap", "cut.krec")
        self.assertFalse(report["health"]["complete"])
        self.assertIn(report["devices"][0]["kernels"], range(1, 500))
