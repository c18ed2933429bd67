#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks each result, times it beside the peers that are present, and prints one table."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import objects
import recording
import report
import skimming
import streams
from chains import Chains
from decoding import describe_decoding
from footage import Clip, Footage
from networks import network_rows
from opencv import OpenCV, blob
from timing import Timing, distance, require, time_program

HD, UHD, EIGHT_K = (1920, 1080), (3840, 2160), (7680, 4320)
FRAMES = 96


def agreement(ours: Timing, other: Timing) -> float:
    return float(np.mean(ours.result == other.result.ravel()))


def has_element(name: str) -> bool:
    return subprocess.run(["gst-inspect-1.0", "--exists", name], check=False).returncode == 0


class Bench:
    def __init__(self, build: Path, footage: Footage, model: Path | None) -> None:
        self.build = build
        self.model = model
        self.measure = build / "tests/bench/measure"
        self.footage = footage
        self.device, kind = subprocess.check_output([self.measure], text=True).splitlines()
        self.gpu = kind == "gpu"
        self.rows: list[list[str]] = []
        self.notes: list[str] = []

        os.environ["OPENCV_OPENCL_DEVICE"] = f":GPU:{self.device}" if self.gpu else "disabled"
        self.cpu_peer = OpenCV(opencl=False)
        self.peer = OpenCV(opencl=self.gpu and cv2.ocl.Device.getDefault().name() == self.device)
        self.npp = footage.folder / "npp"
        if "NVIDIA" in self.device and shutil.which("nvcc"):
            source = Path(__file__).with_name("npp.cu")
            libraries = ["-lnppial", "-lnppitc", "-lnppif", "-lnppicc", "-lnppidei", "-lnppc"]
            subprocess.check_call(["nvcc", "-O2", "-std=c++17", "-o", self.npp, source, *libraries])

        copy = self.op("copy", footage.clip("BGR", *HD, FRAMES))
        self.bandwidth = copy.findings["bytes"] / copy.median

    def op(self, name: str, clip: Clip) -> Timing:
        return time_program(self.measure, "op", name, clip)

    def pipeline(self, elements: str, clip: Clip, memory: str = "pool") -> Timing:
        return time_program(self.measure, "pipeline", f"{memory}:{elements}", clip)

    def row(self, name: str, ours: Timing, peers: dict[str, Timing], moved: float = 0) -> None:
        """`moved` is the bytes that one frame must read and write."""
        print(f"{name}: {ours} µs", file=sys.stderr)
        share = f"{100 * moved / ours.median / self.bandwidth:.0f}%" if moved else ""
        against = [[peer, str(t), f"{t.median / ours.median:.2f}"] for peer, t in peers.items()]
        self.rows += [[name, str(ours), *cells, share] for cells in against or [[""] * 3]]

    def chains(self) -> None:
        for row in Chains(self.measure, self.footage, self.device, FRAMES).rows():
            self.row(*row)

    def gmm(self) -> None:
        bgr, nv12 = (self.footage.clip(name, *HD, FRAMES) for name in ("BGR", "NV12"))
        exact, kernel = self.cpu_peer.mog2(bgr), self.op("mog2", bgr)
        require(agreement(kernel, exact) >= 0.9999, "clgmm differs from OpenCV's MOG2")
        peer = self.peer.mog2(bgr) if self.peer.opencl else exact
        self.row("clgmm kernel, BGR", kernel, {f"{self.peer.name} MOG2": peer})

        peers = {"OpenCV MOG2": exact}
        if self.peer.opencl:
            peers = {"OpenCV OpenCL MOG2, host to host": self.peer.mog2(bgr, from_host=True)}
        line = "clgmm ! queue" if self.gpu else "clgmm"
        element = self.pipeline(line, bgr, "heap")
        require(agreement(element, kernel) == 1, "clgmm differs from its kernel")
        self.row(f"{line}, BGR in ordinary memory", element, peers)

        if has_element("segmentation"):
            rival = "videoconvert ! segmentation method=mog2"
            peers[rival] = self.pipeline(rival, nv12, "heap")
        kernel = self.op("mog2", nv12)
        for memory, place in (("heap", "ordinary memory"), ("pool", "its pool")):
            element = self.pipeline(line, nv12, memory)
            require(agreement(element, kernel) == 1, "clgmm differs from its kernel")
            self.row(f"{line}, NV12 in {place}", element, peers)

        robust = self.op("robust", nv12)
        element = self.pipeline("clgmm method=robust", nv12)
        require(agreement(element, robust) == 1, "method=robust differs from its kernels")
        require(0 < np.mean(robust.result == 255) < 0.5, "method=robust finds nothing, or all")
        self.row("method=robust kernels, NV12", robust, {"method=mog2": kernel})

    def pixelwise(self) -> None:
        clip = self.footage.clip("GRAY8", *(EIGHT_K if self.gpu else UHD), 48)
        for name, frames_moved in (("threshold", 2), ("absdiff", 3)):
            ours, peers = self.op(name, clip), {self.peer.name: getattr(self.peer, name)(clip)}
            if self.npp.exists():
                peers["NPP"] = time_program(self.npp, "op", name, clip)
            for peer, timing in peers.items():
                require(agreement(ours, timing) == 1, f"cl{name} differs from {peer}")
            title = f"cl{name} kernel, {clip.width}x{clip.height}"
            self.row(title, ours, peers, frames_moved * clip.width * clip.height)

    def filters(self) -> None:
        size = EIGHT_K if self.gpu else UHD
        pixels = size[0] * size[1]

        clip = self.footage.clip("GRAY8", *size, 48)
        ours, peers = self.op("blur", clip), {self.peer.name: self.peer.blur(clip, 2)}
        require(distance(ours, peers[self.peer.name]).max() <= 2, "clblur differs from OpenCV")
        if self.npp.exists():
            # Its fixed weights are those of a wider Gaussian.
            peers["NPP"] = time_program(self.npp, "op", "blur", clip)
            require(distance(ours, peers["NPP"]).mean() < 1, "clblur differs from NPP")
        self.row("clblur radius=2 kernel, {}x{}".format(*size), ours, peers, 2 * pixels)

        clip = self.footage.clip("NV12", *size, 16)
        ours, peers = self.op("convert", clip), {self.peer.name: self.peer.rgba(clip)}
        require(distance(ours, peers[self.peer.name]).mean() < 0.5, "clconvert differs from OpenCV")
        if self.npp.exists():
            # It takes NV12 for analogue YUV in the full range.
            peers["NPP, in two calls"] = npp = time_program(self.npp, "op", "convert", clip)
            require(distance(ours, npp).mean() < 10, "clconvert differs from NPP")
            peers["NPP, only to RGB"] = time_program(self.npp, "op", "convert-rgb", clip)
        self.row("clconvert kernel, NV12 to {}x{} RGBA".format(*size), ours, peers, 5.5 * pixels)

    def gradient(self) -> None:
        clip = self.footage.clip("GRAY8", *HD, FRAMES)
        ours, peer = self.op("gradient", clip), self.peer.gradient(clip)
        error = np.abs(ours.result.view("<u2") - peer.result.ravel()).max()
        require(error <= 0.501, "clhoggradient differs from OpenCV")
        peers = {f"{self.peer.name} Sobel, cartToPolar": peer}
        self.row("clhoggradient kernel, both outputs", ours, peers, 4 * clip.width * clip.height)

        element = self.pipeline(
            "clhoggradient name=g g.phase ! fakesink name=side async=0 g.src", clip
        )
        require(agreement(element, ours) == 1, "clhoggradient differs from its kernel")
        peers = {"OpenCV Sobel, cartToPolar": self.cpu_peer.gradient(clip)} if self.gpu else peers
        self.row("clhoggradient, both outputs on the host", element, peers)

    def tensor(self) -> None:
        for name, source, count in (("tensor640", HD, FRAMES), ("tensor", EIGHT_K, 16)):
            clip = self.footage.clip("NV12", *source, count)
            size = source if source == EIGHT_K else (640, 640)
            ours, wanted = self.op(name, clip), blob(clip.frames[-1], size)
            # OpenCV rounds twice, and takes luma below 16 for 16.
            error = np.abs(ours.result.view("<f4") - wanted.ravel()).max() * 255
            require(error < 2, "clyuvnorm differs from OpenCV")
            title = "clyuvnorm kernel, NV12 to {}x{} RGB".format(*size)
            if size == source:
                self.row(title, ours, {}, 13.5 * clip.width * clip.height)
            else:
                peer = self.cpu_peer.tensor(clip, size)
                self.row(title, ours, {"OpenCV cvtColor, blobFromImage": peer})

    def networks(self) -> None:
        for row in network_rows(self.measure, self.footage, self.gpu):
            self.row(*row)

    def motion(self) -> None:
        clip = self.footage.clip("NV12", *HD, FRAMES)
        ours, rival = self.pipeline("clmotion", clip), "videoconvert ! motioncells"
        require(ours.findings["boxes"] > 0, "clmotion finds nothing")
        peers = {rival: self.pipeline(rival, clip, "heap")} if has_element("motioncells") else {}
        self.row("clmotion, NV12 in its pool", ours, peers)
        if self.gpu:
            live = time_program(self.measure, "cameras", "128", clip)
            require(live.findings["boxes"] > 0, "no camera finds anything")
            self.notes.append(
                f"128 live cameras: {100 * np.mean(np.array(live.samples) <= 33000):.2f}% of frames"
                f" within 33 ms, median {live.median / 1000:.2f} ms, 99th percentile"
                f" {np.percentile(live.samples, 99) / 1000:.2f} ms,"
                f" on {live.findings['cores']:.2f} host cores."
            )

    def decoding(self) -> None:
        if self.gpu and has_element("nvh264dec"):
            self.notes += describe_decoding(self.build, self.footage.video, self.footage.folder)

    def race_row(self, name: str, times: recording.Times) -> None:
        ours, *peers = ((peer, Timing(samples, None)) for peer, samples in times.items())
        self.row(name, ours[1], dict(peers))

    def program(self) -> None:
        times = recording.race(
            self.build, self.footage.video, self.footage.folder, model=self.model
        )
        self.race_row("gst-clvision-1.0, per frame of H.264", times)

    def skim(self) -> None:
        times = recording.race_skimming(self.build, self.footage.video, self.footage.folder)
        self.race_row("gst-clvision-1.0 --skim, an event every five minutes", times)

    def cameras(self) -> None:
        self.notes.append(skimming.describe(self.build, self.footage.video, self.footage.folder))

    def record(self) -> None:
        self.notes.append(streams.describe(self.build, self.footage.video, self.footage.folder))

    def objects(self) -> None:
        self.notes.append(objects.describe(self.build, self.footage.folder))

    def report(self) -> None:
        self.notes.append(report.describe(self.build, self.footage.folder))

    def scaling(self) -> None:
        for name in ("mog2", "robust"):
            costs = []
            for width, height in ((1280, 720), HD, UHD, EIGHT_K):
                ours = self.op(name, self.footage.clip("NV12", width, height, 16))
                costs.append(f"{1e6 * ours.median / width / height:.0f} at {height}p")
                if name == "mog2":
                    costs[-1] += f" ({ours.findings['model'] / width / height:.0f} bytes)"
            self.notes.append(f"Picoseconds per pixel, {name}: {', '.join(costs)}.")

    def print(self) -> None:
        print(
            f"Device: {self.device}. {len(os.sched_getaffinity(0))} host cores."
            f" OpenCV {cv2.__version__}. Copy bandwidth: {self.bandwidth / 1000:.0f} GB/s.\n"
        )
        head = ["1920x1080 unless stated", "µs", "Peer", "Peer's µs", "Ratio", "Of copy"]
        table = [head, ["---"] * len(head), *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells in table:
            print("|", " | ".join(map(str.ljust, cells, widths)), "|")
        for note in self.notes:
            print(f"\n{note}")


def main() -> None:
    groups = ["chains", "gmm", "pixelwise", "filters", "gradient", "tensor", "networks", "motion"]
    groups += ["decoding", "program", "skim", "cameras", "record", "report", "objects", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the Meson build folder")
    parser.add_argument("video", type=Path, help=f"{FRAMES} frames or more from a fixed camera")
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--model", type=Path, help="a detector, for the program's rows")
    args = parser.parse_args()

    os.environ["GST_PLUGIN_PATH"] = str(args.build / "gst")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.build, Footage(args.video, Path(folder)), args.model)
        for group in args.only:
            getattr(bench, group)()
    bench.print()


if __name__ == "__main__":
    main()
