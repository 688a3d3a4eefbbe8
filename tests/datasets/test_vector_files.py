"""Embeddings as numpy, pandas and R save them."""

import numpy as np
import pandas as pd
import pytest

from evenface.datasets.vectors import load_vectors
from evenface.errors import InputError

VECTORS = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)
PATHS = [f"p/{n}.jpg" for n in range(5)]
WIDE = pd.DataFrame(VECTORS)
NAMED = WIDE.add_prefix("e").assign(path=PATHS, age=[20, 30, 40, 50, 60])
LISTS = pd.DataFrame({"path": PATHS, "box": [[1]] * 5, "embedding": VECTORS.tolist()})
SAVED = {
    "n1d.npy": lambda file: np.save(file, VECTORS[:, None]),
    "nd11.npy": lambda file: np.save(file, VECTORS[:, :, None, None]),
    "one.npz": lambda file: np.savez_compressed(file, VECTORS),
    "labels.npz": lambda file: np.savez(file, y=np.arange(5), x=VECTORS, o=np.array([{}] * 5)),
    "reversed.npz": lambda file: np.savez(file, names=PATHS[::-1], x=VECTORS[::-1]),
    "spaces.txt": lambda file: np.savetxt(file, VECTORS, header="my model"),
    "commas.csv": lambda file: np.savetxt(file, VECTORS, delimiter=","),
    "pandas.csv": WIDE.to_csv,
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


REFUSED = {
    "two.npz": (lambda file: np.savez(file, a=VECTORS, b=VECTORS), "has 2: a, b"),
    "views.npy": (lambda file: np.save(file, VECTORS.reshape(5, 2, 3)), r"shape \(5, 2, 3\)"),
    "label.csv": (
        lambda file: np.savetxt(file, np.c_[VECTORS, [7, 7, 8, 8, 9]], delimiter=","),
        "last numbers .* may be labels",
    ),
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
