"""The columns that describe a face. Left and right are as seen with the face upright."""

from evenface.util.names import CONDITIONS as CONDITIONS

STATUSES = ("ok", "no_face", "unreadable", "missing")
LANDMARKS = [
    f"{point}_{axis}"
    for point in ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
    for axis in "xy"
]
BOX = ["box_left", "box_top", "box_right", "box_bottom"]
CORRECTIONS = ["turned_degrees", "rescaled_bits"]
"""The anticlockwise turn that puts a photo upright, and the bits that it used of 16. 0 is none."""
