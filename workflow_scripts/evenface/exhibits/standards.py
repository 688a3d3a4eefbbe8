"""The standards that `gate.standard` can name: the limits that they set, and what else they ask."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Standard:
    """The requirements of one standard on the performance of face recognition."""

    title: str
    limits: Mapping[str, float]
    """By the gate's keys."""
    of_everyone: tuple[str, ...]
    """The limits that it sets on everyone's rate alone. Its ratios hold each group to that."""
    attributes: Mapping[str, tuple[str, ...]]
    """Those that it names, each with the words by which a column's name is known to hold it."""
    untested: Mapping[str, tuple[str, float | None]]
    """What it requires and evenface does not test: a description, and the limit if it has one."""


STANDARDS = {
    "sp800-63a-4": Standard(
        title="NIST SP 800-63A-4, section 3.11",
        limits={
            "max_fmr": 0.0001,
            "max_fnmr": 0.01,
            "max_fmr_over_everyone": 1.25,
            "max_fnmr_over_everyone": 1.25,
            "max_fpir": 0.001,
            "max_iapar": 0.07,
        },
        of_everyone=("max_fmr", "max_fnmr", "max_fpir", "max_iapar"),
        attributes={
            "sex": ("sex", "gender"),
            "age": ("age",),
            "skin tone": ("skin", "skintone", "fitzpatrick", "monk"),
        },
        untested={
            "gallery_share": ("The search's gallery, as a share of the real one, at least", 0.9),
            "iso_19795_1": ("Testing by ISO/IEC 19795-1", None),
            "iso_19795_10": ("Testing of groups by ISO/IEC 19795-10", None),
            "iso_30107_3": ("Testing of attack detection by ISO/IEC 30107-3", None),
        },
    )
}
