#!/usr/bin/env python3
"""Rewrites src/cli/layout.ld from the functions that the release build runs on some valid modules. Needs valgrind."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = ROOT / "target/release/spirule"
SCRIPT = """\
/* Written by benches/layout/run.py. It keeps together the code that validates a valid module, so that a run maps few
   pages. A name that no longer matches only loses that gain. */
SECTIONS {{
  .rodata.seldom : {{
    *(.rodata.*EMBEDDED_FILE*) *libencoding_rs-*:*(.rodata*) *libunicode_*:*(.rodata*) *libhtml_escape-*:*(.rodata*)
    *libzmij-*:*(.rodata*) *libspirule_compiler-*:*(.rodata*) *libpest-*:*(.rodata*) *libm-*.a:*(.rodata*)
  }}
}} INSERT AFTER .rodata;
SECTIONS {{
  .text.usual : {{
    *crt1.o(.text*) *crtbegin*.o(.text*) *libm-*.a:*(.text*) *libc.a:dl-*.o(.text*) *libc.a:pthread_mutex_*.o(.text*)
    *libc.a:strcmp*.o(.text*)
    {own}
    *(.text.*9generated*usual_*)
    {generic}
    {parsing}
    *(.text.*9generated*rare_*)
  }}
}} INSERT BEFORE .text;
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def functions(arguments: list[str]) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        tool = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile.name}"]
        subprocess.run([*tool, COMMAND, "val", *arguments], check=True)
        return set(re.findall(r"^c?fn=\(\d+\) ([^'\s]+)", profile.read(), re.M))


def glibc_members() -> dict[str, str]:
    """The member of the archive that holds each function. Which variant runs depends on the processor."""
    listing = output("nm", "-A", output("cc", "-print-file-name=libc.a").strip())
    found = re.findall(r":([^:]+)\.o:\w+ [TtWi] (\S+)", listing)
    return {name: re.sub(r"-(avx2|avx|evex|sse2|sse4).*", "-[ae]v*", member) for member, name in found}


def patterns(names: set[str], members: dict[str, str]) -> list[str]:
    found = {f"*libc.a:{members[name]}.o(.text*)" for name in names if name in members}
    for name in names - members.keys():
        if "9generated" not in name and re.fullmatch(r"main|_(ZN|R)[\w$.]+", name):
            # Hashes change with each compiler and each edit.
            stable = re.sub(r"17h[0-9a-f]{16}E.*|\.llvm\.\d+", "*", name)
            stable = re.sub(r"Cs[0-9A-Za-z]+_|B[0-9A-Za-z]{1,2}_|\$", "*", stable.removeprefix("_ZN"))
            found.add(f"*(.text.*{re.sub(r'[*]+', '*', stable)})")
    return sorted(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", metavar="ENV=FOLDER", help="such as vulkan1.3=shaders")
    calls = [["--target-env", *each.split("=", 1)] for each in parser.parse_args().folders]
    members = glibc_members()
    usual = patterns(set().union(*map(functions, calls)), members)
    parsing = [each for each in patterns(functions(["--format=human", *calls[0]]), members) if each not in usual]
    # One pattern matches every instance of a generic function, and most of those never run.
    generic = [each for each in usual if re.search("^(?!.*_R[A-Z]).*(4sort|rehash|SpecFromIter|call_once|Clone)", each)]
    ours = [objects + each[1:] for objects in ["*libspirule-*:*", "*/spirule-*.rcgu.o"] for each in generic]
    parts = {"own": [each for each in usual if each not in generic], "generic": ours, "parsing": parsing}
    script = SCRIPT.format(**{name: "\n    ".join(lines) for name, lines in parts.items()})
    (ROOT / "src/cli/layout.ld").write_text(script)


if __name__ == "__main__":
    main()
