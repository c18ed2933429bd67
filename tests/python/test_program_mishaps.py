# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on cameras with quirks, and through mishaps.

They pass in real time, so all are acted out side by side, and each then stands as a test.
"""

import fcntl
import hashlib
import os
import re
import shutil
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from camera import SOUND_RATE, Camera, Scene, garble
from program import (
    EVENTS,
    HEIGHT,
    PATIENCE,
    PROGRAM,
    RATE,
    WIDTH,
    Running,
    coded,
    count_sightings,
    ffmpeg,
    frames,
    names,
    only,
    picture,
    probe,
    records,
    run,
    where,
)
from running import BUILD

# The frames in which each thing is in view.
PASS = 3 * RATE
LARGE = (2 * WIDTH, 2 * HEIGHT)
MISHAPS = {}


def mishap(act):
    MISHAPS[act.__name__] = act
    return act


class Films:
    def __init__(self, yard):
        self.yard = yard
        self.plain = coded(yard)
        self.baseline = coded(yard, "-profile:v baseline")
        self.large = coded(yard, "-s {}x{}".format(*LARGE))


def moment(record, camera):
    return datetime.fromisoformat(record["time"]).timestamp() - camera.scene.start


def watch(folder, camera, *options, events=2):
    with Running("--clips", folder, *options, camera.uri) as program:
        ends = [program.expect("end") for _ in range(events)]
        program.stop(signal.SIGTERM)
    return ends, program.seen


def assert_both_passes(folder, camera):
    """Each has its event, at the right time of day, and a whole clip."""
    with camera:
        ends, seen = watch(folder, camera)
    for end, (_, over), channel in zip(ends, EVENTS, (0, 2), strict=True):
        assert end["end"] - end["start"] == pytest.approx(3, abs=0.7)
        assert moment(end, camera) == pytest.approx(over, abs=1)
        assert count_sightings(end["clip"], channel) == PASS
        assert float(probe(end["clip"])[0]["packets"][-1]["pts_time"]) < 10
    assert not only("offline", seen)
    return ends, [warning["reason"] for warning in only("warning", seen)]


@mishap
def clock_steps_both_ways(folder, films):
    def clock(t):
        return t + 3600 * (t >= 3.5) - 7200 * (t >= 6.5) + 500 * (abs(t - 9) < 0.01)

    assert assert_both_passes(folder, Camera(films.plain, RATE, clock=clock))[1] == []


@mishap
def sound_starts_before_the_video(folder, films):
    camera = Camera(films.plain, RATE, edit=lambda t, p: p * (t >= 6), beeps=lambda t: t >= 8)
    with camera:
        [end], _ = watch(folder, camera, events=1)
    video, sound = probe(end["clip"])
    seen = [where(frame, 2) is not None for frame in frames(end["clip"], WIDTH, HEIGHT)].index(True)
    samples = np.frombuffer(ffmpeg("-i {} -f s16le -", end["clip"]), np.int16)
    heard = float(sound["packets"][0]["pts_time"]) + np.argmax(samples > 1000) / SOUND_RATE
    assert heard == pytest.approx(float(video["packets"][seen]["pts_time"]), abs=0.2)


def assert_sound_is_left_out(folder, camera):
    with camera:
        [end], seen = watch(folder, camera, events=1)
    assert count_sightings(end["clip"], 0) == PASS
    assert ["sound" in warning["reason"] for warning in only("warning", seen)] == [True]


@mishap
def sound_is_refused(folder, films):
    assert_sound_is_left_out(folder, Camera(films.plain, RATE, sound="refused"))


@mishap
def sound_is_badly_described(folder, films):
    assert_sound_is_left_out(folder, Camera(films.plain, RATE, sound="undescribed"))


@mishap
def one_track_overtakes_the_other(folder, films):
    env = os.environ | {"LD_PRELOAD": str(BUILD / "tests" / "check" / "libslowpad.so")}
    with Camera(films.plain, RATE) as camera:
        with Running("--clips", folder, camera.uri, env=env) as program:
            end = program.expect("end")
        assert len(camera.connections) == 1
    assert [stream["codec_type"] for stream in probe(end["clip"])] == ["video", "audio"]


@mishap
def parameter_sets_change(folder, films):
    assert_both_passes(folder, Camera(films.plain[: 3 * RATE] + films.baseline[3 * RATE :], RATE))


@mishap
def packets_stop_decoding(folder, films):
    camera = Camera(films.plain, RATE, edit=lambda t, p: garble(p) if 1 <= t < 13 else p)
    with camera, Running(camera.uri) as program:
        assert moment(program.expect("offline"), camera) == pytest.approx(1, abs=1)
        program.expect("online")


@mishap
def a_short_silence_is_reported(folder, films):
    camera = Camera(films.plain, RATE, edit=lambda t, p: [] if 2 <= t < 5 else p)
    with camera, Running(camera.uri) as program:
        loss = program.expect("warning")
    assert moment(loss, camera) == pytest.approx(2, abs=0.5)
    assert loss["end"] - loss["start"] == pytest.approx(3, abs=0.2)


@mishap
def http_with_no_length_stalls(folder, films):
    stream = ffmpeg("-t 6 -i {} -an -c copy -f mpegts -muxrate 600k -", films.yard)
    pieces = [stream[at : at + 5000] for at in range(0, len(stream), 5000)]
    with Camera([], RATE, pieces=pieces) as camera, Running(f"http://{camera.place}/") as program:
        assert "time" in program.expect("end")
        assert "No video" in program.expect("offline")["reason"]
        program.expect("online")


@mishap
def nobody_reads_the_output(folder, films):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with open(reader), open(writer), Camera(films.plain, RATE) as camera:
        command = [PROGRAM, "--clips", folder, camera.uri]
        with subprocess.Popen(command, stdout=writer, stderr=writer) as process:
            deadline = time.monotonic() + PATIENCE
            while len(list(folder.glob("[!.]*"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.2)
            process.kill()
    assert count_sightings(sorted(folder.glob("[!.]*"))[1], 2) == PASS


@mishap
def a_command_hangs(folder, films):
    with Camera(films.plain, RATE) as camera:
        [end], seen = watch(folder, camera, "--run", "sleep 1000", events=1)
    assert count_sightings(end["clip"], 0) == PASS
    assert any("sleep was ended" in warning["reason"] for warning in only("warning", seen))


def assert_recovery(folder, films, extension, **sound):
    with Camera(films.plain, RATE, **sound) as camera:
        with Running("--clips", folder, "--set", "gap=30", camera.uri) as program:
            program.expect("begin")
            time.sleep(max(10 - camera.scene.now(), 3))
            [draft] = names(folder)
            # It is left alone while it is being written.
            records("--clips", folder, "--ignore", "0,0,1,1", films.yard)
            assert names(folder) == [draft]
        [warning] = only("warning", records("--clips", folder, "--ignore", "0,0,1,1", films.yard))
    [clip] = names(folder)
    assert re.fullmatch(rf"127\.0\.0\.1-\d+-live-[\d-]+h\d\dm\d\ds\.{extension}", clip)
    assert clip in warning["reason"]
    assert count_sightings(folder / clip, 0) >= PASS


@mishap
def killed_during_an_mp4(folder, films):
    assert_recovery(folder, films, "mp4", sound="none")


@mishap
def killed_during_a_matroska(folder, films):
    """Its sound comes only after the event has begun."""
    assert_recovery(folder, films, "mkv", sound_start=4)


@mishap
def a_large_picture_is_decoded_on_several_threads(folder, films):
    """The decoder's own threads take the name of the one that starts them."""
    if shutil.which("nvidia-smi"):
        pytest.skip("NVIDIA's decoder needs none")
    pictures = coded(films.yard, "-t 1 -r 2 -s 3840x2160 -preset ultrafast")
    with Camera(pictures, 2) as camera, Running(camera.uri) as program:
        tasks = Path(f"/proc/{program.process.pid}/task")
        deadline = time.monotonic() + PATIENCE
        while len(subprocess.getoutput(f"grep -sE '^(source:src|av:)' {tasks}/*/comm").split()) < 4:
            assert time.monotonic() < deadline
            time.sleep(0.5)


