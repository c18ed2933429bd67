#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""tally.py LOGS STATUS: prints how many test cases passed, failed and were skipped in `meson test`.

LOGS is the run's meson-logs, and STATUS is Meson's exit status. Each test program prints a line
`TALLY passed=N failed=M skipped=K`, and a line `SKIP name: reason` for what it skipped. The
reasons go to standard error.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

OUTCOMES = "passed", "failed", "skipped"


def count_program(result: str, output: str) -> Counter[str]:
    """Meson's `result` overrules a tally, since a program can still crash or leak after that."""
    tallies = re.findall(r"^TALLY passed=(\d+) failed=(\d+) skipped=(\d+)$", output, re.M)
    counts = Counter(dict(zip(OUTCOMES, map(int, tallies[-1]), strict=True)) if tallies else {})
    if result == "SKIP":
        # A script that wraps a program can skip before the program has started.
        return counts if tallies else Counter(skipped=1)
    if result != "OK" or not counts["passed"]:
        counts["failed"] = max(counts["failed"], 1)
    return counts


def main() -> None:
    logs, status = Path(sys.argv[1]), int(sys.argv[2])
    lines = [line for log in logs.glob("testlog*.json") for line in log.read_bytes().splitlines()]
    total: Counter[str] = Counter()
    reasons = set()
    for program in map(json.loads, lines):
        counts = count_program(program["result"], program["stdout"])
        if program["result"] == "OK" and counts["failed"]:
            print(f"FAIL {program['name']}: its tally does not show a pass", file=sys.stderr)
        total += counts
        reasons.update(re.findall(r"^SKIP .*", program["stdout"], re.M))
    for reason in sorted(reasons):
        print(reason, file=sys.stderr)
    if not lines or (status != 0 and not total["failed"]):
        print(f"FAIL Meson: status {status} after {len(lines)} test programs", file=sys.stderr)
        total["failed"] += 1
    print(*(total[outcome] for outcome in OUTCOMES))


if __name__ == "__main__":
    main()
