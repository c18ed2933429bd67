#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns kernels into C: embed.py OUTPUT.c OUTPUT.h DEPFILE KERNEL.cl..."""

import re
import sys
from pathlib import Path


def expand(path: Path, seen: set[Path]) -> str:
    """Returns a file's text with each header in place, once."""
    if path in seen:
        return ""
    seen.add(path)
    return re.sub(
        r'^#include "(.+)"$|^#pragma once$',
        lambda match: expand(path.parent / match[1], seen) if match[1] else "",
        path.read_text(encoding="ascii"),
        flags=re.MULTILINE,
    )


def allow_rehearsal(text: str) -> str:
    """Makes each kernel return at once from the launch with which gstclcompiler.c compiles it."""
    guard = r"\g<0> if (REHEARSED && get_work_dim () == 3) return;"
    text, count = re.subn(r"^kernel\b[^{]*\{", guard, text, flags=re.MULTILINE)
    if count != len(re.findall(r"kernel\s+(?:void|__attribute__)", text)):
        sys.exit("The word `kernel` must start the line of each kernel's definition")
    return text


def main() -> None:
    source, header, depfile, *kernels = map(Path, sys.argv[1:])
    definitions = [f'#include "{header.name}"']
    declarations = ["#pragma once", '#include "gst/cl/gstclprogram.h"']
    read: set[Path] = set()
    for kernel in kernels:
        seen: set[Path] = set()
        name = f"const GstClSource gst_cl_source_{kernel.stem}"
        text = ",".join(map(str, allow_rehearsal(expand(kernel, seen)).encode()))
        read |= seen
        fields = f'"{kernel.name}", (const gchar[]) {{ {text}, 0 }}, TRUE'
        definitions.append(f"{name} = {{ {fields} }};")
        declarations.append(f"extern {name};")
    source.write_text("\n".join(definitions) + "\n")
    header.write_text("\n".join(declarations) + "\n")
    paths = (str(path).replace(" ", "\\ ") for path in sorted(read))
    depfile.write_text(f"{source}: {' '.join(paths)}\n")


if __name__ == "__main__":
    main()
