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
        lambda match: expand((path.parent / match[1]).resolve(), seen) if match[1] else "",
        path.read_text(encoding="ascii"),
        flags=re.MULTILINE,
    )


def list_parameters(head: str, text: str) -> list[tuple[str, str]]:
    """Each one's type and name, with macros such as PLANE_ARG() written out as `text` has them."""

    def write_out(call: re.Match[str]) -> str:
        macro = re.search(rf"#define {call[1]}\(name\)((?:.*\\\n)*.*)", text)
        assert macro
        return re.sub(r"\bname\b(##)?", call[2], macro[1].replace("\\", ""))

    words = re.sub(r"(\w+_ARG) \((\w+)\)", write_out, head[head.index("(") + 1 : head.rindex(")")])
    return re.findall(r"\s*([^,]*[\s*])(\w+)\s*(?:,|$)", " ".join(words.split()))


def add_batch_head(kernel: re.Match[str]) -> str:
    """See batch-shared.h."""
    rooms, lines = ["0"], []
    for kind, name in list_parameters(kernel[0], kernel.string):
        reader, size = ("POINTER", "ulong") if "*" in kind else ("VALUE", kind)
        lines.append(f"constant uchar *batch_for_{name} = batch + {' + '.join(rooms)};")
        lines.append(f"{kind}{name} = BATCH_{reader} ({kind}, batch_for_{name});")
        rooms.append(f"GST_CL_BATCH_ROOM (sizeof ({size}))")
    head = f"kernel void {kernel[1]} (BATCH_PARAMETERS) {{ PICK_STREAM ({' + '.join(rooms)});"
    return "\n".join(["#ifdef BATCH", head, *lines, "#else", kernel[0], "#endif", ""])


def allow_batches(text: str) -> str:
    return re.sub(r"^kernel void\s+(\w+) \([^{]*\{", add_batch_head, text, flags=re.MULTILINE)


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
        path = kernel.resolve().relative_to(Path(__file__).resolve().parent)
        name = f"const GstClSource gst_cl_source_{'_'.join(path.with_suffix('').parts)}"
        text = ",".join(map(str, allow_rehearsal(allow_batches(expand(kernel, seen))).encode()))
        read |= seen
        fields = f'.name = "{path}", .text = (const gchar[]) {{ {text}, 0 }}, .can_rehearse = TRUE'
        definitions.append(f"{name} = {{ {fields} }};")
        declarations.append(f"extern {name};")
    source.write_text("\n".join(definitions) + "\n")
    header.write_text("\n".join(declarations) + "\n")
    paths = (str(path).replace(" ", "\\ ") for path in sorted(read))
    depfile.write_text(f"{source}: {' '.join(paths)}\n")


if __name__ == "__main__":
    main()
