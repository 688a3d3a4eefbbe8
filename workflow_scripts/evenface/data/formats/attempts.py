"""The `attempts` format: the log of a deployed system, with a row for each try by a user."""

import re

import numpy as np

from evenface.data.cells import as_arrow, as_number
from evenface.data.columns import Column
from evenface.data.doubts import attempts as doubts
from evenface.data.labels import NO_LABEL, GroupNames
from evenface.data.people_table import PHOTO, add_people
from evenface.data.records import Attempts, Dataset
from evenface.data.score_files import REMEDY
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, check_spread_columns, column_key, read_sheet
from evenface.data.times import read_times
from evenface.data.values import MISSING, YES_NO, in_usual_width, names, numbers
from evenface.errors import InputError
from evenface.stats.direction import signed

YES = "t y ok pass passed accept accepted success successful succeeded match matched verified "
YES += "approve approved allow allowed grant granted"
NO = "f n fail failed failure reject rejected nomatch nonmatch mismatch notmatched notverified "
NO += "unsuccessful deny denied decline declined refused error timeout noface fta"
ACCEPTED = YES_NO | dict.fromkeys(YES.split(), 1) | dict.fromkeys(NO.split(), 0)
"""The words for `accepted`, in lower case and with nothing between their parts."""
ATTACKS = "t y attack spoof fake pa print printed photo replay video screen mask deepfake injection"
ATTACK = YES_NO | dict.fromkeys(ATTACKS.split(), 1)
ATTACK |= dict.fromkeys(("f", "n", "bonafide", "genuine", "live", "real", *NO_LABEL), 0)


def read(settings: DatasetSettings) -> Dataset:
    """Read the log that `settings` describes."""
    sheet, notes = _read_table(settings), list[str]()
    sheet.cells["identity"] = names(sheet, "identity")
    group_by = [*map(column_key, settings.group_by)]
    if group_by == ["group"] and "group" not in sheet.cells:
        group_by = []
        notes.append("The log has no column 'group', so no groups are compared.")
    times = read_times(sheet, "time", settings.time_zone, settings.date_order)
    attack = np.zeros(len(sheet.numbers), bool)
    if "attack" in sheet.cells:
        attack = _meanings(sheet, "attack", ATTACK, "attack or bona fide").array(dtype=bool)
    if attack.all():
        raise InputError(f"In {sheet}, every row is an attack. Mark the users' own tries with 0.")
    attempts = Attempts(
        identity=sheet.filled("identity"),
        group=GroupNames().of_rows(sheet, group_by),
        columns={name: names(sheet, name) for name in settings.named_columns if name != "group"},
        time=times.instants,
        day=times.days,
        transaction=_transactions(sheet),
        accepted=attack,  # until it is decided, which takes the other columns
        attack=attack,
        row=sheet.numbers,
    )
    doubts.check_marks(sheet, attempts, ATTACK, settings.confirm)
    attempts.accepted = _decisions(sheet, attempts, settings, notes)
    attempts = doubts.without_repeats(sheet, attempts, notes)
    doubts.check_times(sheet, attempts, settings.confirm)
    doubts.check_transactions(sheet, attempts, settings.confirm)
    doubts.check_rejections(sheet, attempts, settings.confirm)
    return Dataset([], notes=notes, attempts=attempts)


def _read_table(settings: DatasetSettings) -> Sheet:
    named = [name for name in settings.label_columns if name != "group"]
    required: list[str | tuple[str, ...]] = ["identity", "time", ("accepted", "score")]
    sheet = read_sheet(
        settings.table,
        required if settings.people else [*required, *named],
        settings.columns,
        ["date", "transaction", "attack", *settings.label_columns],
        header=settings.header,
        header_key="header",
        keep_others=True,
        one_of_several=bool(settings.people),
    )
    if settings.people:
        tables = [sheet, add_people(sheet, settings, PHOTO)]
        check_spread_columns(tables, settings.columns, [n for n in named if n not in sheet.cells])
    if "date" in sheet.cells and re.match(r"\d\d?:\d\d", sheet.cells["time"][0]):
        sheet.cells["time"] = Column.zipped(sheet.cells["date"], sheet.cells["time"]).map(" ".join)
    return sheet


