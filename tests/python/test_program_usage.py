# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0's options, key files, output and endings."""

import csv
import io
import json
import os
import pty
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from program import (
    EVENTS,
    HEIGHT,
    PROGRAM,
    RATE,
    WIDTH,
    Running,
    assert_events,
    ffmpeg,
    frames,
    names,
    only,
    picture,
    records,
    run,
    where,
)
from running import ROOT


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--clip x", "--clips, --before"),
        ("--format xml", "text, json or csv"),
        ("--before -1", "from 0 to 3600"),
        ("--after 2,5", "from 0 to 3600"),
        ("--sensitivity nan", "from 0 to 1"),
        ("--set gap", "NAME=VALUE"),
        ("--set gpa=1", "gap, "),
        ("--set min-frames=-1", "0 or more"),
        ("--set anchor=head", "foot or centre"),
        ("--watch 0,0,640,480", "from 0 to 1"),
        ("--lines 0,0,1", "lines"),
        ("--device nothing", "The devices are"),
        ("--annotate link.mp4", "would be overwritten"),
        ("--heatmap .", "ordinary file"),
        ("--heatmap map.png in.mp4", "one input"),
        ("--config in.mp4", "UTF-8"),
        ("--config absent", "No such file"),
        ("--set min-area-ratio=0.5 --set max-area-ratio=0.1", "is above"),
        ("--record rtsp://127.0.0.1/", "goes with a camera"),
        ("--trust 12:34", "64 hexadecimal"),
        ("--run 'open", "quote"),
    ],
)
def test_wrong_usage(options, words, yard, tmp_path):
    shutil.copy(yard, tmp_path / "in.mp4")
    (tmp_path / "link.mp4").symlink_to("in.mp4")
    done = run("--clips", "out", *options.split(), "in.mp4", status=2, cwd=tmp_path)
    assert words in done.stderr
    assert done.stdout == ""
    assert names(tmp_path) == ["in.mp4", "link.mp4"]


def test_list_devices():
    assert len(re.findall(r"^\d+: .+, default\)$", run("--list-devices").stdout, re.M)) == 1


def test_every_option_is_in_both_manuals():
    options = set(re.findall(r"^  (--[a-z-]+)", run("--help").stdout, re.M))
    page = (ROOT / "gst" / "tool" / "gst-clvision-1.0.1").read_text().replace("\\-", "-")
    assert len(options) > 15
    for text in (page, (ROOT / "docs" / "program.md").read_text()):
        assert options <= set(re.findall(r"--[a-z-]+", text))


def test_key_file_from_windows(yard, tmp_path):
    text = (
        f'# Cameras\n[../Entrée]\nInput = {yard} \nwatch = "tür: 0,0.6,1,1"\n'
        f"set=gap=1; still-time=5\n\n[top]\ninput={yard}\nignore=0,0.5,1,1\nclips=other\n"
    )
    (tmp_path / "cameras.ini").write_text(text, encoding="utf-8-sig", newline="\r\n")
    found = records("--config", "cameras.ini", "--clips", "out", cwd=tmp_path)
    assert_events(found)
    assert [(end["input"], end["zones"], end["clip"]) for end in only("end", found)] == [
        ("../Entrée", ["tür"], "out/_._Entrée-00h00m02s.mp4"),
        ("top", [], "other/top-00h00m08s.mp4"),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no camera"),
        ("[a]\nclips=x", "[a]: The key input is missing"),
        ("[a]\ninput=x\nclip=x", "input, format, report"),
        ("[a]\ninput=x\n[a]\ninput=y", "input is there twice"),
        ("[a]\ninput=x\nclips=out # kept", "[a]: clips has a # after it"),
        ("[a]\ninput=rtsp://127.0.0.1/a\nrecord=rtsp://127.0.0.1/b", "needs clips"),
        ("[a]\ninput=rtsp://me:1/2@127.0.0.1/", "%2F"),
        ("[a]\ninput=x\nsensitivity=2", "[a]: sensitivity takes a number from 0 to 1"),
        ("[a]\nrtsp://me:hunter2@127.0.0.1/", "Line 2 is not understood"),
    ],
)
def test_wrong_key_file(text, words, tmp_path):
    (tmp_path / "cameras.ini").write_text(text)
    said = run("--config", tmp_path / "cameras.ini", status=2).stderr
    assert words in said and "hunter2" not in said


