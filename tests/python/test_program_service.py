# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 as a service: it keeps its secrets, waits for its cameras, and reloads.

What passes in real time is acted out side by side, and each then stands as a test.
"""

import hashlib
import re
import signal
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from camera import Camera
from program import PATIENCE, RATE, Running, coded, ffmpeg, only, records, run
from reports import await_true, preloaded, table

full = pytest.mark.full
SECRET = "hunter2"
# A slip may turn any word into a host's name, and none is to be looked up.
NO_LOOKUPS = """
#include <netdb.h>
int getaddrinfo (const char *host, const char *service, const struct addrinfo *hints,
    struct addrinfo **found) {
  return host && strcmp (host, "127.0.0.1") ? EAI_NONAME :
      REAL (getaddrinfo) (host, service, hints, found); }
"""
ACTS = {}


def act(slow):
    def add(function):
        ACTS[function.__name__] = function, slow
        return function

    return add


class Films:
    """Five seconds, in which a thing passes from the first to the fourth."""

    def __init__(self, yard):
        self.pictures = coded(yard, "-t 6")[RATE:]
        stream = ffmpeg("-ss 1 -i {} -t 5 -an -c copy -f mpegts -muxrate 600k -", yard)
        self.pieces = [stream[at : at + 5000] for at in range(0, len(stream), 5000)]

    def camera(self, **more):
        return Camera(self.pictures, RATE, sound="none", pieces=self.pieces, **more)


@pytest.fixture(scope="module")
def films(yard):
    return Films(yard)


def secure_camera(folder, films, **more):
    """The camera, and the option that trusts it."""
    key, certificate = folder / "key", folder / "certificate"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=door"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text()))
    return films.camera(tls=tls, **more), f"--trust={digest.hexdigest()}"


def assert_asked_only_for_tcp(camera):
    offers = ",".join(camera.transports).split(",")
    assert all("/TCP;" in offer and "interleaved=" in offer for offer in offers), offers


def expect_either(program, *kinds):
    """Returns the next record of one of these types, or None if the program ends first."""
    deadline = time.monotonic() + PATIENCE
    while record := program.lines.get(timeout=max(deadline - time.monotonic(), 0)):
        program.seen.append(record)
        if record["type"] in kinds:
            break
    return record


@act(slow=False)
def rtsps_keeps_its_video_inside_tls(folder, films):
    camera, trust = secure_camera(folder, films)
    with camera, Running(trust, camera.uri) as program:
        program.expect("begin")
    assert_asked_only_for_tcp(camera)


@act(slow=True)
def rtsps_does_not_fall_back_to_udp(folder, films):
    camera, trust = secure_camera(folder, films, only_udp=True)
    with camera, Running(trust, camera.uri) as program:
        assert expect_either(program, "begin", "offline")["type"] == "offline"
        await_true(lambda: len(camera.disconnections) >= 2)
    assert_asked_only_for_tcp(camera)


@act(slow=True)
def uris_that_differ_only_in_a_secret(folder, films):
    with films.camera() as camera:
        uris = [camera.uri.replace("//", f"//me:{SECRET}{n}@") for n in "ab"]
        uris += [f"http://{camera.place}/live?password={SECRET}{n}" for n in "ab"]
        with Running("--report", folder, *uris) as program:
            begins = [program.expect("begin", event=1) for _ in uris]
            program.stop(signal.SIGTERM)
    names = {begin["input"] for begin in begins}
    assert len(names) == len(uris) and SECRET not in str(names)
    assert {row["input"] for row in table(folder, "events")} == names


def write_keys(folder, **groups):
    text = "".join(f"[{name}]\ninput = {lines}\nset = gap=1\n" for name, lines in groups.items())
    (folder / "keys").write_text(text)
    return folder / "keys"


@act(slow=False)
def an_http_camera_hangs_up_while_it_boots(folder, films):
    with films.camera(is_down=lambda t: not camera.disconnections) as camera:
        camera.scene.now()
        with Running("--config", write_keys(folder, door=f"http://{camera.place}/")) as program:
            assert "time" in program.expect("begin")
    assert len(camera.connections) >= 2 and not only("error", program.seen)


@act(slow=True)
def an_http_camera_is_not_there_at_first(folder, films):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        with Running("--config", write_keys(folder, door=f"http://127.0.0.1:{port}/")) as program:
            program.expect("offline")
            reserved.close()
            with films.camera(port=port):
                program.expect("online")
                assert "time" in program.expect("begin")
    assert not only("error", program.seen)


def of(name, kind, program):
    return [record for record in only(kind, program.seen) if record["input"] == name]


def expect_until(program, holds):
    """Reads on, in whatever order the cameras' records come."""
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert expect_either(program, "begin", "end", "warning"), "It has ended"
        assert time.monotonic() < deadline


