"""Rows that one of a data set's files has, and another lacks."""

from evenface.data.doubts import Stop

UNLISTED_PEOPLE = Stop("unlisted_people", "people whom the table of people lacks are in no group")
UNSCORED_PAIRS = Stop("unscored_pairs", "labelled pairs that have no score count as failed")
UNLABELLED_PAIRS = Stop("unlabelled_pairs", "scored pairs that have no label are left out")
UNRELATED_SYSTEMS = Stop(
    "unrelated_systems", "two systems are matched by row, and their scores are unrelated"
)
