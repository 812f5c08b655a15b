"""Runs the ktrace command."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

CHECK_FAILED = 1


class Error(Exception):
    """What the command said. `status` is its exit status."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message.strip().removeprefix("ktrace: "))
        self.status = status


@functools.cache
def program() -> Path:
    """The one that was installed with this module, whether or not its folder is on PATH."""
    under_target = Path(__file__).parent.with_name("bin") / "ktrace"
    listed = (str(file.locate()) for package in metadata.distributions(name="ktrace")
              for file in package.files or () if file.name == "ktrace")
    found = (next(filter(os.path.isfile, (str(under_target), *listed)), None)
             or shutil.which("ktrace"))
    if not found:
        raise Error("the ktrace command is not on PATH")
    return Path(found).resolve()


class Command:
    """A ktrace that is running. It tells its progress and its exit status through a pipe, since
    the system drops the status where SIGCHLD is ignored. Its output goes to files, whose end no
    forked child can put off."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str] = os.environ,
                 apart: bool = False) -> None:
        """`apart` keeps the terminal's Ctrl-C from it."""
        self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        reader, writer = os.pipe()
        self._news = open(reader)
        try:
            self.process = subprocess.Popen(
                [program(), *words], env={**env, "KTRACE_WATCHER": str(writer)},
                stdin=subprocess.DEVNULL, stdout=self._output, stderr=self._errors,
                pass_fds=[writer], start_new_session=apart)
        finally:
            os.close(writer)

    def listen(self) -> str:
        """Waits for its next word; empty if it has died."""
        return self._news.readline().strip()

    def finish(self, last_word: str) -> tuple[bytes, str]:
        """Returns its output and its messages. A gate that fails is a result, and no error."""
        with self._output, self._errors, self._news:
            died_with = self.process.wait()
            self._output.seek(0)
            self._errors.seek(0)
            said = os.fsdecode(self._errors.read())
            if not last_word:
                raise Error(said or "the ktrace command died", died_with or None)
            if int(last_word) not in (0, CHECK_FAILED):
                raise Error(said, int(last_word))
            return self._output.read(), said


def words_of(options: Mapping[str, object]) -> list[str]:
    """max_idle=5 is --max-idle=5, from_="1s" is --from=1s, True is a flag, and a list has
    commas."""
    words = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, (list, tuple)):
            value = ",".join(map(str, value))
        if value is not None and value is not False:
            words.append(flag if value is True else f"{flag}={value}")
    return words


def run(command: str, *operands: object, **options: object) -> str:
    """Returns its output."""
    running = Command([command, *words_of(options), "--", *map(str, operands)])
    try:
        last_word = running.listen()
    except BaseException:
        running.process.kill()
        raise
    return running.finish(last_word)[0].decode()
