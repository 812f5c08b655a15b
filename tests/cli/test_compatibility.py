"""The two promises: a released trace still opens whole, and what programs read still holds.

Each folder in tests/released has a trace as a release wrote it, and what that release printed.
A release that changes either adds a folder: python3 -m tests.cli.test_compatibility NAME.
The earlier ones never change."""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness import KTRACE, ROOT, Case, recording

RELEASED = ROOT / "tests" / "released"
TRACE = "trace.db.gz"
VIEWS = ("kernels copies fills calls ranges overheads streams threads devices processes settings "
         "graph_edges health migrations buffers touches samples frames graph_nodes").split()
# What was recorded must come back as it was. What is worked out from it may be corrected.
FACTS = [["sql", TRACE, f"SELECT * FROM {view}"] for view in VIEWS]
JUDGEMENTS = [line.replace("TRACE", TRACE).split() for line in (
    "overlap TRACE", "gaps TRACE --by range", "steps TRACE", "ranks TRACE", "why TRACE 5",
    "whatif TRACE --remove host-sync --streams 2", "kernels TRACE --registers", "info TRACE",
    "occupancy --arch sm_75 --sms 68 --block 256 --registers 50 --grid 100", "explain host-sync",
    "share TRACE work scale", "timeline TRACE --width 30", "diff TRACE TRACE",
    "check TRACE --max-idle 1", "overlap missing.db", "overlap TRACE --device 9")]


def run(folder, *arguments):
    return subprocess.run([KTRACE, *arguments], cwd=folder, capture_output=True, text=True)


def answer(folder, arguments):
    result = run(folder, *arguments, "--json")
    return {"arguments": arguments, "status": result.returncode, "json": json.loads(result.stdout)}


def flags():
    flag = r"^ {2,6}(?:-\w, )?(--[\w-]+)"
    return {command: re.findall(flag, run(".", command, "-h").stdout, re.M)
            for command in re.findall(r"^  (\w+)", run(".", "--help").stdout, re.M)}


def fields(value, path=""):
    """Every field that has a value, with its type."""
    if isinstance(value, dict):
        return {path}.union(*(fields(each, f"{path}.{key}") for key, each in value.items()))
    if isinstance(value, list):
        return {path}.union(*(fields(each, f"{path}[]") for each in value))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {path} if value is None else {path, f"{path}: {kind}"}


class Compatibility(Case):
    def each(self, part):
        releases = sorted(RELEASED.iterdir())
        self.assertTrue(releases)
        return [(folder, json.loads((folder / "promised.json").read_text())[part])
                for folder in releases]

    def test_every_view_has_its_columns_and_rows(self):
        for folder, answers in self.each("facts"):
            for old in answers:
                with self.subTest(old["arguments"]):
                    new = answer(folder, old["arguments"])["json"]
                    places = [new["columns"].index(column) for column in old["json"]["columns"]]
                    self.assertCountEqual([[row[at] for at in places] for row in new["rows"]],
                                          old["json"]["rows"])

    def test_an_older_format_has_today_s_tables_and_stays_as_it_is(self):
        self.ktrace("import", recording("tour"), "-o", "new.db")
        names = self.rows("new.db", "SELECT name FROM sqlite_master WHERE type != 'index'")
        for folder in sorted(RELEASED.iterdir()):
            old = gzip.decompress((folder / TRACE).read_bytes())
            (self.folder / "old.db").write_bytes(old)
            for (name,) in names:
                self.assertEqual(*(self.report("sql", trace, f"SELECT * FROM {name}")["columns"]
                                   for trace in ("old.db", "new.db")))
            self.assertEqual(*(self.report("overlap", trace) for trace in ("old.db", "new.db")))
            self.assertEqual((self.folder / "old.db").read_bytes(), old)
            self.assertEqual({path.name for path in self.folder.iterdir()}, {"old.db", "new.db"})

    def test_every_command_has_its_status_and_fields(self):
        for folder, answers in self.each("judgements"):
            for old in answers:
                with self.subTest(old["arguments"]):
                    new = answer(folder, old["arguments"])
                    self.assertEqual(new["status"], old["status"])
                    self.assertEqual(fields(old["json"]) - fields(new["json"]), set())
                    if old["arguments"][0] == "info":
                        for was, now in zip(old["json"]["devices"], new["json"]["devices"]):
                            self.assertEqual(now | was, now)

    def test_every_command_has_its_flags(self):
        now = flags()
        for _, promised in self.each("flags"):
            for command, old in promised.items():
                self.assertEqual(set(old) - set(now[command]), set(), command)


def release(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        run(scratch, "import", recording("tour"))
        data = (Path(scratch) / "trace.db").read_bytes()
    (folder / TRACE).write_bytes(gzip.compress(data, mtime=0))
    lines = {name: ",\n".join(json.dumps(answer(folder, arguments)) for arguments in commands)
             for name, commands in (("facts", FACTS), ("judgements", JUDGEMENTS))}
    (folder / "promised.json").write_text(
        f'{{"flags": {json.dumps(flags())},\n"facts": [\n{lines["facts"]}],\n'
        f'"judgements": [\n{lines["judgements"]}]}}\n')


if __name__ == "__main__":
    release(RELEASED / sys.argv[1])