def test_shapes_add_up_and_paths_start_at_home(yard, tmp_path):
    text = f'[a]\ninput={yard}\nlines=own: 0.5,0,0.5,1\nclips="~/no #1"\n[b]\ninput={yard}'
    (tmp_path / "keys").write_text(text)
    cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    env = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": cache}
    lines = ["--lines", "0.3,0,0.3,1", "--lines", "0.7,0,0.7,1"]
    found = records(*lines, "--config", "keys", cwd=tmp_path, env=env)
    assert [c["line"] for c in only("crossing", found)] == ["own", "own", "1", "2", "2", "1"]
    assert len(names(tmp_path / "no #1")) == 2


def test_what_text_and_csv_leave_out_is_said(still):
    assert run(still).stdout == f"{still}: no events\n"
    assert "no crossings" in run("--format=csv", "--lines=0,0,1,1", still).stderr


def test_a_command_gets_each_record(yard, tmp_path):
    done = run("--format=json", "--run-objects", "--run", "tee -a 'a $b;c'", yard, cwd=tmp_path)
    assert (tmp_path / "a $b;c").read_text() == done.stdout
    assert done.stdout in done.stderr and json.loads(done.stdout.splitlines()[-1])["events"] == 2


@pytest.mark.parametrize("command", ["false", "./absent"])
def test_a_command_that_fails(command, still):
    done, warning = records("--run", command, still)
    assert done["status"] == "complete" and f"{command} failed" in warning["reason"]


@pytest.mark.full
def test_a_command_that_hangs(still):
    assert "after 30 seconds" in records("--run", "sh -c 'sleep 999 & wait'", still)[1]["reason"]


@pytest.mark.full
def test_a_file_waits_for_its_commands(yard, tmp_path):
    """Each file has 73 records, and the first command holds up the rest."""
    lines = [f"--lines={x / 80},0,{x / 80},1" for x in range(24, 56)]
    command = "sh -c '[ -e all ] || sleep 15; cat >> all'"
    done = run(
        "--format=json", *lines, "--run-objects", "--run", command, *[yard] * 18, cwd=tmp_path
    )
    assert done.stdout.count("\n") > 1100 and (tmp_path / "all").read_text() == done.stdout