def assert_undisturbed(name, camera, program):
    first = of(name, "end", program)[0]
    assert first["end"] - first["start"] == pytest.approx(3, abs=0.7)
    assert len(camera.connections) == 1 and not of(name, "offline", program)


def assert_reloads(folder, films, *options):
    """During an event, one group changes, one stays, one goes and one comes."""
    with ExitStack() as stack:
        changed, same, gone, new = (stack.enter_context(films.camera()) for _ in range(4))
        keys = write_keys(
            folder, changed=f"{changed.uri}\nwatch = old: 0,0,1,1", same=same.uri, gone=gone.uri
        )
        program = stack.enter_context(Running("--config", keys, *options))
        expect_until(program, lambda: len({r["input"] for r in only("begin", program.seen)}) == 3)
        write_keys(
            folder, new=new.uri, same=same.uri, changed=f"{changed.uri}\nwatch = new: 0,0,1,1"
        )
        program.process.send_signal(signal.SIGHUP)
        expect_until(
            program,
            lambda: (
                len(of("changed", "begin", program)) > 1
                and of("same", "end", program)
                and of("new", "begin", program)
            ),
        )
        await_true(lambda: gone.disconnections)
        program.stop(signal.SIGTERM)

    assert_undisturbed("same", same, program)
    ends = of("changed", "end", program)
    assert [end["event"] for end in ends] == list(range(1, len(ends) + 1))
    assert (ends[0]["zones"], ends[-1]["zones"]) == (["old"], ["new"])
    assert len(changed.connections) == 2
    assert len(of("gone", "end", program)) == len(of("gone", "begin", program))
    assert len(gone.connections) == 1 and not only("error", program.seen)
    return only("end", program.seen)


@act(slow=False)
def sighup_reloads(folder, films):
    assert_reloads(folder, films)


@act(slow=True)
def sighup_reloads_with_a_report(folder, films):
    ends = assert_reloads(folder, films, "--report", folder / "report")
    rows = table(folder / "report", "events")
    assert sorted((row["input"], int(row["event"])) for row in rows) == sorted(
        (end["input"], end["event"]) for end in ends
    )
    assert all((folder / "report" / row["snapshot"]).is_file() for row in rows)


@act(slow=True)
def sighup_with_a_wrong_file_changes_nothing(folder, films):
    with films.camera() as door, films.camera() as yard:
        keys = write_keys(folder, door=door.uri)
        with Running("--config", keys) as program:
            program.expect("begin")
            changes = f"{door.uri}\nwatch = new: 0,0,1,1"
            for slip in f"password: {SECRET}", "sensitivity = 7", None:
                write_keys(folder, door=changes, yard=f"{yard.uri}\n{slip}")
                if not slip:
                    keys.unlink()
                program.process.send_signal(signal.SIGHUP)
                assert str(keys) in program.expect("warning")["reason"]
            expect_until(program, lambda: of("door", "end", program))
            assert not yard.connections

            # Once it is mended, it is taken.
            write_keys(folder, door=door.uri, yard=yard.uri)
            program.process.send_signal(signal.SIGHUP)
            program.expect("begin", input="yard")
            errors = program.stop(signal.SIGTERM)
    assert_undisturbed("door", door, program)
    assert not any(end["zones"] for end in only("end", program.seen))
    assert SECRET not in errors + str(program.seen)


