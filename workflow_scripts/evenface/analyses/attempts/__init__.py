"""Whom does a deployed system turn away, which attacks get through, and has either risen?"""

from dataclasses import dataclass

from evenface.analyses import Analysis
from evenface.util.schema import Schema, estimate, number, text, value, whole

FIRST_REJECTED, TURNED_AWAY, ATTACK_ACCEPTED = "first_rejected", "turned_away", "attack_accepted"
MAX_IAPAR, MAX_DRIFT = "max_iapar", "max_drift"
MOST_TRIES = 4
"""Transactions that succeed at this try or later are counted together."""


@dataclass
class Settings:
    """The config's keys of these names."""

    period: str = "month"
    reference_until: str = ""


_WHO = (
    text("attribute", "`group`, or an entry of `report_by`"),
    value("group", "Its value, or `all` for everyone", of="attribute"),
)
_RATE = text("rate", "`first_rejected`, `turned_away` or `attack_accepted`")
ATTEMPTS = Schema(
    "attempts.csv",
    "each attribute, group, period and rate that has trials",
    [
        *_WHO,
        text("period", "Its first day, or `all` for the whole log"),
        _RATE,
        whole("people", "The users behind the trials"),
        whole("trials", "Bona fide transactions, or presentations of an attack"),
        whole("errors", "Those that were rejected at first, turned away, or accepted"),
        *estimate("value", "Their share"),
        whole("supported", "1 if enough people and errors stand behind it"),
        whole("standing", "For the whole log, 1 if clearly above the other groups and -1 if below"),
    ],
)
DRIFT = Schema(
    "drift.csv",
    "each attribute, group, rate and period after the reference, if both have trials",
    [
        *_WHO,
        text("period", "Its first day"),
        _RATE,
        *estimate("value", "The period's rate, at the reference's mix of groups"),
        number("reference", "The reference's rate"),
        *estimate("ratio", "The first over the second"),
        whole("raised", "1 if `least_ratio` is above 1, and `ratio` is at least 1.25"),
        number("least_ratio", "The ratio's lower limit, with the 5% shared among all the rows"),
        whole("people", "The users of the period"),
        whole("supported", "1 if enough people and errors stand behind the ratio"),
    ],
)
TRIES = Schema(
    "tries.csv",
    "each attribute and group",
    [
        *_WHO,
        whole("transactions", "Those of bona fide users"),
        *estimate("tries", "Their mean number of attempts, up to the first that is accepted"),
        *(whole(f"at_try_{n}", f"Those accepted at try {n}") for n in range(1, MOST_TRIES)),
        whole("later", "Those accepted at a later try"),
        whole("never", "Those turned away"),
    ],
)
PERIODS = Schema(
    "periods.csv",
    "each period that has attempts",
    [
        text("period", "Its first day"),
        text("length", "`day`, `week`, `month` or `quarter`"),
        text("first_day", "The first day in it that has an attempt"),
        text("last_day", "The last"),
        whole("attempts", "Its rows, attacks included"),
        whole("reference", "1 if later periods are set against it"),
        whole("cut_short", "1 if the log ends before it does"),
    ],
)
ANALYSES = [
    Analysis(
        name="attempts",
        rule="count_attempts",
        scope="log",
        outputs=(ATTEMPTS, DRIFT, TRIES, PERIODS),
        keys={
            "period": {
                "type": "string",
                "enum": ["day", "week", "month", "quarter"],
                "default": "month",
            },
            "reference_until": {"type": "string", "minLength": 1},
        },
        limits={
            MAX_IAPAR: {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
            MAX_DRIFT: {"type": "number", "exclusiveMinimum": 1},
        },
        settings=Settings,
        precheck="periods",
        compute="rates",
        findings="findings",
        checks="checks",
    )
]
