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
from program import H264, PATIENCE, PROGRAM, ffmpeg, only, picture, records, where
from reports import await_true
from running import ROOT, need

EXAMPLES = ROOT / "docs" / "examples"
NAME = 'Tür "#1"/+ $(x)'
# Motion, the picture, and five categories.
ENTITIES = 7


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
    begin, end, later, last, _ = (
        record for record in records("--config", tmp_path / "keys") if record["type"] != "object"
    )
    with Broker(tmp_path) as broker, start_bridge(broker, tmp_path, NAME, "gate") as bridge:
        broker.expect("gst-clvision/status", b"online")
        found = [json.loads(config) for config in broker.read("homeassistant/+/+/+/config")]
        assert len({config["unique_id"] for config in found}) == 2 * ENTITIES
        ours = {config["name"]: config for config in found if config["device"]["name"] == NAME}
        camera, sensor = ours["Last event"], ours["Motion"]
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


def test_home_assistant_sees_a_person_come_into_an_open_event(yard, tmp_path):
    """The film runs backwards, so a car comes first, and a long gap keeps its event open."""
    need("clclassify")
    from detectors import build

    ffmpeg(f"-i {{}} -an -vf reverse {H264} {{}}", yard, tmp_path / "in.mp4")
    (tmp_path / "keys").write_text(f"[door]\ninput={tmp_path / 'in.mp4'}\nset=gap=6\n")
    found = records("--model", build(tmp_path / "m.onnx"), "--config", tmp_path / "keys")
    comes = next(n for n, record in enumerate(found) if record.get("category") == "person")
    assert only("begin", found[:comes]) == only("begin", found) and not only("end", found[:comes])

    with Broker(tmp_path) as broker, start_bridge(broker, tmp_path, "door") as bridge:
        broker.expect("gst-clvision/status", b"online")
        configs = map(json.loads, broker.read("homeassistant/binary_sensor/+/+/config"))
        topics = {config["name"]: config["state_topic"] for config in configs}
        assert topics.keys() == {"Motion", "Person", "Vehicle", "Animal", "Other", "Unknown"}
        send(bridge, *found[: comes + 1])
        for name, state in ("Person", b"ON"), ("Vehicle", b"OFF"), ("Motion", b"ON"):
            broker.expect(topics[name], state)

        # It stays on for a second person.
        send(bridge, found[comes] | {"id": 9}, *found[comes + 1 :])
        broker.expect(topics["Motion"], b"OFF")
        broker.expect(topics["Person"], b"ON")
        send(bridge, found[comes] | {"id": 9, "kind": "leave"})
        broker.expect(topics["Person"], b"OFF")
        bridge.communicate(timeout=PATIENCE)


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
            await_true(lambda: len(broker.read("homeassistant/+/+/+/config")) == 2 * ENTITIES)
            found = map(json.loads, broker.read("homeassistant/binary_sensor/+/+/config"))
            sensors = {
                config["device"]["name"]: config for config in found if config["name"] == "Motion"
            }
            for name, motion, state in ("door", b"ON", b"online"), ("gate", b"OFF", b"offline"):
                broker.expect(sensors[name]["state_topic"], motion)
                broker.expect(sensors[name]["availability"][1]["topic"], state)
            broker.expect("gst-clvision/+/picture", b"A picture")
            bridge.terminate()
            bridge.wait(PATIENCE)
            broker.expect("gst-clvision/status", b"offline")


RECIPES = (ROOT / "docs" / "recipes.md").read_text()
[UNIT] = re.findall(r"```ini\n(\[Unit\].*?)```", RECIPES, re.S)


def test_the_report_on_a_phone(yard, tmp_path):
    """The recipe's nginx, with only its paths and its address changed."""
    nginx, curl, openssl = find("nginx"), find("curl"), find("openssl")
    [site] = re.findall(r"```nginx\n(.*?)```", RECIPES, re.S)
    [certify] = re.findall(r"sudo openssl (req .*?\.crt)\n", RECIPES.replace("\\\n", ""))
    [end] = only("end", records("--report", "report", "--to", "7", yard, cwd=tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def here(text):
        return re.sub("/etc/nginx|/var/lib/gst-clvision", str(tmp_path), text)

    subprocess.run([openssl, *here(certify).split()], check=True, capture_output=True)
    password = subprocess.check_output([openssl, "passwd", "-6", "s3cret"], text=True)
    (tmp_path / "gst-clvision.passwords").write_text(f"me:{password}")
    folders = "".join(
        f"{kind}_temp_path {tmp_path};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ access_log off;"
        f" include /etc/nginx/mime.types; {folders} {here(site).replace('8443', address)} }}"
    )

    def get(path, *options):
        """The status, the type, and how long it may be cached."""
        command = [curl, "-sk", "--noproxy", "*", "-o", os.devnull, *options]
        said = "%{http_code} %{content_type} %header{cache-control}"
        command += ["-w", said, f"https://{address}/{path}"]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()

    login, clip = ["-u", "me:s3cret"], end["clip"].removeprefix("report/")
    with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as server:
        try:
            await_true(lambda: get("")[0] != "000", 10)
            assert {get(path)[0] for path in ("", clip, "events.csv")} == {"401"}
            assert get("", "-u", "me:guess")[0] == "401"
            assert get("", *login) == ["200", "text/html", "no-cache"]
            assert get(clip, *login, "-r", "100-200")[:2] == ["206", "video/mp4"]
            assert get("report.sqlite", *login)[0] == "403"
        finally:
            server.terminate()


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
