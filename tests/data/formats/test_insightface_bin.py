import pickle
import struct

import numpy as np
import pytest
from sklearn.model_selection import KFold

from evenface.data.formats.insightface_bin import make_photos
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from tests.data.formats.trees import bin_content, read

IMAGES, LABELS = bin_content(43)
IMAGES[5] = IMAGES[0]


def assert_read_back(file, content):
    file.write_bytes(content)
    dataset = read("insightface_bin", pairs=file)
    make_photos(DatasetSettings(format="insightface_bin", pairs=str(file)), file.parent / "photos")
    written = {path.name: path.read_bytes() for path in (file.parent / "photos").iterdir()}
    assert [written[path] for pair in dataset.pairs for path in pair[:2]] == IMAGES
    assert [pair.same for pair in dataset.pairs] == LABELS
    assert sorted(written) == [photo.path for photo in dataset.photos]
    assert len(written) == len(IMAGES) - 1
    folds = [k for k, (_, held) in enumerate(KFold(10).split(LABELS), start=1) for _ in held]
    assert [pair.fold for pair in dataset.pairs] == folds


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize(
    ("image", "labels"),
    [
        (bytes, list),
        (bytearray, lambda labels: [np.bool_(label) for label in labels]),
        (lambda image: np.frombuffer(image, np.uint8), np.array),
        (
            lambda image: np.array([*image], np.uint8)[:, None],
            lambda labels: np.array(labels, "f8"),
        ),
    ],
)
def test_every_way_of_writing_one(tmp_path, protocol, image, labels):
    content = pickle.dumps(([*map(image, IMAGES)], labels(LABELS)), protocol)
    assert_read_back(tmp_path / "set.bin", content)


def test_python_2s_strings(tmp_path):
    strings = b"".join(pickle.BINSTRING + struct.pack("<i", len(i)) + i for i in IMAGES)
    flags = b"".join(pickle.NEWTRUE if label else pickle.NEWFALSE for label in LABELS)
    assert_read_back(tmp_path / "set.bin", b"\x80\x02](" + strings + b"e](" + flags + b"e\x86.")


def test_code_in_the_pickle_is_not_run(tmp_path):
    trace = tmp_path / "trace"

    class Writes:
        def __reduce__(self):
            return open, (str(trace), "w")

    file = tmp_path / "set.bin"
    file.write_bytes(pickle.dumps(([Writes()], [True])))
    with pytest.raises(InputError, match=r"io\.open, which was not run"):
        read("insightface_bin", pairs=file)
    assert not trace.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole pickle"),
        (pickle.dumps((IMAGES, LABELS))[:-50], "not a whole pickle"),
        (pickle.dumps({"images": IMAGES}), "not a list of images"),
        (pickle.dumps((IMAGES[1:], LABELS)), "85 images for 43 pairs"),
        (pickle.dumps((IMAGES, [*range(43)])), "not all true or false"),
        (pickle.dumps((IMAGES, np.where(LABELS, 1, -1))), "not all true or false"),
        (pickle.dumps((IMAGES, [*np.where(LABELS, 1, -1)])), "not all true or false"),
        (pickle.dumps(([np.zeros((4, 4, 3), np.uint8)] * 86, LABELS)), "not the bytes of JPEG"),
    ],
    ids=range(8),
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "set.bin").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read("insightface_bin", pairs=tmp_path / "set.bin")
