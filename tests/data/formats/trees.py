"""Stand-ins for the public data sets: their makers' layouts, made-up names and empty photos."""

import pickle
from itertools import product

from evenface.data.formats import read_dataset
from evenface.data.settings import DatasetSettings

RACES = ("African", "Asian", "Caucasian", "Indian")


def read(format, seed=0, **settings):
    paths = {key: str(value) for key, value in settings.items() if hasattr(value, "parent")}
    return read_dataset(DatasetSettings.of(settings | paths | {"format": format}), seed)


def touch(folder, names):
    files = [folder / name for name in names]
    for parent in {file.parent for file in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for file in files:
        file.write_bytes(b"")
    return folder


def write(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file


def demogpairs(images, metadata, people=100, photos=18):
    for race, sex in product(("Asian", "Black", "White"), ("Females", "Males")):
        names = [
            f"{race}_{sex}_{p}/{n:03d}.jpg".lower() for p in range(people) for n in range(photos)
        ]
        touch(images, names)
        rows = [f"{('CWF    ', 'VGGFace2')[at % 2]}\t{name}" for at, name in enumerate(names)]
        write(metadata / f"{race}_{sex}.txt", ["db_code image_path", *rows])


def lfw_rows(images, prefix, run):
    """Ten folds, each of `run` genuine and then `run` impostor rows, and their photos."""
    rows = []
    for fold in range(10):
        names = [f"{prefix}{fold}_{n}" for n in range(run)]
        rows += [f"{name}\t1\t12" for name in names]
        rows += [f"{name}\t1\t{names[at - 1]}\t12" for at, name in enumerate(names)]
        touch(images, [f"{name}/{name}_{shot:04d}.jpg" for name in names for shot in (1, 12)])
    return rows


def lfw(images, pairs, run=3):
    write(pairs, [f"10\t{run}", *lfw_rows(images, "Person_", run)])


def rfw(test, run=3):
    for race in RACES:
        rows = lfw_rows(test / "data" / race, f"m.0{race[:2].lower()}_", run)
        write(test / "txts" / race / f"{race}_pairs.txt", rows)


def calfw(images, pairs, run=3):
    genuine, impostor = [], []
    for fold, n in product(range(1, 11), range(run)):
        name, other = f"Person_{fold}_{n}", f"Person_{fold}_{(n + 1) % run}"
        genuine += [f"{name}_0001.jpg {fold}", f"{name}_0002.jpg {fold}"]
        impostor += [f"{name}_0001.jpg 0", f"{other}_0002.jpg 0"]
    touch(images, [line.split()[0] for line in genuine])
    write(pairs, genuine + impostor)


def cfp(folder, people=2):
    """`people` in each of ten folds, with three frontal photos and two profiles each."""
    for letter, view, shots in ("F", "frontal", 3), ("P", "profile", 2):
        names = [
            f"Data/Images/{person:03d}/{view}/{shot:02d}.jpg"
            for person, shot in product(range(1, 10 * people + 1), range(1, shots + 1))
        ]
        touch(folder, names)
        rows = [f"{number} ../{name}" for number, name in enumerate(names, 1)]
        write(folder / f"Protocol/Pair_list_{letter}.txt", rows)
        for fold, (name, step) in product(range(10), [("same", 0), ("diff", 1)]):
            first = fold * people
            couples = [(first + n, first + (n + step) % people) for n in range(people)]
            rows = [f"{3 * a + 1},{shots * b + 2}" for a, b in couples]
            write(folder / f"Protocol/Split/F{letter}/{fold + 1:02d}/{name}.txt", rows)
    return folder


def bin_content(pairs=40):
    images = [b"\xff\xd8\xff\xe0 image %d" % n for n in range(2 * pairs)]
    return images, [n % 2 == 0 for n in range(pairs)]


def insightface_bin(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps(bin_content(), protocol=2))


def bupt(images, sex_table, people=4, photos=2):
    """Even-numbered people are men."""
    rows = []
    for race, person in product(RACES, range(people)):
        identity = f"m.0{race[:2].lower()}_{person}"
        touch(images, [f"{race}/{identity}/{n}-FaceId-0.jpg" for n in range(photos)])
        rows.append(f"{identity},{('male', 'female')[person % 2]}")
    write(sex_table, ["identity,sex", *rows])


def ba_test(images, table, people=4, photos=2):
    rows = []
    for identity, (race, male, _) in enumerate(product(range(4), (1, -1), range(people))):
        races = ",".join("1" if at == race else "-1" for at in range(4))
        rows += [
            f"n{identity:06d}/{n:04d}_01.jpg,{identity},{male},1,-1,-1,{races}"
            for n in range(photos)
        ]
    touch(images, [row.partition(",")[0] for row in rows])
    write(
        table, ["Filename,Identity,Male,Young,Middle_Aged,Senior,White,Black,Indian,Asian", *rows]
    )
