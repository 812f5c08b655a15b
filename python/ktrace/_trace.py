"""A trace, with the commands' results and the SQL views."""

from __future__ import annotations

import html
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ktrace._command import Error, run

if TYPE_CHECKING:
    import pandas

Result = dict[str, Any]


class Report:
    """The page that `ktrace report` writes. A notebook shows it inline."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return (f'<iframe title="ktrace report" sandbox="allow-scripts" width="100%" height="900" '
                f'style="border: 0" srcdoc="{html.escape(self.html)}"></iframe>')


class Trace:
    """A trace of any format that ktrace reads, or a job's folder.

    Each method returns what the command of its name prints under --json, and takes that command's
    options: `trace.overlap(range="step", from_="2s")`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()

    def __repr__(self) -> str:
        return f"ktrace.open({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def _result(self, command: str, *operands: object, **options: object) -> Result:
        result: Result = json.loads(run(command, self.path, *operands, json=True, **options))
        return result

    def text(self, command: str, *operands: object, **options: object) -> str:
        """What a command prints for people: `print(trace.text("overlap"))`."""
        return run(command, self.path, *operands, **options)

    def overlap(self, **options: object) -> Result:
        return self._result("overlap", **options)

    def gaps(self, **options: object) -> Result:
        return self._result("gaps", **options)

    def steps(self, **options: object) -> Result:
        return self._result("steps", **options)

    def kernels(self, **options: object) -> Result:
        return self._result("kernels", **options)

    def memory(self, **options: object) -> Result:
        return self._result("memory", **options)

    def info(self, **options: object) -> Result:
        return self._result("info", **options)

    def timeline(self, **options: object) -> Result:
        return self._result("timeline", **options)

    def whatif(self, **options: object) -> Result:
        return self._result("whatif", **options)

    def ranks(self, **options: object) -> Result:
        """With `dask="tcp://host:8786"`, that scheduler's workers read the traces."""
        return self._result("ranks", **options)

    def check(self, **options: object) -> Result:
        return self._result("check", **options)

    def why(self, op: int, **options: object) -> Result:
        return self._result("why", op, **options)

    def occupancy(self, kernel: str, **options: object) -> Result:
        return self._result("occupancy", kernel, **options)

    def share(self, first: str, second: str, **options: object) -> Result:
        return self._result("share", first, second, **options)

    def diff(self, after: Trace | str | os.PathLike[str], **options: object) -> Result:
        return self._result("diff", after.path if isinstance(after, Trace) else after, **options)

    def report(self, after: Trace | str | os.PathLike[str] | None = None,
               **options: object) -> Report:
        """Given `after`, the page compares the two runs, and this one is the run before."""
        others = [] if after is None else [after.path if isinstance(after, Trace) else after]
        return Report(self.text("report", *others, output="-", **options))

    def sql(self, query: str) -> pandas.DataFrame:
        import pandas

        result = self._result("sql", query)
        return pandas.DataFrame(result["rows"], columns=result["columns"])

    def view(self, name: str) -> pandas.DataFrame:
        """All the rows of a view such as "kernels", "copies" or "calls"."""
        return self.sql('SELECT * FROM "{}"'.format(name.replace('"', '""')))


def open_trace(path: str | os.PathLike[str] = "trace.db") -> Trace:
    """Reads nothing yet. Another profiler's trace is imported anew for each result."""
    if not os.path.exists(path):
        raise Error(f"{os.fspath(path)}: no such file or folder")
    return Trace(path)