@mishap
def only_udp(folder, films):
    with Camera(films.plain, RATE, only_udp=True) as camera, Running(camera.uri) as program:
        program.expect("begin")
    assert not only("offline", program.seen)


@mishap
def awkward_logins(folder, films):
    with Camera(films.plain, RATE, login=("me@home", '"a/%41 #b" ')) as camera:
        typed = camera.uri.replace("//", '//me@home:"a/%2541 #b" @')
        keys = f'input={camera.uri}\nuser=me@home\npassword="a/%41 #b" '
        (folder / "keys").write_text(f"[keyed]\n{keys}\n")
        with Running("--config", folder / "keys", typed) as program:
            while len({begin["input"] for begin in only("begin", program.seen)}) < 2:
                program.expect("begin")
    assert not camera.wrong_logins


@mishap
def a_wrong_password_is_not_tried_again_soon(folder, films):
    with Camera(films.plain, RATE, login=("me", "right")) as camera:
        with Running("--clips", folder, camera.uri.replace("//", "//me:wrong@")) as program:
            reason = program.expect("offline")["reason"]
            tries = len(camera.connections)
            time.sleep(10)
            program.stop(signal.SIGTERM)
        assert len(camera.connections) == tries and len(camera.wrong_logins) <= 2
    assert "password is wrong" in reason


