# SPDX-License-Identifier: LGPL-2.1-or-later
"""--skim."""

import os
import signal

import pytest
from program import (
    H264,
    RATE,
    Running,
    assert_events,
    assert_same,
    count_sightings,
    ffmpeg,
    only,
    records,
    run,
)

LINE = ["--lines", "gate: 0.5,0,0.5,1"]
# The yard's first frame for this many seconds, on each side of the yard.
QUIET = 60


def film(yard, path, options):
    pad = f"tpad=start_duration={QUIET}:stop_duration={QUIET}:start_mode=clone:stop_mode=clone"
    ffmpeg(f"-i {{}} -an -vf {pad} {options} {{}}", yard, path)
    return path


@pytest.fixture(scope="module")
def quiet(yard, tmp_path_factory):
    return film(yard, tmp_path_factory.mktemp("skim") / "quiet.mp4", f"{H264} -g {2 * RATE}")


def read(video, folder, *options):
    """The records, and how many packets were decoded."""
    folder.mkdir()
    env = os.environ | {"GST_DEBUG": "videodecoder:6", "GST_DEBUG_FILE": str(folder / "log")}
    found = records(*options, *LINE, "--clips", folder, video, env=env)
    return found, (folder / "log").read_text().count("gst_video_decoder_chain:")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", f"{H264} -g {2 * RATE}"),
        pytest.param(
            "a.mkv",
            f"-c:v libx265 -preset ultrafast -x265-params keyint={RATE}:log-level=0",
            marks=pytest.mark.full,
        ),
        pytest.param("a.avi", "-c:v mjpeg -q:v 4", marks=pytest.mark.full),
    ],
)
def test_it_finds_the_same_in_less_decoding(name, options, yard, tmp_path):
    video = film(yard, tmp_path / name, options)
    wanted, all_packets = read(video, tmp_path / "whole")
    found, packets = read(video, tmp_path / "skimmed", "--skim")
    assert len(only("crossing", wanted)) == 2
    assert_same(found, wanted, 0.25)
    assert 0 < packets < all_packets / 4
    for event, channel in zip(only("end", found), (0, 2), strict=True):
        assert count_sightings(event["clip"], channel) == 3 * RATE


@pytest.mark.full
def test_key_frames_that_are_far_apart(yard, tmp_path):
    video = film(yard, tmp_path / "a.mp4", f"{H264} -g {10 * RATE}")
    done = run("--skim", video)
    assert done.stderr.count("more than 4 seconds apart") == 1
    assert done.stdout == run(video).stdout


def test_with_a_range(quiet):
    found = records("--skim", "--from", "30", "--to", "66.5", quiet)
    assert_events(found, [(QUIET + 2, QUIET + 5)])
    assert found[-1]["seconds"] == pytest.approx(36.5, abs=0.2)


def test_a_signal_ends_it(quiet, tmp_path):
    ffmpeg("-stream_loop 200 -i {} -c copy {}", quiet, video := tmp_path / "long.mp4")
    with Running("--skim", video) as program:
        program.expect("end")
        program.stop(signal.SIGINT)
        assert program.seen[-1]["status"] == "interrupted"
