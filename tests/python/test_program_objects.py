# SPDX-License-Identifier: LGPL-2.1-or-later
"""The program's objects: their records, pictures, tables and paths, and --tracks."""

import csv
import json
import shutil
from collections import Counter

import junction
import numpy as np
import pytest
from program import EVENTS, LOW, RATE, SECONDS, THING, ffmpeg, only, picture, records, run, where
from reports import UTC, query, table
from running import SCENES


def read_tracks(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_records_and_pictures(yard, tmp_path):
    found = only("object", records("--snapshots", tmp_path, yard))
    assert [(r["id"], r["kind"]) for r in found] == [
        (number, kind) for number in (1, 2) for kind in ("appear", "leave")
    ]
    assert found[0]["box"][1::2] == pytest.approx([LOW, THING[1]], abs=3)
    for number, (appear, leave) in enumerate(zip(found[::2], found[1::2], strict=True)):
        assert (leave["start"], leave["end"]) == (appear["at"], leave["at"])
        assert (leave["start"], leave["end"]) == pytest.approx(EVENTS[number], abs=0.3)
        assert leave["events"] == [number + 1] and 0 < leave["score"] <= 1
        assert not {"label", "category", "confidence"} & leave.keys()
        crop = picture(leave["picture"])
        x, y, width, height = where(crop, 2 * number)
        assert (width, height) == pytest.approx(THING, abs=2)
        assert min(x, y) > 0 and max(crop.shape) < 100


def test_pixels_that_are_not_square(yard, tmp_path):
    video = tmp_path / "wide.mp4"
    ffmpeg("-i {} -t 6 -an -vf scale=160:180,setsar=2 -c:v libx264 -crf 12 {}", yard, video)
    found = records("--snapshots", tmp_path, "--tracks", tmp_path / "t.csv", video)
    [leave] = [record for record in only("object", found) if "picture" in record]
    assert where(picture(leave["picture"]), 0)[2:] == pytest.approx(THING, abs=4)
    last = read_tracks(tmp_path / "t.csv")[-1]
    assert [int(last[key]) for key in ("x", "y", "width", "height")] == leave["box"]
    assert leave["box"][0] > 280


def test_only_json_and_run_objects_have_them(yard, tmp_path):
    def ran(*options):
        done = run("--run", "cat", "--to", "6", *options, yard)
        assert len(done.stdout.splitlines()) == 1
        return [json.loads(line)["type"] for line in done.stderr.splitlines() if line[0] == "{"]

    assert ran() == ["begin", "end", "done"]
    assert ran("--run-objects").count("object") == 2
    assert "needs a command" in run("--run-objects", yard, status=2).stderr


def test_an_object_outside_the_watched_zone_is_kept(yard, tmp_path):
    run("--report", tmp_path, "--watch", "0,0.6,1,1", yard)
    assert [row["event"] for row in table(tmp_path, "objects")] == ["1", ""]


def test_tracks(yard, tmp_path):
    other = shutil.copy(yard, tmp_path / "=20260301_071445,.mp4")
    arguments = ["--rate", "0", "--tracks", "t.csv", "--report", "r", "--", yard, other.name]
    # The second time, the report has both files already.
    for _ in range(2):
        run(*arguments, cwd=tmp_path, env=UTC)
        rows = read_tracks(tmp_path / "t.csv")
        (tmp_path / "t.csv").write_text("Old")
    assert ",".join(rows[0]) == "input,id,at,time,x,y,width,height,score,label"
    assert Counter(row["input"] for row in rows).keys() == {str(yard), f"'{other.name}"}

    red = [row for row in rows if row["time"] and row["id"] == "1"]
    frames = [round(float(row["at"]) * RATE) for row in red]
    assert frames == list(range(frames[0], frames[-1] + 1)) and len(frames) > 2.5 * RATE
    assert red[-1]["time"].startswith("2026-03-01T07:14:49.") and frames[-1] < SECONDS * RATE
    for row in red[8:-8]:
        left = np.interp(float(row["at"]), (2, 5 - 1 / RATE), (10 - THING[0], 310))
        box = [int(row[key]) for key in ("x", "y", "width", "height")]
        assert box == pytest.approx([left, LOW, *THING], abs=9)


def test_tracks_that_cannot_be_written(still, tmp_path):
    assert "is an input" in run("--tracks", still, still, status=2).stderr
    same = ["--tracks", tmp_path / "a.png", "--heatmap", tmp_path / "a.png"]
    assert "more than once" in run(*same, still, status=2).stderr
    assert "Cannot write" in run("--tracks", still / "t.csv", still, status=1).stderr


@pytest.mark.full
def test_a_mouse_keeps_its_id(tmp_path):
    video = SCENES.parent / "clips" / "lab-mouse" / "input.mp4"
    if not video.exists():
        pytest.skip(f"{video} is missing: set CLVISION_SCENES")
    run("--rate", "0", "--tracks", tmp_path / "t.csv", video)
    [(_, frames)] = Counter(row["id"] for row in read_tracks(tmp_path / "t.csv")).most_common(1)
    print(frames)
    assert frames >= 0.9 * 2700


@pytest.fixture(scope="module")
def survey(crossroads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    shapes = ["--lines", junction.LINES, "--zones", "middle: 0.4,0.3,0.6,0.7"]
    options = ["--set", "anchor=centre", "--interval", "0.125", "--tracks", folder / "tracks.csv"]
    run("--report", folder, *shapes, *options, crossroads.path)
    return folder


def test_each_car_is_one_object(survey, crossroads):
    rows = table(survey, "objects")
    assert ",".join(rows[0]) == "input,id,start,end,time,event,category,label,confidence,picture"
    starts = [trip.start for trip in crossroads.trips]
    assert [float(row["start"]) for row in rows] == pytest.approx(starts, abs=0.3)


def test_movements(survey, crossroads):
    """Each is in the interval of its first crossing. The car that turns round has none."""
    wanted = Counter(
        (7.5 * ((trip.start + 0.7) // 7.5), trip.origin, trip.goal)
        for trip in crossroads.trips
        if trip.origin != trip.goal
    )
    rows = table(survey, "movements")
    assert ",".join(rows[0]) == "input,from,to,first_line,last_line,category,count"
    assert {(float(r["from"]), r["first_line"], r["last_line"]): int(r["count"]) for r in rows} == (
        wanted
    )


@pytest.mark.full
def test_movements_at_a_busy_junction(tmp_path):
    """One car, which swings round on the spot in three frames, gets a second id."""
    trips = junction.draw_trips(120)
    video = junction.film(tmp_path / "in.mp4", trips, 120, 1)
    run("--report", tmp_path / "r", "--lines", junction.LINES, "--set", "anchor=centre", video)
    rows = table(tmp_path / "r", "movements")
    found = Counter({(row["first_line"], row["last_line"]): int(row["count"]) for row in rows})
    wanted = Counter((trip.origin, trip.goal) for trip in trips)
    assert not found - wanted and (wanted - found).total() <= 1 and len(trips) == 72


def test_visits(survey, crossroads):
    """An object is in or out once it is a quarter of its width over the edge."""
    rows, times = table(survey, "visits"), np.arange(0, 30, 0.01)
    assert ",".join(rows[0]) == "input,id,zone,enter,leave,seconds,time,category,label"
    rows.sort(key=lambda row: int(row["id"]))
    for row, trip in zip(rows, crossroads.trips, strict=True):
        inside = times[(abs(trip.places(times) - junction.MIDDLE) < (64, 72)).all(1)]
        enter, leave, seconds = (float(row[key]) for key in ("enter", "leave", "seconds"))
        assert (enter, leave) == pytest.approx((inside[0], inside[-1]), abs=0.2)
        assert seconds == pytest.approx(leave - enter, abs=0.002)


def test_counts_say_how_much_was_analysed(survey):
    rows = table(survey, "counts")
    assert {(row["from"], row["seconds"]) for row in rows} == {
        ("0.000", "7.500"),
        ("7.500", "7.500"),
        ("15.000", "5.000"),
    }


def test_paths_are_good_to_a_hundredth_of_the_width(survey):
    paths = {}
    for number, start, text in query(
        survey, "SELECT number, start, json ->> '$' FROM records WHERE type = 'leg' ORDER BY id"
    ):
        leg = np.array(text.split(","), float).reshape(-1, 7)
        paths.setdefault(str(number), []).extend(leg / [100, *[1] * 6] + [start, *[0] * 6])
    rows = read_tracks(survey / "tracks.csv")
    assert sum(map(len, paths.values())) < len(rows) / 2
    for row in rows:
        at, *sides = np.transpose(paths[row["id"]])
        box = np.array([float(row[key]) for key in ("x", "y", "width", "height")])
        x, y, width, height = [np.interp(float(row["at"]), at, side) for side in sides[:4]] - box
        assert np.hypot(x + width / 2, max(abs(y + height), abs(y + height / 2))) <= 3.2