@pytest.fixture(scope="module")
def acted(request, films, yard, tmp_path_factory):
    items = [item for item in request.session.items if item.originalname == "test_act"]
    chosen = [item.callspec.params["name"] for item in items]
    # So that no camera waits for a compile.
    records("--to", "3", yard)
    with ThreadPoolExecutor(len(chosen)) as pool:
        acts = {}
        for name in reversed(chosen):
            acts[name] = pool.submit(ACTS[name][0], tmp_path_factory.mktemp(name), films)
            # Starting is most of a program's work.
            time.sleep(0.4)
        yield acts


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[full] * slow) for name, (_, slow) in ACTS.items()]
)
def test_act(name, acted):
    acted[name].result()


@pytest.fixture(scope="module")
def no_lookups(tmp_path_factory):
    return preloaded(tmp_path_factory.mktemp("lookups"), NO_LOOKUPS)


def assert_keeps_the_secret(folder, env, *arguments):
    """It may refuse these arguments, fail, or watch the camera."""
    with Running("--report", "report", *arguments, cwd=folder, env=env) as program:
        if expect_either(program, "begin", "offline"):
            program.process.terminate()
        program.process.wait(PATIENCE)
        program.reader.join()
        program.seen += filter(None, program.lines.queue)
        errors = program.process.stderr.read()
    assert program.process.returncode in (0, 1, 2)
    assert SECRET not in errors + str(program.seen)
    for path in (folder / "report").rglob("*"):
        assert SECRET not in path.name
        assert path.is_dir() or SECRET.encode() not in path.read_bytes(), path


def slips(*texts, quick):
    return [pytest.param(text, marks=[full] * (n >= quick)) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    "text",
    slips(
        "[a]\ninput = {uri}\nuser = me\npassword: {secret}",
        "[a]\ninput = {uri}\npassword: {secret}=1",
        "[a]\ninput = {uri}\npassword {secret}",
        "[a]\ninput = {uri}\npassword =\n{secret}",
        "[a]\ninput = {uri} password = {secret}",
        "[a]\ninput = {uri}password={secret}",
        "[a]\ninput = {uri}\nsensitivity = 0.5 password = {secret}",
        "[a] password = {secret}\ninput = {uri}",
        "password = {secret}\n[a]\ninput = {uri}",
        "[a]\nrtsp://me:{secret}@{place}/live?channel=1",
        "[a]\ninput = me:{secret}@{place}/live",
        "[a]\ninput = {uri}\nrecord = rtsp:/me:{secret}@{place}/live",
        quick=2,
    ),
)
def test_a_slip_in_a_key_file(text, films, no_lookups, tmp_path):
    with films.camera() as camera:
        keys = text.format(uri=camera.uri, place=camera.place, secret=SECRET)
        (tmp_path / "keys").write_text(keys)
        assert_keeps_the_secret(tmp_path, no_lookups, "--config", "keys")


@pytest.mark.parametrize(
    "words",
    slips(
        "me:{secret}@{place}/live",
        "--password={secret}|{uri}",
        "rtsp:/me:{secret}@{place}/live",
        "rtsp//me:{secret}@{place}/live",
        "rtsp:me:{secret}@{place}/live",
        " rtsp://me:{secret}@{place}/live",
        "rtsp://me:{secret}{place}/live",
        "rtps://me:{secret}@{place}/live",
        "--record=me:{secret}@{place}/live|{uri}",
        "http://{place}/live?user=me&pw={secret}",
        "http://{place}/live?auth={secret}&channel=1",
        "{uri}?PW={secret}",
        quick=2,
    ),
)
def test_a_slip_on_the_command_line(words, films, no_lookups, tmp_path):
    with films.camera() as camera:
        arguments = words.format(uri=camera.uri, place=camera.place, secret=SECRET).split("|")
        assert_keeps_the_secret(tmp_path, no_lookups, *arguments)


@pytest.mark.parametrize("line", ["opensesame: swordfish", "[opensesame swordfish"])
def test_a_line_that_is_not_understood_is_told_by_its_number(line, tmp_path):
    (tmp_path / "keys").write_text(f"# Cameras\n\n[a]\ninput = a.mp4\n\n# Its login\n{line}\n")
    errors = run("--config", "keys", cwd=tmp_path, status=2).stderr
    assert re.search(r"keys\W.*\b7\b", errors)
    assert "opensesame" not in errors and "swordfish" not in errors
