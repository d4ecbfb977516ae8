#!/usr/bin/env python3
"""Times each command on each shape at two sizes, ten times apart. Fails if any grows much faster than its input."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from shapes import INVALID, VALID

VULKAN = "--target-env vulkan1.3"
COMMANDS = {
    "as": "as --preserve-numeric-ids in.spvasm -o in.spv",
    "val": f"val {VULKAN} in.spv",
    "val-text": f"val {VULKAN} in.spvasm",
    "dis": "dis --comment --nested-indent --reorder-blocks in.spv -o -",
    "flatten": "flatten in.spv -o out.spv",
    "instrument": "instrument in.spv -o out.spv",
    "reduce": "reduce --step-limit 10 in.spv -o out.spv -- true",
}
# Linear work grows tenfold and quadratic work a hundredfold. Cache misses and noise lie between.
MOST_GROWTH = 25
LEAST_SECONDS = 0.004
MOST_SECONDS = 5
MOST_BYTES = 4 << 30
STACK_BYTES = 256 << 10


class Run(NamedTuple):
    status: int
    seconds: float


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES))


def run(program: Path, arguments: str, folder: str) -> Run:
    """Measures processor time, which other work on the machine disturbs least."""
    child = subprocess.Popen([program, *arguments.split()], cwd=folder, preexec_fn=confine,
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return Run(child.returncode, usage.ru_utime + usage.ru_stime)


def best_run(program: Path, arguments: str, folder: str) -> Run:
    """The quickest of three, unless the first fails."""
    first = run(program, arguments, folder)
    if first.status not in (0, 1):
        return first
    return min(first, run(program, arguments, folder), run(program, arguments, folder), key=lambda each: each.seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spirule", type=Path, help="a release build")
    parser.add_argument("shapes", nargs="*", help="the shapes to run [default: all]")
    parser.add_argument("--size", type=int, default=2000, help="the smaller size")
    options = parser.parse_args()
    faults = []
    print(f"{'ms at the larger size, growth':32}" + "".join(f"{name:>14}" for name in COMMANDS))
    for shape in (each for each in VALID + INVALID if each.__name__ in options.shapes or not options.shapes):
        runs = []
        for size in (options.size, 10 * options.size):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "in.spvasm").write_text(shape(size))
                runs.append([best_run(options.spirule.resolve(), arguments, folder) for arguments in COMMANDS.values()])
        row = f"{shape.__name__:32}"
        for name, small, large in zip(COMMANDS, *runs):
            growth = large.seconds / max(small.seconds, LEAST_SECONDS)
            row += f"{large.seconds * 1e3:9.0f} {growth:3.0f}x"
            allowed = [int(shape in INVALID)] if name == "val" else [0, 1]
            if growth > MOST_GROWTH or small.status not in allowed or large.status not in allowed:
                faults.append(f"{shape.__name__}, {name}: growth {growth:.0f}, statuses {small.status} and {large.status}")
        print(row, flush=True)
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
