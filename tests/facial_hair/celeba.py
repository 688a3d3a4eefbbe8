"""A stand-in for CelebA's folder and its two lists, laid out as they are published."""

import numpy as np
from PIL import Image

HEADER = "5_o_Clock_Shadow Goatee Male Mustache No_Beard Sideburns Young "


def write_celeba(folder, names, people=None, marks=None, absent=()):
    """Each photo shows another beardless man, unless `people` or `marks` say otherwise."""
    images = folder / "img_align_celeba"
    images.mkdir(parents=True)
    rng, identities, rows = np.random.default_rng(0), [], []
    for number, name in enumerate(names):
        if name not in absent:
            Image.fromarray(rng.integers(0, 256, (32, 32), np.uint8)).save(images / name, "PNG")
        identities.append(f"{name} {(people or {}).get(name, 1000 + number)}")
        marked = (marks or {}).get(name, "Male No_Beard").split()
        rows.append(" ".join([name, *(" 1" if key in marked else "-1" for key in HEADER.split())]))
    lists = folder / "identity_CelebA.txt", folder / "list_attr_celeba.txt"
    lists[0].write_text("\n".join(identities) + "\n")
    lists[1].write_text("\n".join([str(len(rows)), HEADER, *rows]) + "\n", newline="\r\n")
    return str(images), *map(str, lists)
