# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera on loopback that misbehaves to order. It speaks RTSP, and sends MPEG-TS over HTTP."""

import base64
import hashlib
import itertools
import re
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

START_CODE = b"\0\0\1"
# Bytes of a picture in one RTP packet.
FRAGMENT = 1200
SOUND_RATE = 8000
# Seconds from 1900 to 1970.
NTP_EPOCH = 2208988800
NONCE = "4f2c"

Picture = list[bytes]


def split_pictures(stream: bytes) -> list[Picture]:
    """The NAL units of each picture of H.264 that has access unit delimiters."""
    pictures: list[Picture] = []
    for unit in stream.split(START_CODE)[1:]:
        if unit[0] & 31 == 9:
            pictures.append([])
        else:
            pictures[-1].append(unit.rstrip(b"\0"))
    return pictures


def fragments(picture: Picture) -> Iterator[bytes]:
    for unit in picture:
        if len(unit) <= FRAGMENT:
            yield unit
            continue
        parts = [unit[at : at + FRAGMENT] for at in range(1, len(unit), FRAGMENT)]
        for number, part in enumerate(parts):
            flags = 128 * (number == 0) + 64 * (number == len(parts) - 1)
            yield bytes([unit[0] & 96 | 28, unit[0] & 31 | flags]) + part


def garble(picture: Picture) -> Picture:
    """Its slices name a parameter set that does not exist."""
    return [u[:1] + b"\xb3\xff" + b"\x33" * 30 if u[0] & 31 in (1, 5) else u for u in picture]


def strip_rate(pictures: Sequence[Picture]) -> bytes:
    """A byte stream that states no frame rate. The profile must be baseline or main."""

    def without_vui(unit: bytes) -> bytes:
        bits, at = "".join(f"{byte:08b}" for byte in unit), 32

        def skip(fields: str) -> None:
            """Each is a flag (f), or a number (n) in the Exp-Golomb code."""
            nonlocal at
            for kind in fields:
                at += 1 + 2 * (bits.index("1", at) - at) * (kind == "n")

        # Up to the flag for cropping, in a stream with no B-frames.
        skip("nnnnfnnfff")
        skip("nnnn" * int(bits[at - 1]))
        kept = bits[:at] + "01"
        return bytes(int(kept[n : n + 8].ljust(8, "0"), 2) for n in range(0, len(kept), 8))

    units = (without_vui(u) if u[0] & 31 == 7 else u for picture in pictures for u in picture)
    return b"".join(b"\0" + START_CODE + unit for unit in units)


@dataclass
class Scene:
    """The time that a camera's streams share. It starts with the first that plays."""

    start: float = 0

    def now(self) -> float:
        self.start = self.start or time.time()
        return time.time() - self.start


@dataclass
class Camera:
    """It loops its pictures in real time, and a connection joins at the last key frame."""

    pictures: Sequence[Picture]
    rate: int
    scene: Scene = field(default_factory=Scene)
    # Given the scene's time: the timestamp, the picture to send, and whether to hang up.
    clock: Callable[[float], float] = lambda t: t
    edit: Callable[[float, Picture], Picture] = lambda t, picture: picture
    is_down: Callable[[float], bool] = lambda t: False
    # "alaw", "refused", "undescribed" or "none". It is loud at the times that `beeps` says.
    sound: str = "alaw"
    beeps: Callable[[float], bool] = lambda t: False
    sound_start: float = 0
    # The user and the password, and the digest that it asks for.
    login: tuple[str, str] | None = None
    digest: str = "MD5"
    tls: ssl.SSLContext | None = None
    only_udp: bool = False
    # 0 takes a free one.
    port: int = 0
    # What a GET is answered with, a piece for each frame. The connection then stays silent.
    pieces: Sequence[bytes] = ()
    connections: list[float] = field(default_factory=list)
    disconnections: list[float] = field(default_factory=list)
    wrong_logins: list[float] = field(default_factory=list)
    # The Transport header of each SETUP.
    transports: list[str] = field(default_factory=list)

    def __enter__(self) -> "Camera":
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.place = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.uri = f"{'rtsps' if self.tls else 'rtsp'}://{self.place}/live"
        self.closed = threading.Event()
        self.in_background(self.listen)
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    @staticmethod
    def in_background(work: Callable[[], None]) -> None:
        def until_closed() -> None:
            with suppress(OSError, ValueError):
                work()

        threading.Thread(target=until_closed, daemon=True).start()

    def listen(self) -> None:
        while True:
            connection = self.listener.accept()[0]
            self.connections.append(time.time())
            self.in_background(Session(self, connection).serve)


