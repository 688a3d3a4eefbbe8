"""Every pair of a table of photos written out, and rates counted on that list with pandas."""

from bisect import bisect_left

import numpy as np
import pandas as pd


def people_of(seed, sizes=(("a", 30), ("b", 14), ("c", 8)), photos=(1, 7), dimensions=12):
    """Return a table of photos and their vectors. Later groups look more alike."""
    rng = np.random.default_rng(seed)
    group = np.repeat(range(len(sizes)), [size for _, size in sizes])
    person = rng.permutation(np.arange(len(group)).repeat(rng.integers(*photos, len(group))))
    faces = rng.normal(size=(len(group), dimensions))
    faces[:, 0] += group
    table = pd.DataFrame({"identity": [f"p{one}" for one in person]})
    table["group"] = [sizes[index][0] for index in group[person]]
    table["glasses"] = rng.choice(["yes", "no"], len(person))
    return table, faces[person] + 0.6 * rng.normal(size=(len(person), dimensions))


def all_pairs(table, vectors, across=False):
    """Return the genuine pairs, and the impostor pairs within groups or, if asked, across."""
    vectors = vectors.astype(np.float32).astype(float)
    unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    unit = unit.astype(float)
    (group, names), person = pd.factorize(table["group"]), pd.factorize(table["identity"])[0]
    known = (table["group"] != "unknown").to_numpy()
    wanted = (group[:, None] == group) | (person[:, None] == person)
    a, b = np.nonzero(np.triu(wanted | (across & known[:, None] & known), 1))
    cell = np.where(group[a] == group[b], group[a], len(names))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "same": person[a] == person[b],
            "group": pd.Categorical.from_codes(cell, [*names, "mixed"]),
            "score": (unit @ unit.T)[a, b],
        }
    )


def shares_of(population, table):
    """Return each group's weight, or None for `pairs`."""
    people = table[table["group"] != "unknown"].groupby("group")["identity"].nunique()
    if population == "pairs":
        return None
    if isinstance(population, str):
        population = {"people": people, "equal": people * 0 + 1}.get(population, {population: 1})
    return pd.Series(population) / pd.Series(population).sum()


def threshold(pairs, target, shares):
    """Return the highest impostor score that cannot match as well without passing the target."""
    impostors, scores = ~pairs["same"].to_numpy(), pairs["score"].to_numpy()
    group = pd.Categorical(pairs["group"])
    of_groups = {name: scores[impostors & (group == name)] for name in group.categories}
    if shares is None:
        shares = {name: len(own) / np.count_nonzero(impostors) for name, own in of_groups.items()}

    def passes_target(score):
        rates = (
            shares.get(name, 0) * np.count_nonzero(own >= score) / len(own)
            for name, own in of_groups.items()
            if len(own)
        )
        return sum(rates) > target * (1 + 1e-9)

    falling = np.sort(scores[impostors])[::-1]
    return falling[bisect_left(falling, True, key=passes_target)]


def counts(pairs, at):
    """Return the four counts of everyone and each group."""
    same, match = pairs["same"].to_numpy(), pairs["score"].to_numpy() > at + 1e-13
    kinds = {"impostors": ~same, "false_matches": ~same & match}
    kinds |= {"genuine": same, "false_non_matches": same & ~match}
    group = pd.Categorical(pairs["group"])
    found = {
        kind: [np.count_nonzero(own & (group == name)) for name in group.categories]
        for kind, own in kinds.items()
    }
    found = pd.DataFrame(found, list(group.categories))
    found = found[found.any(axis=1)]
    found.loc["all"] = found.sum()
    return found


def check(points, pairs, shares):
    """Assert that the rows of one method and one attribute are those of these pairs."""
    assert len(points)
    for target, rows in points.groupby("target_fmr"):
        rows, at = rows.set_index("group"), threshold(pairs, target, shares)
        np.testing.assert_allclose(rows["threshold"], at, atol=1e-12, rtol=0)
        expected = counts(pairs, at)
        assert rows[list(expected)].to_dict() == expected.to_dict()
        fmr = expected["false_matches"] / expected["impostors"]
        everyone = fmr["all"] if shares is None else (fmr * shares).sum()
        np.testing.assert_allclose(rows["fmr"]["all"], everyone)
