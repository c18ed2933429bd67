# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on cameras that are served on loopback, and that fail as real ones do."""

import http.server
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from program import (
    H264,
    HEIGHT,
    RATE,
    WIDTH,
    Running,
    assert_events,
    ffmpeg,
    frames,
    names,
    only,
    picture,
    probe,
    run,
)
from running import gi

try:
    gi.require_version("GstRtspServer", "1.0")
except ValueError:
    pytest.skip("GStreamer's RTSP server is missing", allow_module_level=True)

PASSWORD = "hunter2 @#/?%"


@pytest.fixture(scope="module", autouse=True)
def compiled(yard):
    run(yard)


@contextmanager
def reserved_port():
    """It refuses connections until a camera listens on it too."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def camera(port, path):
    command = [sys.executable, Path(__file__).with_name("rtsp_camera.py"), str(port), path]
    with subprocess.Popen([*command, "me", PASSWORD], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"Ready\n"
            yield process
        finally:
            process.kill()


def address(port, password=PASSWORD):
    return f"rtsp://me:{password}@127.0.0.1:{port}/stream"


def test_a_camera_that_fails_in_every_way(yard, tmp_path):
    small, out = tmp_path / "small.mp4", tmp_path / "out"
    ffmpeg(f"-i {{}} -s 256x144 {H264} -c:a copy {{}}", yard, small)
    with (
        reserved_port() as port,
        reserved_port() as steady_port,
        camera(steady_port, yard),
        Running("--clips", out, "--snapshots", out, address(port), address(steady_port)) as program,
    ):
        name, steady = address(port, "***"), address(steady_port, "***")
        assert "connect" in program.expect("offline", input=name)["reason"]

        with camera(port, yard):
            program.expect("online", input=name)
            begin = program.expect("begin", input=name, event=1)
            assert 0 < time.time() - datetime.fromisoformat(begin["time"]).timestamp() < 10
        dropped = program.expect("end", input=name, event=1)
        program.expect("offline", input=name)

        with camera(port, small) as process:
            program.expect("online", input=name)
            program.expect("begin", input=name, event=2)
            process.send_signal(signal.SIGSTOP)
            stalled = program.expect("end", input=name, event=2)
            assert "No video" in program.expect("offline", input=name)["reason"]
            while len([r for r in only("end", program.seen) if r["input"] == steady]) < 2:
                program.expect("end", input=steady)
            log = program.stop(signal.SIGINT)

    assert stalled["start"] > dropped["end"]
    assert len(frames(dropped["clip"], WIDTH, HEIGHT)) > 2 * RATE
    assert len(frames(stalled["clip"], 256, 144)) > 2 * RATE
    assert picture(stalled["snapshot"]).shape == (144, 256, 3)

    ends = [end for end in only("end", program.seen) if end["input"] == steady][:2]
    lag = ends[0]["start"] - 2
    assert_events(ends, np.array([(2, 5), (8, 11)]) + lag)
    assert [stream["codec_name"] for stream in probe(ends[0]["clip"])] == ["h264", "aac"]
    assert not any(name.startswith(".") for name in names(out))
    assert "hunter2" not in f"{program.seen} {log} {names(out)}"


def test_a_wrong_password_is_reported_and_hidden(yard):
    with reserved_port() as port, camera(port, yard):
        uris = [address(port, "hunter2"), f"rtsp://127.0.0.1:{port}/stream?user=me&pwd=hunter2"]
        with Running(*uris) as program:
            reasons = [program.expect("offline")["reason"] for _ in uris]
            log = program.stop(signal.SIGTERM)
    assert all("Unauthorized" in reason for reason in reasons)
    assert "hunter2" not in f"{program.seen} {log}"


@pytest.mark.full
def test_the_pause_grows():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        with Running(address(server.getsockname()[1])) as program:
            times = []
            while len(times) < 4:
                server.accept()[0].close()
                # One attempt may connect twice.
                if not times or time.monotonic() - times[-1] > 0.9:
                    times.append(time.monotonic())
            log = program.stop(signal.SIGINT)
    assert np.all(np.diff(times) > [0.9, 1.9, 3.9])
    assert [record["type"] for record in program.seen] == ["offline"]
    assert len(log.splitlines()) == 2


@pytest.mark.full
def test_a_camera_that_sends_jpegs_over_http(yard, tmp_path):
    stream = ffmpeg("-t 6 -i {} -q:v 4 -pix_fmt yuvj420p -f mpjpeg -", yard)

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=ffmpeg")
            self.end_headers()
            with suppress(OSError):
                for part in stream.split(b"--ffmpeg")[1:-1]:
                    self.wfile.write(b"--ffmpeg" + part)
                    time.sleep(1 / RATE)

    with http.server.HTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with Running("--clips", tmp_path, f"http://127.0.0.1:{server.server_port}/") as program:
            end = program.expect("end")
            program.expect("offline")
            program.stop(signal.SIGINT)
    assert end["end"] - end["start"] > 2 and "time" in end
    assert len(frames(end["clip"], WIDTH, HEIGHT)) > 5 * RATE
