"""Runs the ktrace command."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Mapping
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
    installed = (str(file.locate()) for package in metadata.distributions(name="ktrace")
                 for file in package.files or () if file.name == "ktrace")
    found = next(filter(os.path.isfile, installed), None) or shutil.which("ktrace")
    if not found:
        raise Error("the ktrace command is not on PATH")
    return Path(found).resolve()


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
    """Returns its output. A gate that fails is a result, and no error."""
    done = subprocess.run([program(), command, *words_of(options), "--", *map(str, operands)],
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode not in (0, CHECK_FAILED):
        raise Error(os.fsdecode(done.stderr), done.returncode)
    return done.stdout.decode()
