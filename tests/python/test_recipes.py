# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes for a phone, Home Assistant and systemd, against servers on loopback."""

import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from program import PATIENCE, PROGRAM, only, picture, records, where
from running import ROOT

EXAMPLES = ROOT / "docs" / "examples"
NAME = 'Tür "#1"/+ $(x)'


def find(name):
    return shutil.which(name, path=f"{os.defpath}:/usr/sbin") or pytest.skip(f"{name} is missing")


def test_a_picture_reaches_the_phone(yard, tmp_path):
    find("curl"), find("jq")
    received = []

    class Server(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
            received.append((urlsplit(self.path), body))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    (tmp_path / "keys").write_text(f"[{NAME}]\ninput={yard}\nsnapshots={tmp_path}\n")
    with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = f"'{EXAMPLES}/notify.sh' http://127.0.0.1:{server.server_port}/yard"
        env = os.environ | {"no_proxy": "127.0.0.1"}
        found = records("--run", command, "--config", tmp_path / "keys", env=env)
        server.shutdown()

    assert not only("warning", found)
    for (address, body), channel in zip(received, (0, 2), strict=True):
        assert address.path == "/yard" and parse_qs(address.query)["title"] == [f"Motion at {NAME}"]
        (tmp_path / "sent.jpg").write_bytes(body)
        assert where(picture(tmp_path / "sent.jpg"), channel)


@pytest.fixture
def broker(tmp_path):
    """The options that lead its clients to it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "broker").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    command = [find("mosquitto"), "-c", tmp_path / "broker"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while "running" not in (line := process.stderr.readline()):
            assert line, "The broker has ended"
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield ["-h", "127.0.0.1", "-p", str(port)]
        process.kill()


def test_home_assistant_finds_each_camera(broker, yard, tmp_path):
    """It reads the retained messages, as Home Assistant does when it starts."""

    def read(topic):
        command = [find("mosquitto_sub"), *broker, "-t", topic, "-F", "%x", "-W", "1"]
        lines = subprocess.run([*command, "--retained-only"], capture_output=True, text=True).stdout
        return [bytes.fromhex(line) for line in lines.split()]

    def expect(topic, payload):
        command = [find("mosquitto_sub"), *broker, "-t", topic, "-N", "-C", "1", "-W", "1"]
        deadline = time.monotonic() + PATIENCE
        while subprocess.run(command, capture_output=True).stdout != payload:
            assert time.monotonic() < deadline, topic
            time.sleep(0.1)

    (tmp_path / "keys").write_text(f"[{NAME}]\ninput={yard}\nsnapshots={tmp_path}\n")
    begin, end, later, last, _ = records("--config", tmp_path / "keys")
    command = [EXAMPLES / "home-assistant.sh", NAME, "gate"]
    env = os.environ | {"MQTT": " ".join(broker)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, env=env) as bridge:

        def send(*sent):
            print(*map(json.dumps, sent), sep="\n", file=bridge.stdin, flush=True)

        expect("gst-clvision/status", b"online")
        found = [json.loads(config) for config in read("homeassistant/+/+/+/config")]
        assert len({config["unique_id"] for config in found}) == 4
        ours = [config for config in found if config["device"]["name"] == NAME]
        camera, sensor = sorted(ours, key=lambda config: "state_topic" in config)
        status, availability = (each["topic"] for each in sensor["availability"])
        assert sensor["device_class"] == "motion"
        expect(availability, b"online")

        send(begin, later, end, {"type": "offline", "input": NAME})
        expect(availability, b"offline")
        expect(sensor["state_topic"], b"ON")
        send(last, {"type": "online", "input": NAME})
        expect(availability, b"online")
        expect(sensor["state_topic"], b"OFF")
        with open(last["snapshot"], "rb") as file:
            expect(camera["topic"], file.read())
    expect(status, b"offline")


def test_the_services_unit(tmp_path):
    [unit] = re.findall(r"```ini\n(\[Unit\].*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)
    path = tmp_path / "gst-clvision.service"
    path.write_text(unit.replace("/usr/bin/gst-clvision-1.0", str(PROGRAM)))
    done = subprocess.run([find("systemd-analyze"), "verify", path], capture_output=True, text=True)
    assert done.returncode == 0 and path.name not in done.stderr, done.stderr
