"""Embeddings as numpy, pandas, torch, h5py, MATLAB, Kaldi and R save them."""

import json
import os
import pickle
from collections import OrderedDict
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import torch

from evenface.data.vectors import load_vectors
from evenface.errors import InputError

VECTORS = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)
PATHS = [f"p/{n}.jpg" for n in range(5)]
WIDE = pd.DataFrame(VECTORS)
NAMED = WIDE.add_prefix("e").assign(path=PATHS, age=[20, 30, 40, 50, 60])
LISTS = pd.DataFrame({"path": PATHS, "box": [[1]] * 5, "embedding": VECTORS.tolist()})
BY_NAME = dict(zip(PATHS[::-1], VECTORS[::-1].copy(), strict=True))
TENSOR = torch.tensor(VECTORS)


def printed(form, **options):
    cells = [*map(form, BY_NAME.values())]
    frame = pd.DataFrame({"path": [*BY_NAME], "box": "[1, 2, 3, 4]", "embedding": cells})
    return lambda file: frame.to_csv(file, index=False, **options)


def lines(form):
    return lambda file: file.write_text("".join(f"{form(*row)}\n" for row in BY_NAME.items()))


def renamed(form):
    return NAMED.assign(path=[*map(form, PATHS)])[::-1].to_csv


def hdf5(arrays):
    def save(file):
        with h5py.File(file, "w") as stored:
            stored.update(arrays)

    return save


def words(vector, separator=" "):
    return separator.join(map(str, vector.tolist()))


SAVED = {
    "numpy 2.csv": printed(lambda v: repr(list(v))),
    "array.csv": printed(lambda v: repr([v])),
    "tensor.tsv": printed(
        lambda v: f"tensor({[v.tolist()]}, device='cuda:0', grad_fn=<A0>)", sep="\t"
    ),
    "no brackets.csv": printed(lambda v: words(v, ",")),
    "spaces in a cell.csv": printed(words),
    "sql.csv": printed(lambda v: f"{{{words(v, ',')}}}", header=False),
    "kaldi.ark": lines(lambda name, v: f"{name}  [ {words(v)} ]"),
    "print.txt": lines(lambda name, v: f"{name} {v.astype(float)}"),
    "unquoted.csv": lines(lambda name, v: f"{name},{v.tolist()}"),
    "bare lists.txt": lambda file: file.write_text("\n".join(map(str, VECTORS.tolist()))),
    "r.txt": lambda f: (
        WIDE.add_prefix("V").set_axis(PATHS)[::-1].to_csv(f, sep=" ", index_label=False)
    ),
    "box and columns.csv": NAMED.assign(box="[1, 2, 3, 4]").to_csv,
    "other folder.csv": renamed("/data/crops/{}".format),
    "windows.csv": renamed(lambda path: f"C:/faces/{path}".upper().replace("/", "\\")),
    "other extension.csv": renamed(lambda path: path.replace("jpg", "png")),
    "stems.csv": renamed(lambda path: Path(path).stem),
    "more photos.csv": pd.concat([NAMED[::-1], NAMED.assign(path=[*"abcde"])]).to_csv,
    "numbered.npy": lambda file: np.save(file, np.c_[1:6, VECTORS]),
    "objects.npz": lambda f: np.savez(f, p=np.array([*BY_NAME], object), x=VECTORS[::-1]),
    "pathlib.npz": lambda f: np.savez(f, p=[*map(Path, BY_NAME)], x=VECTORS[::-1]),
    "by name.npz": lambda file: np.savez(file, **BY_NAME),
    "tensor.pt": lambda file: torch.save(TENSOR, file),
    "view.pt": lambda f: torch.save(torch.cat([TENSOR * 2, TENSOR]).T.contiguous().T[5:], f),
    "parameter.pth": lambda file: torch.save(torch.nn.Parameter(TENSOR.double()), file),
    "rows.pt": lambda file: torch.save([*TENSOR[:, None]], file),
    "columns.pt": lambda f: torch.save({"e": TENSOR.flip(0), "paths": [*BY_NAME], "dim": 6}, f),
    "tuple.pt": lambda file: torch.save((TENSOR.flip(0), [*BY_NAME]), file),
    "by name.pt": lambda f: torch.save(
        OrderedDict((k, torch.tensor(v)) for k, v in BY_NAME.items()), f
    ),
    "numpy.pt": lambda file: torch.save(np.asfortranarray(VECTORS.astype(">f8")), file),
    "pairs.pt": lambda file: torch.save([*BY_NAME.items()], file),
    "array.h5": hdf5({"run/vectors": VECTORS[::-1], "run/paths": [*BY_NAME], "version": 2}),
    "by name.hdf5": hdf5(BY_NAME),
    "matlab.mat": lambda f: scipy.io.savemat(f, {"X": VECTORS[::-1], "files": [*BY_NAME]}),
    "list of two.pt": lambda file: torch.save([TENSOR.flip(0), [*BY_NAME]], file),
    "named records.json": lambda f: LISTS[::-1].set_index("path").to_json(f, orient="index"),
    "book.xlsx": NAMED[::-1].to_excel,
    "lists.json": lambda file: file.write_text(json.dumps(VECTORS.tolist())),
    "records.json": lambda file: LISTS[::-1].to_json(file, orient="records"),
    "records.jsonl": lambda file: NAMED[::-1].to_json(file, orient="records", lines=True),
    "n1d.npy": lambda file: np.save(file, VECTORS[:, None]),
    "nd11.npy": lambda file: np.save(file, VECTORS[:, :, None, None]),
    "one.npz": lambda file: np.savez_compressed(file, VECTORS),
    "labels.npz": lambda file: np.savez(file, y=np.arange(5), x=VECTORS, o=np.array([{}] * 5)),
    "reversed.npz": lambda file: np.savez(file, names=PATHS[::-1], x=VECTORS[::-1]),
    "spaces.txt": lambda file: np.savetxt(file, VECTORS, header="my model"),
    "commas.csv": lambda file: np.savetxt(file, VECTORS, delimiter=","),
    "pandas.csv": WIDE.to_csv,
    "packed.csv.xz": WIDE.to_csv,
    "packed.ndjson.bz2": lambda file: NAMED[::-1].to_json(file, orient="records", lines=True),
    "no index.csv": lambda file: WIDE.to_csv(file, index=False),
    "no header.csv": lambda file: WIDE.to_csv(file, header=False),
    "decimal commas.csv": lambda file: WIDE.to_csv(file, sep=";", decimal=","),
    "bare decimal commas.tsv": lambda f: WIDE.to_csv(f, sep="\t", decimal=",", header=False),
    "paths first.txt": lambda f: WIDE.set_axis(PATHS)[::-1].to_csv(f, sep=" ", header=False),
    "named.csv": NAMED[::-1].to_csv,
    "columns in another order.csv": NAMED.iloc[:, ::-1].to_csv,
    "title.csv": lambda file: file.write_text(f"sep=,\nMy model\n\n{NAMED.to_csv()}"),
    "lists.csv": LISTS[::-1].to_csv,
    "printed arrays.csv": pd.DataFrame({"v": list(VECTORS.astype(float))}).to_csv,
    "wide.parquet": WIDE.rename(columns=str).set_axis([5, 9, 2, 7, 1]).to_parquet,
    "named.parquet": NAMED[::-1].to_parquet,
    "lists.parquet": LISTS[::-1].to_parquet,
}


