"""Which of a photo's faces is taken: the data set's key `face`."""

import numpy as np

from evenface.faces.records import FACE_RULES

FAR_SMALLER = 0.55
"""A face is far smaller than another if its side is under this share of the other's."""

WHOLE = 0.9
"""A face is whole if its landmarks, and this share of its box, lie in the photo."""


class FaceChooser:
    """Applies one rule to every look at one photo."""

    def __init__(self, rule: str) -> None:
        self.rule = rule
        self.agreeing: tuple[str, ...] = FACE_RULES
        """The rules that would have made the same choices so far."""

    def __call__(self, faces: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return one of a detector's rows, which are in the pixels of a photo of `size`."""
        if len(faces) == 1:
            return faces[0]
        choices = _choices(faces, np.array(size))
        taken = choices[self.rule]
        self.agreeing = tuple(rule for rule in self.agreeing if choices[rule] == taken)
        return faces[taken]


def _choices(faces: np.ndarray, size: np.ndarray) -> dict[str, np.intp]:
    """Return the row that each rule takes."""
    corners, landmarks = faces[:, :4].reshape(-1, 2, 2), faces[:, 4:14].reshape(-1, 5, 2)
    offset = np.hypot(*(corners.mean(axis=1) - size / 2).T)
    area, visible = _area(corners), _area(corners.clip(0, size))
    whole = (visible >= WHOLE * area) & ((landmarks >= 0) & (landmarks < size)).all(axis=(1, 2))
    far_smaller = area < FAR_SMALLER**2 * area[whole].max(initial=0)
    return {
        "auto": np.where(far_smaller, np.inf, offset).argmin(),
        "central": offset.argmin(),
        "largest": visible.argmax(),
    }


def _area(corners: np.ndarray) -> np.ndarray:
    return (corners[:, 1] - corners[:, 0]).prod(axis=1)
