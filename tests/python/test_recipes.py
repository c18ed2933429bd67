# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes for a phone, Home Assistant and systemd, against servers on loopback."""

import getpass
import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, nullcontext
from urllib.parse import parse_qs, urlsplit

import pytest
from program import PATIENCE, PROGRAM, only, picture, records, where
from reports import await_true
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


class Broker:
    """It runs inside `with`, each time on the same port."""

    def __init__(self, folder, persistent=False):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.options = ["-h", "127.0.0.1", "-p", str(port)]
        self.settings = folder / "broker"
        self.settings.write_text(
            f"listener {port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
            + f"persistence true\npersistence_location {folder}/\n" * persistent
        )

    def __enter__(self):
        command = [find("mosquitto"), "-c", self.settings]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        while "running" not in (line := self.process.stderr.readline()):
            assert line, "The broker has ended"
        self.reader = threading.Thread(target=self.process.stderr.read)
        self.reader.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.reader.join()
        self.process.__exit__(None, None, None)

    def read(self, topic):
        """The retained messages, which Home Assistant reads when it starts."""
        command = [find("mosquitto_sub"), *self.options, "-t", topic, "-F", "%x", "-W", "1"]
        lines = subprocess.run([*command, "--retained-only"], capture_output=True, text=True).stdout
        return [bytes.fromhex(line) for line in lines.split()]

    def expect(self, topic, payload):
        command = [find("mosquitto_sub"), *self.options, "-t", topic, "-N", "-C", "1", "-W", "1"]
        deadline = time.monotonic() + PATIENCE
        while subprocess.run(command, capture_output=True).stdout != payload:
            assert time.monotonic() < deadline, topic
            time.sleep(0.1)


def start_bridge(broker, folder, *names):
    find("jq"), find("mosquitto_pub")
    command = [EXAMPLES / "home-assistant.sh", *names]
    env = os.environ | {"MQTT": " ".join(broker.options), "TMPDIR": str(folder)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, text=True, env=env)


def send(bridge, *sent):
    print(*map(json.dumps, sent), sep="\n", file=bridge.stdin, flush=True)


def test_home_assistant_finds_each_camera(yard, tmp_path):
    (tmp_path / "keys").write_text(f"[{NAME}]\ninput={yard}\nsnapshots={tmp_path}\n")
    begin, end, later, last, _ = records("--config", tmp_path / "keys")
    with Broker(tmp_path) as broker, start_bridge(broker, tmp_path, NAME, "gate") as bridge:
        broker.expect("gst-clvision/status", b"online")
        found = [json.loads(config) for config in broker.read("homeassistant/+/+/+/config")]
        assert len({config["unique_id"] for config in found}) == 4
        ours = [config for config in found if config["device"]["name"] == NAME]
        camera, sensor = sorted(ours, key=lambda config: "state_topic" in config)
        status, availability = (each["topic"] for each in sensor["availability"])
        assert sensor["device_class"] == "motion"
        broker.expect(availability, b"online")

        send(bridge, begin, later, end, {"type": "offline", "input": NAME})
        broker.expect(availability, b"offline")
        broker.expect(sensor["state_topic"], b"ON")
        send(bridge, last, {"type": "online", "input": NAME})
        broker.expect(availability, b"online")
        broker.expect(sensor["state_topic"], b"OFF")
        with open(last["snapshot"], "rb") as file:
            broker.expect(camera["topic"], file.read())
        bridge.communicate(timeout=PATIENCE)
        broker.expect(status, b"offline")
    assert not list(tmp_path.glob("tmp.*"))


@pytest.mark.parametrize(
    ("persistent", "late"),
    [
        pytest.param(False, False, id="forgetful"),
        pytest.param(True, False, id="persistent", marks=pytest.mark.full),
        pytest.param(False, True, id="late", marks=pytest.mark.full),
    ],
)
def test_home_assistant_after_its_broker_restarts(persistent, late, tmp_path):
    """An event begins and another camera is lost while the broker is down."""
    (snapshot := tmp_path / "door.jpg").write_bytes(b"A picture")
    broker = Broker(tmp_path, persistent)
    with ExitStack() as stack:
        with nullcontext() if late else broker:
            bridge = stack.enter_context(start_bridge(broker, tmp_path, "door", "gate"))
            if not late:
                broker.expect("gst-clvision/status", b"online")
        assert (tmp_path / "mosquitto.db").exists() == persistent
        begin = {"type": "begin", "input": "door", "event": 1, "snapshot": str(snapshot)}
        send(bridge, begin, {"type": "offline", "input": "gate"})
        time.sleep(1.5)

        with broker:
            broker.expect("gst-clvision/status", b"online")
            await_true(lambda: len(broker.read("homeassistant/+/+/+/config")) == 4)
            found = map(json.loads, broker.read("homeassistant/binary_sensor/+/+/config"))
            sensors = {config["device"]["name"]: config for config in found}
            for name, motion, state in ("door", b"ON", b"online"), ("gate", b"OFF", b"offline"):
                broker.expect(sensors[name]["state_topic"], motion)
                broker.expect(sensors[name]["availability"][1]["topic"], state)
            broker.expect("gst-clvision/+/picture", b"A picture")
            bridge.terminate()
            bridge.wait(PATIENCE)
            broker.expect("gst-clvision/status", b"offline")


RECIPES = (ROOT / "docs" / "recipes.md").read_text()
[UNIT] = re.findall(r"```ini\n(\[Unit\].*?)```", RECIPES, re.S)


def test_the_services_unit(tmp_path):
    find("kill")
    path = tmp_path / "gst-clvision.service"
    path.write_text(UNIT.replace("/usr/bin/gst-clvision-1.0", str(PROGRAM)))
    done = subprocess.run([find("systemd-analyze"), "verify", path], capture_output=True, text=True)
    assert done.returncode == 0 and path.name not in done.stderr, done.stderr


def test_the_service_can_reload_and_run_its_kernels():
    unit = dict(re.findall(r"^(\w+)=(.*)", UNIT, re.M))
    user = unit["User"]
    assert re.search(rf"useradd --system --user-group .* {user}\n", RECIPES)
    assert unit["ExecReload"].endswith("kill -HUP $MAINPID")
    # A credential is a copy, which a reload would leave as it was.
    [key_file] = re.findall(r"--config (/\S+)", unit["ExecStart"])
    assert re.search(rf"install -o root -g {user} -m 640 \S+ {key_file}\n", RECIPES)
    assert unit["WorkingDirectory"] == f"/var/lib/{unit['StateDirectory']}"
    assert f"XDG_CACHE_HOME=/var/cache/{unit['CacheDirectory']}" in unit["Environment"].split()
    assert not unit.keys() & {
        "DynamicUser",
        "LoadCredential",
        "MemoryDenyWriteExecute",
        "NoExecPaths",
        "NoNewPrivileges",
        "PrivateDevices",
    }