def _meanings(sheet: Sheet, column: str, meanings: dict[str, int], words: str) -> Column[int]:
    def meaning(text: str) -> int:
        number = as_number(text)
        word = f"{number:.0f}" if number.is_integer() else in_usual_width(text).casefold()
        word = word if word in meanings else re.sub(r"(?<=[a-z])[\s_-]+", "", word)
        if word not in meanings:
            raise InputError(f"{column} is '{text}'. Write 1 or 0, true or false, or {words}.")
        return meanings[word]

    return sheet.converted(column, meaning)


def _transactions(sheet: Sheet) -> np.ndarray:
    """Number the transactions' names. A row without one gets a number of its own."""
    import pyarrow as pa
    import pyarrow.compute as pc

    alone = -1 - np.arange(len(sheet.numbers))
    if "transaction" not in sheet.cells:
        return alone
    typed = pc.utf8_trim_whitespace(as_arrow(sheet.cells["transaction"]).cast(pa.large_string()))
    coded = typed.fill_null("").dictionary_encode()
    unnamed = pc.is_in(pc.utf8_lower(coded.dictionary), pa.array(NO_LABEL, pa.large_string()))
    codes = coded.indices.to_numpy()
    return np.where(unnamed.to_numpy(zero_copy_only=False)[codes], alone, codes)


def _decisions(
    sheet: Sheet, attempts: Attempts, settings: DatasetSettings, notes: list[str]
) -> np.ndarray:
    """Return which attempts were accepted: as the log says, or by their scores."""
    if not settings.thresholds:
        if "accepted" not in sheet.cells:
            raise InputError(
                f"{sheet} has scores, and no column 'accepted'. Give the threshold that the system "
                "used, as in `thresholds: [0.8]`, or name the column of its decisions."
            )
        accepted = _as_logged(sheet, settings, notes)
        doubts.check_decisions(sheet, attempts, accepted, settings)
        return accepted
    if "score" not in sheet.cells:
        raise InputError(f"{sheet} has no column 'score'. Name yours, or remove `thresholds`.")
    if len(settings.thresholds) > 1:
        raise InputError("A log was made at one threshold. Give that alone under `thresholds`.")
    scores = numbers(sheet, "score", REMEDY, MISSING)
    failed = np.isnan(scores) | np.isin(scores, settings.failed_scores)
    if failed.any():
        notes.append(
            f"Attempts without a score: {failed.sum():,} of {len(failed):,} (the first in row "
            f"{sheet.numbers[failed.argmax()]}). They are failed captures, and count as rejections."
        )
    scores = np.where(failed, np.nan, scores)
    margin = signed(scores - settings.thresholds[0], settings.higher_is_same)
    accepted = margin >= 0 if "=" in settings.match_rule else margin > 0
    notes += doubts.check_scores(sheet, attempts, scores, accepted, settings)
    if "accepted" in sheet.cells:
        logged = _as_logged(sheet, settings, [])
        doubts.check_agreement(sheet, accepted, logged, settings.confirm)
    doubts.check_decisions(sheet, attempts, accepted, settings)
    return accepted


def _as_logged(sheet: Sheet, settings: DatasetSettings, notes: list[str]) -> np.ndarray:
    undecided = dict.fromkeys(MISSING, -1)
    decisions = _meanings(sheet, "accepted", ACCEPTED | undecided, "pass or fail")
    if len(rows := sheet.numbers[decisions.holds(-1)]) and not settings.thresholds:
        doubts.NO_DECISION.unless_confirmed(
            settings.confirm,
            f"{sheet}, row {rows[0]}: accepted is empty ({len(rows):,} such rows). If these are "
            "failed captures, they count as rejections. If they are no attempts, remove them.",
        )
        notes.append(f"Attempts without a decision: {len(rows):,}. They count as rejections.")
    return decisions.holds(1)
