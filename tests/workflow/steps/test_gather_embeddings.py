import numpy as np
import pytest

from evenface.faces.embeddings_file import read_embeddings, write_embeddings
from evenface.workflow.steps import gather_embeddings
from evenface.workflow.steps.gather_embeddings import GatherEmbeddings


@pytest.mark.parametrize("seed", range(5))
def test_shards_are_merged_in_the_order_of_their_paths(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(gather_embeddings, "BLOCK", 7)
    rng = np.random.default_rng(seed)
    paths = np.array([f"photo {index:02d} é" for index in range(40)])
    vectors, owner = rng.normal(size=(40, 4)), rng.choice([0, 1, 3], 40)
    names = [f"{shard}-of-4" for shard in range(1, 5)]
    files = [tmp_path / "shards" / f"{name}.h5" for name in names]
    for shard, file in enumerate(files):
        rows = rng.permutation(np.flatnonzero(owner == shard))
        blocks = [(np.arange(len(rows)), vectors[rows])] if len(rows) else []
        write_embeddings(file, paths[rows].tolist(), blocks, {"name": "ours"})
    stale = tmp_path / "store" / "1-of-1"
    stale.mkdir(parents=True)

    job = GatherEmbeddings(shards=files, store=stale.parent, embeddings=tmp_path / "embeddings.h5")
    gather_embeddings.run(job)

    whole = read_embeddings(tmp_path / "embeddings.h5")
    assert (whole.paths, whole.model) == (paths.tolist(), {"name": "ours"})
    np.testing.assert_allclose(whole.vectors * whole.norms[:, None], vectors, rtol=1e-5)
    assert not stale.exists()
