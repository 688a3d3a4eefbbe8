"""Failure to enrol and failure to acquire, by group."""

from dataclasses import dataclass

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, estimate, number, text


@dataclass
class FailureSettings:
    """It needs no keys."""


FAILURES = Schema(
    "failures.csv",
    "each kind of failure, unit and group",
    [
        text("kind", "`failure_to_enrol` or `failure_to_acquire`"),
        text("unit", "`photos`, or `people`, who fail if all their photos of that role do"),
        columns.GROUP,
        number("total", "The photos or people with that role"),
        number("failed", "Those that failed"),
        *estimate("share", "Their share"),
        columns.SUPPORTED,
        number("raised", "1 if the share is clearly above that of the other groups together"),
    ],
)

ANALYSES = [
    Analysis(
        name="failures",
        rule="failures",
        reads=("photos",),
        outputs=(FAILURES,),
        when="detector",
        order=12,
        settings=FailureSettings,
        compute="failure_rates",
        sections="findings",
        findings="findings",
    ),
]
