#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints a linker's version script that exports only what a library's users take from it.

exports.py NM LIBRARY USER...
"""

import subprocess
import sys


def symbols(nm: str, binary: str, *options: str) -> set[str]:
    listing = subprocess.check_output([nm, "-D", "-P", *options, binary], text=True)
    return {line.split()[0] for line in listing.splitlines()}


def main(nm: str, library: str, *users: str) -> None:
    # Not only the undefined ones: a program has its own copy of a variable that it imports.
    named = set().union(*(symbols(nm, user) for user in users))
    print("{\nglobal:")
    for name in sorted(symbols(nm, library, "--defined-only") & named):
        # The others are the linker's own, such as _end.
        if not name.startswith("_"):
            print(f"  {name};")
    print("local: *;\n};")


if __name__ == "__main__":
    main(*sys.argv[1:])
