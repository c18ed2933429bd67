# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whatever has gone before, a run to the end leaves the report of a single run."""

import os
import random
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from program import PROGRAM, run
from reports import LENGTH, LINE, contents, take

FIRST_SEED = int(os.environ.get("CLVISION_SEED", 0))
SETTINGS = [["--sensitivity", "0.6"], ["--skim"], ["--lines", "0.3,0,0.3,1"], ["--before", "1"]]


@dataclass
class File:
    path: Path
    scene: dict
    start: int
    end: int

    def write(self):
        take(self.path, start=self.start, end=self.end, **self.scene)


class Card:
    """A folder of recordings, or of the pieces of one, and what can happen to it."""

    def __init__(self, folder, dice):
        self.folder, self.dice, self.files, self.names = folder, dice, [], iter(range(1000))
        self.is_joined, self.is_dated = dice.random() < 0.4, dice.random() < 0.5
        self.ending = dice.choice(["mp4", "mkv", "ts"])
        self.scenes = [
            {"number": 1},
            {"number": 2, "alike_until": 7},
            {"number": 3, "alike_until": 7},
        ]
        dice.shuffle(self.scenes)
        self.add()

    def name(self, start):
        date = f"_20260301_0700{start:02}" if self.is_dated else f"_{start:02}"
        word = "piece" if self.is_joined else f"{self.dice.choice('abc')}{next(self.names)}x"
        return f"{word}{date}.{self.ending}"

    def add(self):
        start = self.files[-1].end if self.is_joined and self.files else 0
        if start + 4 <= LENGTH and self.scenes:
            scene = self.scenes[0] if self.is_joined else self.scenes.pop()
            end = self.dice.randint(start + 4, min(start + 11, LENGTH))
            folder = self.files[0].path.parent if self.files else self.folder
            self.files.append(File(folder / self.name(start), scene, start, end))
            self.files[-1].write()

    def grow(self):
        file = self.files[-1] if self.is_joined else self.dice.choice(self.files)
        if (
            file.end < LENGTH
            and sum(other.scene == file.scene for other in self.files) == 1
            or self.is_joined
        ):
            file.end = self.dice.randint(file.end, LENGTH)
            file.write()

    def move(self):
        folder = self.folder / self.dice.choice([".", "monday", "tuesday"])
        folder.mkdir(exist_ok=True)
        for file in self.files if self.is_joined else [self.dice.choice(self.files)]:
            name = self.dice.choice([file.path.name, self.name(file.start)])
            file.path = file.path.rename(folder / name)

    def move_card(self):
        old, self.folder = (
            self.folder,
            self.folder.rename(self.folder.with_name(f"card{next(self.names)}")),
        )
        for file in self.files:
            file.path = self.folder / file.path.relative_to(old)

    def copy_again(self):
        path = self.dice.choice(self.files).path
        os.replace(shutil.copy(path, self.folder / "copy"), path)

    def copy_beside(self):
        if not self.is_joined:
            file = self.dice.choice(self.files)
            copy = self.dice.choice([shutil.copy, shutil.copy2])
            path = copy(file.path, self.folder / self.name(0))
            self.files.append(File(Path(path), file.scene, 0, file.end))

    def draw_options(self):
        options = ["--join"] * (self.is_joined != (self.is_joined and self.dice.random() < 0.2))
        if self.dice.random() < 0.4:
            start = self.dice.choice([0, self.dice.randint(1, 15)])
            options += ["--from", str(start), "--to", str(self.dice.randint(start + 1, LENGTH + 5))]
        return options + (self.dice.choice(SETTINGS) if self.dice.random() < 0.3 else [])


@pytest.mark.parametrize(
    "seed", [pytest.param(FIRST_SEED + n, marks=[pytest.mark.full] * (n >= 1)) for n in range(60)]
)
def test_history(seed, tmp_path):
    dice = random.Random(seed)
    card = Card(tmp_path / "card", dice)
    changes = [
        card.add,
        card.add,
        card.grow,
        card.grow,
        card.move,
        card.move_card,
        card.copy_again,
        card.copy_beside,
    ]

    def command(report, options):
        return ["--report", report, *LINE, *options, card.folder.name]

    for _ in range(dice.randint(2, 5)):
        arguments = command("report", card.draw_options())
        print(*arguments, [(f.path.name, f.scene, f.end) for f in card.files])
        if dice.random() < 0.3:
            with subprocess.Popen([PROGRAM, *arguments], cwd=tmp_path) as process:
                time.sleep(dice.uniform(0.1, 0.8))
                process.kill()
        else:
            run(*arguments, cwd=tmp_path)
        for change in dice.choices(changes, k=dice.randint(0, 3)):
            print(change.__name__)
            change()

    for report in ("report", "single"):
        run(*command(report, ["--join"] * card.is_joined), cwd=tmp_path)
    assert contents(tmp_path / "report") == contents(tmp_path / "single")
