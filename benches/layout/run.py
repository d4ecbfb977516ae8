#!/usr/bin/env python3
"""Rewrites src/cli/layout.ld from the functions that the release build runs on some valid modules. Needs valgrind."""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = ROOT / "target/release/spirule"
MODULES_PER_FOLDER = 40
MOST_IDLE_BYTES = 24 << 10
LONGEST_NAME = 200
SCRIPT = """\
/* Written by benches/layout/run.py. It orders the code by how often validation runs it, so that a run maps few pages.
   A name that no longer matches only loses that gain. */
SECTIONS {{
  .rodata.seldom : {{
    *(.rodata.*EMBEDDED_FILE*) *libencoding_rs-*:*(.rodata*) *libunicode_*:*(.rodata*) *libhtml_escape-*:*(.rodata*)
    *libzmij-*:*(.rodata*) *libspirule_compiler-*:*(.rodata*) *libpest-*:*(.rodata*) *libm-*.a:*(.rodata*)
  }}
}} INSERT AFTER .rodata;
SECTIONS {{
  .text.usual : {{
    *crt1.o(.text*) *crtbegin*.o(.text*) *libc.a:strcmp*.o(.text*)
    {measured}
    *(.text.*9generated*usual_*)
    *(.text.*9generated*rare_*)
  }}
}} INSERT BEFORE .text;
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def functions(arguments: list[str]) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        tool = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile.name}"]
        subprocess.run([*tool, COMMAND, "val", *arguments], check=True, capture_output=True)
        return set(re.findall(r"^c?fn=\(\d+\) ([^'\s]+)", profile.read(), re.M))


def glibc_patterns() -> dict[str, str]:
    """By function, the members of the archives that may stand for it. Which variant runs depends on the processor."""
    found = {}
    for archive in Path(output("cc", "-print-file-name=libc.a").strip()).parent.glob("lib[cm][.-]*a"):
        for member, name in re.findall(r":([^:]+)\.o:\w+ [TtWi] (\S+)", output("nm", "-A", archive)):
            variants = re.sub(r"-(avx2|avx|evex|sse2|sse4).*", "-[ae]v*", member)
            found[name] = f"*{archive.name[:4]}[.-]*a:{variants}.o(.text*)"
    return found


def rust_pattern(name: str) -> str:
    """Leaves out the hashes, back references and numbers, which change with each compiler and each edit."""
    if generated := re.search(r"9generated\w*?\d((?:rule|def|screen)_\w+?_)\d", name):
        return f"*(.text.*[0-9]{generated[1]}[0-9]*)"
    stable = re.sub(r"(Cs[0-9A-Za-z]+_|B[0-9A-Za-z]{0,2}_|\d+(usual|rare)_\d+|\.llvm\.\d+)+", "*", name)
    return f"*(.text.*{stable[:LONGEST_NAME].rstrip('*')}*)"


def ordered_patterns(runs: list[set[str]]) -> list[str]:
    """Those that most runs need come first, unless they bring much else along, as for a generic function."""
    glibc, ever_ran = glibc_patterns(), set().union(*runs)
    patterns: dict[str, str] = {}
    idle_bytes: Counter[str] = Counter()
    for size, name in re.findall(r"^\w+ (\w+) [TtWi] (\S+)$", output("nm", "-S", COMMAND), re.M):
        if name in glibc or re.fullmatch(r"main|_R[\w.]+", name):
            patterns[name] = glibc.get(name) or rust_pattern(name)
            idle_bytes[patterns[name]] += 0 if name in ever_ran else int(size, 16)
    needs = Counter(pattern for run in runs for pattern in {patterns[name] for name in run & patterns.keys()})
    return sorted(needs, key=lambda pattern: (idle_bytes[pattern] > MOST_IDLE_BYTES, -needs[pattern], pattern))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", metavar="ENV=FOLDER", help="such as vulkan1.3=shaders")
    calls = []
    for environment, folder in (each.split("=", 1) for each in parser.parse_args().folders):
        modules = sorted(map(str, Path(folder).rglob("*.spv")))
        sample = random.Random(0).sample(modules, min(len(modules), MODULES_PER_FOLDER))
        calls += [["--target-env", environment, path] for path in [*sample, folder]]
    # With this option, clap reads the arguments.
    calls.append(["--format=human", *calls[0]])
    with ThreadPoolExecutor() as pool:
        patterns = ordered_patterns(list(pool.map(functions, calls)))
    (ROOT / "src/cli/layout.ld").write_text(SCRIPT.format(measured="\n    ".join(patterns)))


if __name__ == "__main__":
    main()
