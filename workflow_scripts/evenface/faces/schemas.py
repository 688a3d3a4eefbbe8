"""The schemas of the tables that have a row for every photo."""

from dataclasses import replace

from evenface.faces.columns import BOX, LANDMARKS
from evenface.util.schema import Schema, group, number, person, photo, text

PATH = photo("path", "The photo, as you named it")
_DETECTED = [
    *(number(name, "A landmark's place, in pixels") for name in LANDMARKS),
    *(number(name, "An edge of the face's box, in pixels") for name in BOX),
    number("confidence", "The detector's confidence in the face"),
    number("faces_seen", "The faces that it found in the photo"),
    photo("detail", "More on the status, which may quote the file"),
    number("turned_degrees", "The anticlockwise turn that put the photo upright"),
    number("rescaled_bits", "The bits that it used of 16, if it was brightened"),
]
FACES = Schema(
    "faces.csv",
    "each photo",
    [
        PATH,
        person("identity", "Who is in it"),
        group("group", "Their group"),
        text("role", "With `roles`, whether it enrols or is a probe", optional=True),
        photo("sha256", "The checksum of its file", optional=True),
        text("status", "`ok`, `no_face`, `unreadable` or `missing`"),
        *(replace(column, optional=True) for column in _DETECTED),
    ],
    further_columns=True,
)
PHOTO_CONDITIONS = Schema(
    "conditions.csv",
    "each photo",
    [
        PATH,
        number("yaw", "Degrees that the head is turned to either side"),
        number("roll", "Degrees that the face leans to either side"),
        number("eye_distance", "Pixels between the eyes, as if the head faced the camera"),
        number("sharpness", "Fine detail over coarser detail"),
        number("brightness", "The face's mean luminance, from 0 to 1"),
        number("contrast", "The deviation of the face's grey values over their mean"),
    ],
)