class Session:
    def __init__(self, camera: Camera, connection: socket.socket) -> None:
        self.camera, self.connection = camera, connection
        self.lock = threading.Lock()
        # For each track, its first channel or UDP port, and the packets sent.
        self.targets: dict[int, int] = {}
        self.sent = [0, 0]

    def write(self, data: bytes) -> None:
        with self.lock:
            self.connection.sendall(data)

    def serve(self) -> None:
        try:
            self.answer()
        finally:
            self.camera.disconnections.append(time.time())

    def answer(self) -> None:
        camera = self.camera
        if camera.tls:
            self.connection = camera.tls.wrap_socket(self.connection, server_side=True)
        self.udp = socket.socket(type=socket.SOCK_DGRAM)
        with self.connection, self.udp, self.connection.makefile("rb") as incoming:
            self.udp.bind(("127.0.0.1", 0))
            if camera.scene.start and camera.is_down(camera.scene.now()):
                return
            while request := incoming.read(1):
                if request == b"$":
                    incoming.read(struct.unpack(">xH", incoming.read(3))[0])
                    continue
                while (line := incoming.readline()).strip():
                    request += line
                self.handle(request.decode())

    def is_logged_in(self, method: str, request: str) -> bool:
        if not self.camera.login:
            return True
        given = dict(re.findall(r'(\w+)="([^"]*)"', request))
        user, password = self.camera.login

        def digest(*parts: str) -> str:
            name = self.camera.digest.replace("-", "")
            return hashlib.new(name, ":".join(parts).encode()).hexdigest()

        right = digest(digest(user, "yard", password), NONCE, digest(method, given.get("uri", "")))
        if given.get("response", right) != right:
            self.camera.wrong_logins.append(time.time())
        return given.get("response") == right

    def describe(self) -> str:
        sets = b",".join(map(base64.b64encode, self.camera.pictures[0][:2])).decode()
        lines = ["v=0", "o=- 0 0 IN IP4 127.0.0.1", "s=-", "c=IN IP4 0.0.0.0", "t=0 0"]
        lines += ["m=video 0 RTP/AVP 96", "a=rtpmap:96 H264/90000", "a=control:0"]
        lines += [f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={sets}"]
        if self.camera.sound == "undescribed":
            lines += ["m=audio 0 RTP/AVP 97", "a=rtpmap:97 MPEG4-GENERIC/8000", "a=control:1"]
            lines += ["a=fmtp:97 streamtype=5;mode=AAC-hbr;sizelength=13"]
        elif self.camera.sound != "none":
            lines += ["m=audio 0 RTP/AVP 8", "a=control:1"]
        return "".join(f"{line}\r\n" for line in lines)

    def set_up(self, track: int, request: str) -> tuple[str, str]:
        self.camera.transports += re.findall(r"Transport: (\S+)", request)
        kind = "client_port" if self.camera.only_udp else "interleaved"
        asked = re.search(rf"Transport: ([^,]*{kind}=(\d+)-\d+)", request)
        if track == 1 and self.camera.sound == "refused":
            return "503 Service Unavailable", ""
        if not asked:
            return "461 Unsupported Transport", ""
        self.targets[track] = int(asked[2])
        return "200 OK", f"Transport: {asked[1]}\r\n"

    def handle(self, request: str) -> None:
        method, target = request.split()[:2]
        if method == "GET":
            return self.send_pieces()
        status, headers, body = "200 OK", "", ""
        if method == "OPTIONS":
            headers = "Public: DESCRIBE, SETUP, PLAY, TEARDOWN\r\n"
        elif not self.is_logged_in(method, request):
            status = "401 Unauthorized"
            headers = (
                f'WWW-Authenticate: Digest realm="yard", nonce="{NONCE}",'
                f" algorithm={self.camera.digest}\r\n"
            )
        elif method == "DESCRIBE":
            body = self.describe()
            headers = f"Content-Type: application/sdp\r\nContent-Base: {self.camera.uri}/\r\n"
        elif method == "SETUP":
            status, headers = self.set_up(int(target[-1]), request)
        number = re.findall(r"CSeq: (\d+)", request)[0]
        headers += f"CSeq: {number}\r\nSession: 7\r\nContent-Length: {len(body)}\r\n"
        self.write(f"RTSP/1.0 {status}\r\n{headers}\r\n{body}".encode())
        if method == "PLAY" and status == "200 OK":
            self.camera.in_background(self.play)

    def send_pieces(self) -> None:
        self.write(b"HTTP/1.0 200 OK\r\nContent-Type: video/mp2t\r\n\r\n")
        for piece in self.camera.pieces:
            self.write(piece)
            time.sleep(1 / self.camera.rate)

    def send(self, target: int, packet: bytes) -> None:
        if self.camera.only_udp:
            self.udp.sendto(packet, ("127.0.0.1", target))
        else:
            self.write(struct.pack(">cBH", b"$", target, len(packet)) + packet)

    def send_track(self, track: int, number: int, stamp: float, payloads: list[bytes]) -> None:
        if track not in self.targets or not payloads:
            return
        camera, ticks = self.camera, (round(stamp) - 400_000) % 2**32
        kind = 96 if track == 0 else 97 if camera.sound == "undescribed" else 8
        for left, payload in zip(range(len(payloads), 0, -1), payloads, strict=True):
            self.sent[track] += 1
            head = (0x80, kind + 128 * (left == 1 and kind != 8), self.sent[track] % 2**16)
            self.send(self.targets[track], struct.pack(">BBHII", *head, ticks, track + 9) + payload)
        if number % camera.rate == 2:
            ntp = round((NTP_EPOCH + camera.scene.start + number / camera.rate) * 2**32) % 2**64
            report = struct.pack(">BBHIQIII", 0x80, 200, 6, track + 9, ntp, ticks, 0, 0)
            self.send(self.targets[track] + 1, report)

    def play(self) -> None:
        camera = self.camera
        for number in itertools.count(int(camera.scene.now()) * camera.rate):
            t = number / camera.rate
            if camera.closed.wait(max(t - camera.scene.now(), 0)) or camera.is_down(t):
                return self.connection.shutdown(socket.SHUT_RDWR)
            picture = camera.edit(t, camera.pictures[number % len(camera.pictures)])
            self.send_track(0, number, camera.clock(t) * 90000, list(fragments(picture)))
            if t < camera.sound_start:
                continue
            first, end = (n * SOUND_RATE // camera.rate for n in (number, number + 1))
            wave = b"\xa0\xa0\x20\x20" if camera.beeps(t) else b"\xd5"
            self.send_track(1, number, first, [(wave * (end - first))[: end - first]])
