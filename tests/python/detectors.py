# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds small ONNX files whose outputs are laid out as YOLO detectors' are.

Each sees a red thing as one class and a blue one as another, but only in a picture that has its
family's order of colours and range of values.
"""

import numpy as np
import pytest
from running import BUILD

onnx = pytest.importorskip("onnx", reason="Python's onnx is missing")
from onnx import TensorProto, helper, numpy_helper

if not (BUILD / "gst" / "onnx" / "libgstclvisiononnx.so").exists():
    pytest.skip("clclassify is not built, as there is no ONNX Runtime", allow_module_level=True)

# The side that clclassify gives a model which takes any.
FREE_SIDE = 320
SURE = 0.9


def cells(side):
    return np.array(
        [(x, y, s) for s in (8, 16, 32) for y in range(side // s) for x in range(side // s)], float
    )


def finished_tables(side, wanted, box):
    """The same for YOLOv10, which has a row for each of the `wanted` classes."""
    middle, size = np.multiply(box or (0.5, 0.5, 1 / 3, 1 / 3), side).reshape(2, 2)
    parts = np.zeros((1 + len(wanted), 1, 300, 6))
    for row, number in enumerate(wanted):
        parts[0, 0, row] = *(middle - size / 2), *(middle + size / 2), 0, number
        parts[1 + row, 0, row, 4] = SURE
    return parts


def tables(family, side, classes, wanted, box):
    """The output for an empty picture, and what each of the `wanted` classes adds to it.

    With a `box`, as shares of the picture, only one row has that, and all others are surer of the
    last class somewhere else. Without, each cell has a box of a third of the picture.
    """
    if family == "yolov10":
        return finished_tables(side, wanted, box)
    grid = np.tile(cells(side), (3 if family == "yolov5" else 1, 1))
    middles = (grid[:, :2] + 0.5) * grid[:, 2:]
    sizes = np.full_like(middles, side / 3)
    # On the second grid, so that a wrong stride shows.
    rows = slice(None) if box is None else (side // 8) ** 2 + side // 16 + 1
    if box is not None:
        middles[:], sizes[:] = side / 16, side / 8
        middles[rows], sizes[rows] = np.multiply(box[:2], side), np.multiply(box[2:], side)
    if family == "yolox":
        middles, sizes = middles / grid[:, 2:] - grid[:, :2], np.log(sizes / grid[:, 2:])

    head = 4 if family == "yolov8" else 5
    base = np.hstack(
        [middles, sizes, np.ones((len(grid), head - 4)), np.zeros((len(grid), classes))]
    )
    if family == "decoded":
        # Unlike YOLOv6, YOLOX is not sure of every box.
        base[0, 4] = 0.01
    if box is not None:
        base[:, -1] = 1
        base[rows, -1] = 0
    parts = [base]
    for number in wanted:
        parts.append(np.zeros_like(base))
        parts[-1][rows, head + number] = SURE
    return [(part.T if family == "yolov8" else part)[None] for part in parts]


def save(path, nodes, constants, shape, kind=TensorProto.FLOAT, names=None):
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", kind, shape)],
        [helper.make_tensor_value_info("output", kind, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    if names is not None:
        helper.set_model_props(model, {"names": str(dict(enumerate(names)))})
    onnx.save(model, path)
    return path


def build(
    path,
    family="yolox",
    red=0,
    blue=2,
    classes=80,
    side=64,
    half=False,
    names=None,
    box=None,
    poison=False,
    work=0,
):
    """A `side` of None takes any size. `work` is the side of matrices that it multiplies too.

    The `family` can also be "yolov6", or "decoded" for a YOLOX that gives pixels.
    """
    base, *parts = tables(family, side or FREE_SIDE, classes, (red, blue), box)
    if poison:
        base[0, 3, 3] = np.nan
    scale, order = (255, (2, 0)) if family in ("yolox", "decoded") else (1, (0, 2))
    constants = {"sum0": base, "low": 0.4 * scale, "high": 1.01 * scale}
    nodes = [helper.make_node("Cast", ["images"], ["pixels"], to=TensorProto.FLOAT)]

    def node(kind, inputs, output, **attributes):
        nodes.append(helper.make_node(kind, inputs.split(), [output], **attributes))

    for i, (channel, part) in enumerate(zip(order, parts, strict=True)):
        constants[f"part{i}"] = part
        constants[f"mix{i}"] = (np.eye(3)[channel] - np.eye(3)[1]).reshape(1, 3, 1, 1)
        node("Conv", f"pixels mix{i}", f"excess{i}")
        node("ReduceMax", f"excess{i}", f"most{i}", keepdims=0)
        node("Greater", f"most{i} low", f"above{i}")
        node("Less", f"most{i} high", f"below{i}")
        node("And", f"above{i} below{i}", f"seen{i}")
        node("Cast", f"seen{i}", f"weight{i}", to=TensorProto.FLOAT)
        node("Mul", f"weight{i} part{i}", f"added{i}")
        node("Add", f"sum{i} added{i}", f"sum{i + 1}")

    constants["zeros"] = np.zeros((work or 1, work or 1))
    node("Add", "zeros weight0", "power0")
    for i in range(8):
        node("MatMul", f"power{i} zeros", f"power{i + 1}")
    node("ReduceMax", "power8", "nothing", keepdims=0)
    node("Add", "sum2 nothing", "result")

    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    node("Cast", "result", "output", to=kind)
    constants = {name: np.asarray(value, np.float32) for name, value in constants.items()}
    shape = [1, 3, side, side] if side else ["batch", 3, "height", "width"]
    return save(path, nodes, constants, shape, kind, names)


def build_other(path, shape, output, names=None):
    """A model that always gives the array `output`, or zeros in that shape."""
    values = np.zeros(output) if isinstance(output, tuple) else output
    nodes = [helper.make_node("Identity", ["values"], ["output"])]
    return save(path, nodes, {"values": np.float32(values)}, shape, names=names)


def build_reader(path, rows, size=(64, 64), half=False):
    """A YOLOv10 that finds the box of what is red (0) or blue (2), wherever that is.

    Each of the `rows` has such a channel, and two answers of a name and a score. The first is given
    if the thing's brightest part, its head, is in its upper half, and otherwise the second.
    """
    names = sorted({name for row in rows for name, _ in row[1:]})
    nodes, constants = [], {}

    def node(kind, *inputs, **attributes):
        """Returns the name of its result. Inputs that are not names are constants."""
        named = []
        for value in inputs:
            named.append(value if isinstance(value, str) else f"c{len(constants)}")
            if not isinstance(value, str):
                constants[named[-1]] = np.array(value)
        nodes.append(helper.make_node(kind, named, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def most(values):
        return node("ReduceMax", values, axes=[2, 3], keepdims=0)

    real = np.float32
    pixels = node("Cast", "images", to=TensorProto.FLOAT)
    ys, xs = np.mgrid[: size[1], : size[0]].astype(real)
    table = []
    for channel, *answers in rows:
        excess = node("Conv", pixels, real(np.eye(3)[channel] - np.eye(3)[1]).reshape(1, 3, 1, 1))
        marked = node("Cast", node("Greater", excess, real(0.25)), to=TensorProto.FLOAT)
        highs = [most(node("Mul", marked, places + 1)) for places in (xs, ys)]
        lows = [
            node("Sub", real(side), most(node("Mul", marked, side - places)))
            for side, places in zip(size, (xs, ys), strict=True)
        ]
        head = node("Cast", node("Greater", excess, real(0.65)), to=TensorProto.FLOAT)
        waist = node("Div", node("Add", lows[1], highs[1]), real(2))
        is_upright = node("Less", most(node("Mul", head, ys)), waist)
        answer = node(
            "Where", is_upright, *(real([[score, names.index(name)]]) for name, score in answers)
        )
        table.append(node("Mul", node("Concat", *lows, *highs, answer, axis=1), most(marked)))
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    result = node("Unsqueeze", node("Concat", *table, axis=0), [0])
    nodes.append(helper.make_node("Cast", [result], ["output"], to=kind))
    return save(path, nodes, constants, [1, 3, size[1], size[0]], kind, names)