def test_running_out_of_descriptors(yard, tmp_path):
    """Whichever step meets the limit, what is published is whole."""
    os.mkfifo(tmp_path / "pipe")
    stream = ffmpeg("-i {} -an -c copy -f mpegts -muxrate 1M -", yard)

    def lower_the_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 5000))

    outputs = ["--clips=out", "--snapshots=out", "pipe"]
    with Running(*outputs, cwd=tmp_path, preexec_fn=lower_the_limit) as program:
        with suppress(BrokenPipeError), (tmp_path / "pipe").open("wb") as pipe:
            pipe.write(stream[: len(stream) * 2 // 3])
            program.expect("end")
            pid = program.process.pid
            assert resource.prlimit(pid, resource.RLIMIT_NOFILE) == (5000, 5000)
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (8, 8))
            pipe.write(stream[len(stream) * 2 // 3 :])
        assert "Too many open files" in program.expect("error")["reason"]
        assert program.process.wait(30) == 1
    assert all(len(frames(path, WIDTH, HEIGHT)) for path in tmp_path.glob("out/*.*"))
    assert all(picture(path).size for path in tmp_path.glob("out/objects/*"))


@pytest.mark.full
def test_emptied_files_in_pocls_cache(still, tmp_path):
    env = os.environ | {"POCL_CACHE_DIR": str(tmp_path)}
    assert "compiling for" in run(still, env=env).stderr or not names(tmp_path)
    kernels = sorted(tmp_path.rglob("*.so"))[:1] + sorted(tmp_path.rglob("program.bc"))[-1:]
    if not kernels:
        pytest.skip("the device is not PoCL's")
    for path in kernels:
        os.truncate(path, 0)
    run(still, env=env)
    assert all(path.stat().st_size for path in kernels)


@pytest.mark.full
def test_a_slow_start_is_not_called_a_compile(still):
    """Stopping it now and then stands in for a busy machine."""
    run(still)
    with Running(still) as program:
        while program.process.poll() is None:
            program.process.send_signal(signal.SIGSTOP)
            time.sleep(0.25)
            program.process.send_signal(signal.SIGCONT)
            time.sleep(0.04)
        assert "compiling" not in program.process.stderr.read()


def test_names_stay_text(yard, tmp_path):
    name = '=1+1,"a"\n\x1b\x1f;@b.mp4'
    shutil.copy(yard, tmp_path / name)
    options = ["--watch", "+x: 0,0,0.5,1; =y: 0.5,0,1,1", "--snapshots", "@", name]
    assert {record["input"] for record in records(*options, cwd=tmp_path)} == {name}

    head, *rows = csv.reader(io.StringIO(run("--format=CSV", *options, cwd=tmp_path).stdout))
    assert ",".join(head) == "input,event,start,end,objects,zones,clip,snapshot"
    assert [row[0] for row in rows] == ["'" + name.replace("@", "'@")] * 2
    assert sorted(rows[0][5].split(";")) == ["'+x", "'=y"]
    assert rows[0][6] == "" and rows[0][7].startswith("'@/")

    lines = run(*options, cwd=tmp_path).stdout.splitlines()
    assert len(lines) == 2 and all(map(str.isprintable, lines))


def test_off_a_terminal(yard):
    done = run(yard)
    assert re.fullmatch(
        r"(.*yard.mp4: event \d from 0:00:\d\d.\d to 0:00:\d\d.\d, 1 object\n){2}", done.stdout
    )
    assert re.fullmatch(
        r"(compiling for .*\n)?2 events in 0:00:15 of video from 1 input. That took .*\n",
        done.stderr,
    )


def read_terminal(arguments, until, **options):
    """Presses Ctrl-C once the terminal has shown `until`. Returns all, and the time to exit."""
    ours, theirs = pty.openpty()
    shown = ""
    with subprocess.Popen(
        [PROGRAM, *arguments], stdout=theirs, stderr=theirs, **options
    ) as process:
        os.close(theirs)
        while not re.search(until, shown):
            shown += os.read(ours, 4096).decode()
        start = time.monotonic()
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more.decode()
    os.close(ours)
    assert process.returncode == 0
    return shown, time.monotonic() - start


def test_progress_on_a_terminal(yard):
    progress = r"\r\d+ of 200 files, \S+ read, [\d.]+x real time, \d+%, \S+ left, \d+ events?\x1b"
    shown, _ = read_terminal([yard] * 200, progress)
    assert re.search(r"Stopped after \S+\r\n$", shown)


def test_ctrl_c_during_the_first_compile(yard, tmp_path):
    if "(cpu, default)" not in run("--list-devices").stdout:
        pytest.skip("only a CPU's compiler is slow enough")
    env = os.environ | {"POCL_CACHE_DIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    env.setdefault("GST_REGISTRY", str(tmp_path / "registry"))
    shown, seconds = read_terminal([yard], r"\rcompiling for \S", env=env)
    assert seconds < 2
    assert "0 events" in shown


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.full)]
)
def test_a_signal_finishes_open_files(number, yard, tmp_path):
    """The input is a pipe that stops in the middle of the first event."""
    os.mkfifo(tmp_path / "pipe")
    outputs = ["--clips", "out", "--snapshots", "out", "--annotate", "all.mkv"]
    with (
        Running(*outputs, "pipe", cwd=tmp_path) as program,
        (tmp_path / "pipe").open("wb") as pipe,
    ):
        pipe.write(ffmpeg("-t 4.5 -i {} -an -c copy -f mpegts -muxrate 1M -", yard))
        pipe.flush()
        begin = program.expect("begin")
        assert where(picture(tmp_path / begin["snapshot"]), 0)
        assert [name for name in names(tmp_path / "out") if name[0] != "."] == [
            "pipe-00h00m02s.jpg"
        ]
        program.stop(number)

    [end] = only("end", program.seen)
    assert end["interrupted"] is True and end["snapshot"] == begin["snapshot"]
    assert program.seen[-1]["status"] == "interrupted"
    assert names(tmp_path) == ["all.mkv", "out", "pipe"]
    assert names(tmp_path / "out") == ["objects", "pipe-00h00m02s.jpg", "pipe-00h00m02s.mp4"]
    assert len(frames(tmp_path / end["clip"], WIDTH, HEIGHT)) >= end["end"] * RATE
    assert len(frames(tmp_path / "all.mkv", 2 * WIDTH, HEIGHT)) >= EVENTS[0][0] * RATE


@pytest.mark.parametrize(
    "option",
    ["--clips=.", "--heatmap=old.mp4", pytest.param("--annotate=old.mp4", marks=pytest.mark.full)],
)
def test_no_room(option, yard, tmp_path):
    """After the first event, a limit on the size of files stands in for a full disk."""
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "old.mp4").write_text("Earlier")
    stream = ffmpeg("-i {} -an -c copy -f mpegts -muxrate 1M -", yard)
    half = len(stream) * 2 // 3
    with Running(option, "pipe", cwd=tmp_path) as program:
        with suppress(BrokenPipeError), (tmp_path / "pipe").open("wb") as pipe:
            pipe.write(stream[:half])
            pipe.flush()
            first = program.expect("end")
            resource.prlimit(program.process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
            pipe.write(stream[half:])
        assert re.match("Cannot write .*File too large", program.expect("error")["reason"])
        assert program.process.wait(30) == 1

    clips = [end["clip"] for end in only("end", program.seen) if "clip" in end]
    assert clips == ([first["clip"]] if "clips" in option else [])
    assert len(names(tmp_path)) == 2 + len(clips)
    assert (tmp_path / "old.mp4").read_text() == "Earlier"
    for clip in clips:
        assert len(frames(tmp_path / clip, WIDTH, HEIGHT)) > 6 * RATE


def test_a_folder_that_cannot_be_written(yard):
    done = run("--snapshots", yard / "below", yard, status=1)
    assert done.stderr == f"Cannot write in the folder {yard}/below: Not a directory\n"


def test_output_that_cannot_be_written(yard):
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output: Broken pipe" in run(yard, status=1, stdout=writer).stderr
    os.close(writer)
    with open("/dev/full", "w") as full:
        assert "No space left" in run("--format=csv", yard, status=1, stdout=full).stderr


def test_sound_is_never_decoded(yard, tmp_path):
    env = os.environ | {"GST_DEBUG": "GST_ELEMENT_FACTORY:4", "GST_DEBUG_NO_COLOR": "1"}
    log = run("--clips", tmp_path, yard, env=env).stderr
    made = set(re.findall(r'creating element "(\w+)"', log))
    assert {name for name in made if re.search("dec(_|$)|faad", name)} <= {
        "avdec_h264",
        "nvh264dec",
    }
    assert "aacparse" in made


@pytest.mark.full
def test_the_manuals_commands(street, tmp_path):
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("program.md", "recipes.md"))
    commands = re.findall(r"```sh\ngst-clvision-1.0 (.*?)\n```", pages)
    assert len(commands) >= 4
    (tmp_path / "camera.mp4").symlink_to(street)
    for command in commands:
        events = re.findall(": event ", run(*shlex.split(command), cwd=tmp_path).stdout)
        assert len(events) == (1 if "--watch" in command else 2)
