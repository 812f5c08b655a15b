#!/usr/bin/env python3
"""Fails if a file uses one on a floor that it may not, or if files use each other in a cycle.

A file uses another by including it, or by naming a function that the other defines. A source
file and its header count as one. floors.py [ROOT] checks another tree than this one."""

import graphlib
import re
import sys
from pathlib import Path

MODEL, ANALYSIS, RENDER = "viewer-cli/model", "viewer-cli/analysis", "viewer-cli/render"
# Each folder, and those that it may use directly. It may also use whatever they may.
FLOORS: dict[str, tuple[str, ...]] = {
    "base": (),
    "schema": ("base",),
    "transport": ("schema",),
    "inject": ("base",),
    "agent": ("transport",),
    "collector": ("transport",),
    "viewer-cli/import": ("schema",),
    MODEL: ("schema",),
    f"{MODEL}/order": (MODEL,),
    f"{MODEL}/flaws": (MODEL,),
    f"{MODEL}/explain": (f"{MODEL}/order", f"{MODEL}/flaws"),
    f"{MODEL}/replay": (f"{MODEL}/order",),
    f"{ANALYSIS}/measure": (f"{MODEL}/explain", f"{MODEL}/replay", "viewer-cli/import"),
    f"{ANALYSIS}/kernels": (f"{ANALYSIS}/measure",),
    f"{ANALYSIS}/waits": (f"{ANALYSIS}/kernels",),
    f"{ANALYSIS}/steps": (f"{ANALYSIS}/waits",),
    f"{ANALYSIS}/scan": (f"{ANALYSIS}/steps",),
    f"{ANALYSIS}/findings": (f"{ANALYSIS}/scan",),
    f"{ANALYSIS}/memory": (f"{ANALYSIS}/findings",),
    f"{ANALYSIS}/views": (f"{ANALYSIS}/memory",),
    "viewer-cli/job": (f"{ANALYSIS}/views",),
    f"{RENDER}/output": ("viewer-cli/job",),
    f"{RENDER}/phrases": (f"{RENDER}/output",),
    f"{RENDER}/answers": (f"{RENDER}/phrases",),
    f"{RENDER}/job": (f"{RENDER}/answers",),
    f"{RENDER}/export": (f"{RENDER}/job",),
    f"{RENDER}/page": (f"{RENDER}/export",),
    "viewer-cli/commands": (f"{RENDER}/page", "transport", "inject"),
}
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DEFINITION = re.compile(r"^(static )?\w[^\n;(){}]*?(\w+)\([^;{]*\)\n\{", re.MULTILINE)


def usable_from(floor: str) -> set[str]:
    return {floor}.union(*(usable_from(other) for other in FLOORS[floor]))


def uses_of_files(root: Path) -> dict[Path, set[Path]]:
    texts: dict[Path, str] = {}
    for top in {floor.split("/")[0] for floor in FLOORS}:
        for path in sorted((root / top).rglob("*.[ch]")):
            file = path.relative_to(root).with_suffix("")
            texts[file] = texts.get(file, "") + path.read_text()
    code = {file: COMMENT_OR_STRING.sub("", text) for file, text in texts.items()}
    defined = {file: DEFINITION.findall(text) for file, text in code.items()}
    owners = {name: file for file in code for static, name in defined[file] if not static}
    uses = {}
    for file, text in texts.items():
        included = {Path(name) for name in re.findall(r'^#include "(.*)\.h"', text, re.MULTILINE)}
        names = set(re.findall(r"(\w+)\(", code[file])) - {name for _, name in defined[file]}
        called = {owners[name] for name in names if name in owners}
        uses[file] = (included | called) - {file}
    return uses


def faults_in(uses: dict[Path, set[Path]]) -> list[str]:
    faults = []
    for file, others in sorted(uses.items()):
        floor = str(file.parent)
        if floor not in FLOORS:
            faults.append(f"{file}: its folder is not listed in scripts/floors.py")
            continue
        faults += [f"{file} uses {other}, but {floor}/ may not use {other.parent}/"
                   for other in sorted(others) if str(other.parent) not in usable_from(floor)]
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        faults.append("a cycle: " + " uses ".join(map(str, reversed(error.args[1]))))
    return faults


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    sys.exit("\n".join(faults_in(uses_of_files(root))) or None)


if __name__ == "__main__":
    main()
