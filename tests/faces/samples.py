"""Photos and small networks for the tests."""

import io

import numpy as np
from PIL import Image

from evenface.faces.decode import decode
from evenface.faces.demo_photos import portrait


def face(person=1, zoom=1.0):
    """One of the AT&T portraits, 92 x 112 pixels before `zoom`."""
    photo = decode(portrait(f"s{person}/1.pgm"))
    return photo.resize((round(92 * zoom), round(112 * zoom)), Image.Resampling.BICUBIC)


def scene(size, *placed):
    """A grey photo with each (portrait, centre) in it."""
    photo = Image.new("RGB", size, (70, 70, 70))
    for part, (x, y) in placed:
        photo.paste(part, (x - part.width // 2, y - part.height // 2))
    return photo


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def landmark_error(found, truth):
    """The mean distance between points, as a share of that between the eyes."""
    return np.linalg.norm(found - truth, axis=1).mean() / np.linalg.norm(truth[0] - truth[1])


def _varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + _varint(n >> 7)


def _message(*fields):
    """Protocol Buffers, from pairs of a field's number and its integer, text or bytes."""
    result = b""
    for number, value in fields:
        if isinstance(value, int):
            result += _varint(number << 3) + _varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            result += _varint(number << 3 | 2) + _varint(len(value)) + value
    return result


def linear_onnx(shape, matrices, outside=None, flag=None, norm=None, flatten="Flatten", opset=13):
    """An ONNX file that flattens an input of `shape` and multiplies it by each named matrix.

    With `outside`, the values are said to be in a further file of that name. `flag` is the shape
    of a boolean input that is added to the images. `norm` holds the scales of a batch norm with
    `spatial=0` that comes first.
    """

    def tensor_type(shape, kind=1):
        sides = [(1, _message((2 if isinstance(side, str) else 1, side))) for side in shape]
        return _message((1, _message((1, kind), (2, _message(*sides)))))

    def node(operator, inputs, output, **integers):
        attributes = [(5, _message((1, key), (3, n), (20, 2))) for key, n in integers.items()]
        return 1, _message(*[(1, name) for name in inputs], (2, output), (4, operator), *attributes)

    def constant(name, array):
        values = [(9, array.astype("<f4").tobytes())]
        if outside:
            values = [(13, _message((1, "location"), (2, outside))), (14, 1)]
        return 5, _message(*[(1, n) for n in array.shape], (2, 1), (8, name), *values)

    graph, last = [(2, "linear"), (11, _message((1, "images"), (2, tensor_type(shape))))], "images"
    if flag is not None:
        graph += [
            (11, _message((1, "training"), (2, tensor_type(flag, 9)))),
            node("Cast", ["training"], "number", to=1),
            node("Add", [last, "number"], last := "shifted"),
        ]
    if norm is not None:
        graph += [constant("scale", norm), constant("0", 0 * norm), constant("1", norm**0)]
        graph += [node("BatchNormalization", [last, "scale", "0", "0", "1"], "normed", spatial=0)]
        last, opset = "normed", 8
    graph.append(node(flatten, [last], "flat"))
    for name, matrix in matrices.items():
        graph += [
            constant(f"{name}.w", matrix),
            node("MatMul", ["flat", f"{name}.w"], name),
            (12, _message((1, name), (2, tensor_type([shape[0], matrix.shape[1]])))),
        ]
    return _message((1, 7), (8, _message((2, opset))), (7, _message(*graph)))