@pytest.mark.parametrize("name", SAVED)
def test_each_file_gives_the_vectors_in_the_tables_order(tmp_path, name):
    SAVED[name](tmp_path / name)
    np.testing.assert_allclose(load_vectors(tmp_path / name, PATHS), VECTORS, atol=1e-7)


def test_bfloat16_is_read_as_torch_reads_it(tmp_path):
    torch.save(TENSOR.bfloat16(), tmp_path / "v.pt")
    assert (load_vectors(tmp_path / "v.pt", PATHS) == TENSOR.bfloat16().float().numpy()).all()


@pytest.mark.parametrize("name", ["v.pt", "v.pkl", "v.npz"])
def test_no_code_that_a_file_names_is_run(tmp_path, name):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    content, file = {"x": VECTORS, "paths": [Code()] * 5}, tmp_path / name
    if name == "v.pt":
        torch.save(content, file)
    elif name == "v.npz":
        np.savez(file, **content)
    else:
        file.write_bytes(pickle.dumps(content))
    with pytest.raises(InputError, match=r"mkdir, which was not run|pkl is a pickle"):
        load_vectors(file, PATHS)
    assert not (tmp_path / "ran").exists()


REFUSED = {
    "cut.csv": (printed(lambda v: np.array2string(v, threshold=2, edgeitems=2)), "cut the vector"),
    "twice.csv": (pd.concat([NAMED, NAMED[2:3]]).to_csv, "and p/2.jpg more than once"),
    "scores.csv": (pd.DataFrame(np.eye(5), PATHS, PATHS).to_csv, "matrix of scores.*`matrix`"),
    "text.pt": (lambda file: file.write_text("1,2"), "not a whole pickle"),
    "text.h5": (lambda file: file.write_text("1,2"), "not a whole HDF5"),
    "text.mat": (lambda file: file.write_text("1,2"), "cannot be read"),
    "text.json": (lambda file: file.write_text("1,2"), "not JSON"),
    "number.json": (lambda file: file.write_text("1"), "has the shape"),
    "nothing.json": (lambda file: file.write_text("{}"), "has 0"),
    "two.npz": (lambda file: np.savez(file, a=VECTORS, b=VECTORS), "has 2: a, b"),
    "views.npy": (lambda file: np.save(file, VECTORS.reshape(5, 2, 3)), r"shape \(5, 2, 3\)"),
    "ragged.csv": (lambda file: file.write_text("1.5,2\n1,2\n1,2,3\n"), "row 3: it has 3 cells"),
    "word.csv": (lambda file: file.write_text("1.5,2\n1,x\n"), "row 2: .*'x'"),
    "first.csv": (lambda file: file.write_text("n/a,1.5,2\n1,2,3\n1,2,4\n"), "row 1: .*'n/a'"),
    "other.csv": (NAMED.replace("p/3.jpg", "p/9.jpg").to_csv, "but not p/3.jpg"),
    "gap.parquet": (
        pd.DataFrame({"v": [*VECTORS.tolist()[:4], None]}).to_parquet,
        "row 4, counting from 0, has no vector",
    ),
    "text.parquet": (lambda file: file.write_text("1,2"), "not a whole Parquet file"),
    "header.csv": (NAMED[:0].to_csv, "holds no numbers"),
    "empty.csv": (lambda file: file.write_text(""), "is empty"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_ambiguous_or_broken_file_is_refused(tmp_path, name):
    save, message = REFUSED[name]
    save(tmp_path / name)
    with pytest.raises(InputError, match=message):
        load_vectors(tmp_path / name, PATHS)
