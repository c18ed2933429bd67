# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 with --model, --labels, --only and --overlay."""

import os
import re

import pytest
from detectors import build
from program import EVENTS, HEIGHT, RATE, SECONDS, WIDTH, assert_events, frames, only, records, run
from reports import preloaded, table

LINE = "gate: 0.5,0,0.5,1"
# One look, at a thing that is surely a person, is not enough. It crosses before the second.
LATE_LABEL = ["--set", "threshold=0.95", "--set", "anchor=centre", "--lines", "0.1,0,0.1,1"]

# A disk that takes two seconds over a snapshot. Each thread that waits for it is noted.
SLOW_SNAPSHOTS = """
#include <pthread.h>
int fsync (int fd) {
  char name[16];
  if (strstr (path_of (fd), "/snapshots/")) {
    pthread_getname_np (pthread_self (), name, sizeof name);
    dprintf (2, "synced by %s\\n", name);
    sleep (2);
  }
  return REAL (fsync) (fd); }
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The red thing is a person to it, and the blue one a car."""
    return build(tmp_path_factory.mktemp("model") / "my model.onnx")


def test_records_have_labels_only_with_a_model(yard, model):
    found = records("--model", model, "--lines", LINE, yard)
    assert_events(found)
    assert [(r["labels"], r["categories"]) for r in only("end", found)] == [
        (["person"], ["person"]),
        (["car"], ["vehicle"]),
    ]
    assert [r["category"] for r in only("crossing", found)] == ["person", "vehicle"]
    for record in records("--lines", LINE, yard):
        assert not {"labels", "categories", "label", "category"} & record.keys()


def test_text(yard, model):
    text = run("--model", model, yard).stdout
    assert re.findall(r", (\d \w+)$", text, re.M) == ["1 person", "1 car"]


def test_only(yard, model):
    found = records("--model", model, "--only", " Vehicle,cat,other", "--lines", LINE, yard)
    assert_events(found, EVENTS[1:])
    [warning] = only("warning", found)
    assert '"other" matches no object' in warning["reason"]
    assert [record["label"] for record in only("crossing", found)] == ["car"]


def test_wrong_usage(yard, model):
    assert "needs a model" in run("--only", "person", yard, status=2).stderr
    assert '"persn" is none' in run("--model", model, "--only", "persn", yard, status=2).stderr
    assert "not an ONNX file" in run("--model", yard, yard, status=2).stderr


def test_a_guess_at_the_classes_is_told(still, tmp_path):
    [warning] = only("warning", records("--model", build(tmp_path / "m.onnx", "yolov10"), still))
    assert "taken to be COCO's" in warning["reason"]


def test_labels_stay_text(yard, tmp_path):
    names = ['=1+1,"狐"', "b", "<b>\\n"]
    (tmp_path / "labels").write_text("\n".join(names))
    model = build(tmp_path / "m.onnx", classes=3)
    options = ["--labels", tmp_path / "labels", "--report", tmp_path / "r", "--lines", LINE]
    found = records("--model", model, *options, yard)
    assert [record["labels"] for record in only("end", found)] == [[names[0]], [names[2]]]
    for name, column in (("events", "labels"), ("crossings", "label")):
        assert [row[column] for row in table(tmp_path / "r", name)] == [f"'{names[0]}", names[2]]


def test_a_crossing_has_its_objects_last_label(yard, model, tmp_path):
    found = records("--model", model, "--report", tmp_path, *LATE_LABEL, yard)
    assert only("crossing", found)[0]["label"] == "unknown"
    assert table(tmp_path, "crossings")[0]["label"] == "person"
    assert {row["category"] for row in table(tmp_path, "counts")} <= {"person", "vehicle"}


@pytest.mark.full
def test_a_slow_snapshot_holds_up_no_frame_and_loses_no_label(yard, model, tmp_path):
    options = [*LATE_LABEL, "--model", model, "--report", tmp_path / "report", "--to", "6"]
    told = run(*options, yard, env=preloaded(tmp_path, SLOW_SNAPSHOTS)).stderr
    threads = re.findall("^synced by (.*)", told, re.M)
    assert threads and all(name.startswith("pool") for name in threads)
    assert table(tmp_path / "report", "crossings")[0]["label"] == "person"


def test_nothing_runs_while_nothing_moves(still, yard, model):
    env = os.environ | {"GST_DEBUG": "clclassify:5"}
    looks = [run("--model", model, f, env=env).stderr.count("a look at") for f in (still, yard)]
    assert looks[0] == 0
    assert 2 <= looks[1] <= 12


def test_overlay(yard, model, tmp_path):
    run("--model", model, "--overlay", tmp_path / "shown.mp4", yard)
    shown, plain = (frames(path, WIDTH, HEIGHT) for path in (tmp_path / "shown.mp4", yard))
    changed = (abs(shown - plain).max(axis=3) > 60).sum(axis=(1, 2))
    assert len(shown) == SECONDS * RATE
    assert changed[RATE] == 0
    assert changed[4 * RATE] > 500