@mishap
def sha_256_digests(folder, films):
    camera = Camera(films.plain, RATE, login=("me", "right"), digest="SHA-256")
    with camera, Running(camera.uri.replace("//", "//me:right@")) as program:
        assert re.search("SHA-256.*Allow MD5", program.expect("offline")["reason"])


@mishap
def a_certificate_of_its_own(folder, films):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=yard"
    key, certificate = folder / "key", folder / "certificate"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    right = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).digest()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    pieces = [ffmpeg("-i {} -an -c copy -f mpegts -", films.yard)]
    with Camera(films.plain, RATE, tls=tls, pieces=pieces) as camera:
        for uri, refusal in (camera.uri, "offline"), (f"https://{camera.place}/", "error"):
            with Running("--trust", "0" * 64, uri) as program:
                assert f"--trust {right.hex()}" in program.expect(refusal)["reason"]
            with Running("--trust", right.hex(":").upper(), uri) as program:
                program.expect("begin")


@mishap
def clips_come_from_the_other_stream(folder, films):
    """The large stream has a clock of its own."""
    scene = Scene()
    small = Camera(films.plain, RATE, scene)
    large = Camera(films.large, RATE, scene, clock=lambda t: t + 77)
    margins = ["--before", "1", "--after", "1", "--snapshots", folder]
    with small, large:
        ends, seen = watch(folder, small, "--record", large.uri, *margins)
    assert not only("warning", seen)
    assert picture(ends[1]["snapshot"]).shape == (HEIGHT, WIDTH, 3)
    shown = [where(frame, 2) is not None for frame in frames(ends[1]["clip"], *LARGE)]
    assert sum(shown) == PASS
    assert shown[::-1].index(True) / RATE == pytest.approx(1, abs=0.5)
    assert 0.5 <= shown.index(True) / RATE <= 2.5
    assert [stream["codec_type"] for stream in probe(ends[1]["clip"])] == ["video", "audio"]


@mishap
def the_other_stream_drops(folder, films):
    scene = Scene()
    small = Camera(films.plain, RATE, scene)
    large = Camera(films.large, RATE, scene, is_down=lambda t: 3 <= t < 3.5)
    with small, large:
        ends, seen = watch(folder, small, "--record", large.uri)
    assert count_sightings(ends[0]["clip"], 0) == PASS
    assert count_sightings(ends[1]["clip"], 2, LARGE) == PASS
    lost, replaced = (warning["reason"] for warning in only("warning", seen))
    assert "is lost" in lost and ends[0]["clip"] in replaced
    assert len(small.connections) == 1 and len(names(folder)) == 2


@mishap
def the_analysed_stream_drops(folder, films):
    scene = Scene()
    small = Camera(films.plain, RATE, scene, is_down=lambda t: 1 <= t < 3)
    large = Camera(films.large, RATE, scene)
    with small, large, Running("--clips", folder, "--record", large.uri, small.uri) as program:
        program.expect("offline")
        while moment(end := program.expect("end"), small) < 10:
            pass
    assert max(count_sightings(end["clip"], channel, LARGE) for channel in (0, 2)) == PASS
    assert len(large.connections) == 1


@pytest.fixture(scope="module")
def acted(request, yard, tmp_path_factory):
    chosen = [
        item.callspec.params["name"]
        for item in request.session.items
        if item.originalname == "test_mishap"
    ]
    films = Films(yard)
    # So that no camera waits for a compile.
    run(yard)
    with ThreadPoolExecutor(len(chosen)) as pool:
        acts = {}
        for name in chosen:
            acts[name] = pool.submit(MISHAPS[name], tmp_path_factory.mktemp(name), films)
            # Starting is most of a program's work.
            time.sleep(0.4)
        yield acts


@pytest.mark.parametrize("name", MISHAPS)
def test_mishap(name, acted):
    acted[name].result()
