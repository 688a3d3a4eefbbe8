"""A log whose rows, times, transactions or decisions may not mean what they would be taken for."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.doubts.failure_codes import codes_among, stop_on_codes
from evenface.data.doubts.thresholds import (
    ODD_THRESHOLD,
    check_ties,
    clearly_most,
    in_single_precision,
)
from evenface.data.labels import NO_LABEL
from evenface.data.records import Attempts, Pairs
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key
from evenface.data.times import DAY, SECOND
from evenface.stats.direction import signed
from evenface.util.groups import UNKNOWN
from evenface.util.wording import percent

NO_DECISION = Stop("no_decision", "attempts without a decision count as rejections")
MOSTLY_REJECTED = Stop("mostly_rejected", "the system rejects most attempts of its own users")
SCORES_OVERRULE = Stop("scores_overrule", "attempts are judged by score, and not as was logged")
ODD_TIMES = Stop("odd_times", "a few attempts lie more than a year from all the others")
LONG_TRANSACTIONS = Stop("long_transactions", "transactions go on for hours after an acceptance")
UNUSED_MARKS = Stop("unused_marks", "a column that may mark attacks or retries is not read as that")
NEVER_REJECTED = Stop("never_rejected", "the log holds no rejection, and may list only successes")
REJECTED_UNKNOWN = Stop("rejected_unknown", "most rejections are of attempts without a group")
OF_ATTACKS = re.compile(r"attack|spoof")
OF_TRANSACTIONS = re.compile(r"(^|_)(transaction|txn|session|visit)_?(id|no|number)?$")
ENOUGH_TO_REJECT, FEWEST_REJECTIONS, FAR_MORE_OFTEN = 1000, 30, 5
FEW = 0.01
FEWEST_TIES, COPIES_FOR_A_TIE = 5, 20
"""So many different tries of one user at one time show that the times do not tell tries apart,
unless there are this many times more identical rows."""
ENOUGH_SCORES = 100


def without_repeats(sheet: Sheet, attempts: Attempts, notes: list[str]) -> Attempts:
    """Keep one of the rows that agree in every column, if the times tell a user's tries apart."""
    order = np.lexsort((attempts.time, attempts.identity.codes))
    tied = (np.diff(attempts.time[order]) == 0) & (np.diff(attempts.identity.codes[order]) == 0)
    if not tied.any():
        return attempts
    rows = np.sort(order[np.r_[tied, False] | np.r_[False, tied]])
    columns = [column for name, column in sheet.cells.items() if name != "time"]
    columns += [column for _, column in sheet.others]
    alike = Column.zipped(attempts.time[rows], *(column[rows] for column in columns))
    if not len(copies := np.delete(rows, alike.first_rows())):
        return attempts
    note = f"Rows that repeat another in every column: {len(copies):,} (the first is row "
    note += f"{attempts.row[copies[0]]})."
    different = np.count_nonzero(tied) - len(copies)
    shared = different >= FEWEST_TIES and COPIES_FOR_A_TIE * different >= len(copies)
    if shared or not (attempts.time % (60 * SECOND)).any():
        notes.append(f"{note} Several tries can bear one time in this log, so each of them counts.")
        return attempts
    notes.append(f"{note} Each attempt counts once.")
    return attempts.only(np.delete(np.arange(len(attempts)), copies))


def check_times(sheet: Sheet, attempts: Attempts, confirm: Collection[str]) -> None:
    """Stop on a stray year, which would pass for the log's first or latest period."""
    days, counts = np.unique(attempts.day, return_counts=True)
    for gap in np.flatnonzero(np.diff(days) > np.timedelta64(366, "D")):
        before = counts[: gap + 1].sum() / len(attempts)
        if min(before, 1 - before) <= FEW:
            rows = attempts.day <= days[gap] if before <= FEW else attempts.day > days[gap]
            ODD_TIMES.unless_confirmed(
                confirm,
                f"{sheet}, row {attempts.row[rows][0]}: its day, {attempts.day[rows][0]}, lies "
                f"over a year from the rest of the log ({rows.sum():,} such rows). Correct it.",
            )


def check_transactions(sheet: Sheet, attempts: Attempts, confirm: Collection[str]) -> None:
    """Stop on names that a user's later visits bear again, which would pass for retries."""
    if "transaction" not in sheet.cells:
        return
    order, first = attempts.by_transaction
    time, never = attempts.time[order], np.iinfo(np.int64).max
    got_in = np.where(attempts.accepted[order] & ~attempts.attack[order], time, never)
    last = np.r_[first[1:], len(order)] - 1
    late = time[last] - np.minimum.reduceat(got_in, first) > DAY / 2
    if late.sum() >= max(3, FEW * len(first)):
        rows = attempts.row[order[[first[late][0], last[late][0]]]]
        LONG_TRANSACTIONS.unless_confirmed(
            confirm,
            f"{sheet}, row {rows[1]}: it would be a retry of row {rows[0]}, but comes over 12 "
            f"hours after that user was accepted ({late.sum():,} of {len(first):,} transactions go "
            "on so). Give each visit a transaction of its own.",
        )


def check_marks(
    sheet: Sheet, attempts: Attempts, meanings: Mapping[str, int], confirm: Collection[str]
) -> None:
    """Stop on attacks or retries that would pass for visits, since their column has another name.

    `meanings` are those of the words in a column `attack`.
    """

    def marks_attacks(column: Column[str]) -> bool:
        bona_fide = column.where(lambda text: meanings.get(text.casefold()) == 0)
        return bool(0.5 < bona_fide.mean() < 1)

    def marks_retries(column: Column[str]) -> bool:
        named = column.where(lambda text: text.casefold() not in NO_LABEL)
        visits = np.unique((column.codes * len(attempts) + attempts.identity.codes)[named])
        return named.sum() / 20 < len(visits) < named.sum() and len(column.distinct) > 20

    kinds = ("attack", OF_ATTACKS, marks_attacks), ("transaction", OF_TRANSACTIONS, marks_retries)
    for ours, pattern, fits in kinds:
        for title, column in () if ours in sheet.cells else [*sheet.others, *sheet.cells.items()]:
            if pattern.search(name := column_key(title)) and fits(column):
                UNUSED_MARKS.unless_confirmed(
                    confirm,
                    f"{sheet} has no column '{ours}', so each row would count as a visit by the "
                    f"user. But '{name}' may be that column: set `columns: {{{ours}: {name}}}`.",
                )


def check_rejections(sheet: Sheet, attempts: Attempts, confirm: Collection[str]) -> None:
    """Stop on a log that records a row, or its group, only once the user has got in."""
    rejected, unknown = (
        rows[~attempts.attack] for rows in (~attempts.accepted, attempts.group.holds(UNKNOWN))
    )
    if len(rejected) >= ENOUGH_TO_REJECT and not rejected.any():
        NEVER_REJECTED.unless_confirmed(
            confirm,
            f"In {sheet}, all {len(rejected):,} attempts by users are accepted. If it lists only "
            "the successes, export the failures too.",
        )
    blank, known = rejected[unknown], rejected[~unknown]
    most = known.size and blank.sum() >= max(FEWEST_REJECTIONS, known.sum())
    if most and blank.mean() > FAR_MORE_OFTEN * known.mean():
        REJECTED_UNKNOWN.unless_confirmed(
            confirm,
            f"In {sheet}, {percent(blank.mean())} of the attempts without a group are rejected, "
            f"and {percent(known.mean())} of the others. If a group is recorded only after a "
            "success, each group's rate would be far too low. Fill it in, or use `people`.",
        )


def check_decisions(
    sheet: Sheet, attempts: Attempts, accepted: np.ndarray, settings: DatasetSettings
) -> None:
    """Stop if most users are mostly rejected, as when the decisions are read the wrong way."""
    users, rejected = attempts.identity.codes[~attempts.attack], ~accepted[~attempts.attack]
    tries = np.bincount(users)
    if not clearly_most(np.bincount(users, rejected)[tries > 0] / tries[tries > 0]):
        return
    rejects = f"rejects {percent(rejected.mean())} of the users' own attempts"
    if settings.thresholds:
        ODD_THRESHOLD.unless_confirmed(
            settings.confirm,
            f"In {sheet}, your threshold of {settings.thresholds[0]:g} {rejects}. Correct "
            f"`thresholds`, or set `higher_is_same: {str(not settings.higher_is_same).lower()}`.",
        )
    else:
        MOSTLY_REJECTED.unless_confirmed(
            settings.confirm,
            f"By {sheet}, the system {rejects}. Check that 1 in the column 'accepted' means that "
            "the user got in, and that attacks are marked in a column 'attack'.",
        )


def check_scores(
    sheet: Sheet,
    attempts: Attempts,
    scores: np.ndarray,
    accepted: np.ndarray,
    settings: DatasetSettings,
) -> list[str]:
    """Stop on codes that would pass, on a threshold off the scale, and on ties that move a rate."""
    source, [threshold], higher = str(sheet), settings.thresholds, settings.higher_is_same
    scored = ~np.isnan(scores)

    def comparisons() -> Pairs:
        sides = [Column.full("", len(scores))] * 4 + [attempts.group] * 2
        return Pairs(*sides, ~attempts.attack, attempts.row, scores, attempts.row)[scored]  # type: ignore[call-arg, arg-type]

    codes = [] if settings.no_failed_scores else codes_among(scores[scored])
    if passing := [code for code in codes if signed(code - threshold, higher) >= 0]:
        reason = "far from every other score, and would be accepted."
        stop_on_codes(source, comparisons(), passing, reason, settings.confirm)
    if scored.sum() >= ENOUGH_SCORES and accepted[scored].all():
        low, high = scores[scored].min(), scores[scored].max()
        if min(abs(low - threshold), abs(high - threshold)) > 0.5 * (high - low):
            ODD_THRESHOLD.unless_confirmed(
                settings.confirm,
                f"Your threshold of {threshold:g} accepts every score in {source}, which run from "
                f"{low:g} to {high:g}. Correct `thresholds`.",
            )
    if np.isin(scores, [threshold, in_single_precision(threshold)]).any():
        return check_ties(source, comparisons(), settings)
    return []


def check_agreement(
    sheet: Sheet, by_score: np.ndarray, logged: np.ndarray, confirm: Collection[str]
) -> None:
    """Stop if the threshold does not give the decisions that the log has too."""
    if len(rows := sheet.numbers[by_score != logged]):
        SCORES_OVERRULE.unless_confirmed(
            confirm,
            f"{sheet}, row {rows[0]}: your threshold does not give the decision in the column "
            f"'accepted' ({len(rows):,} such rows). Remove `thresholds` to judge what the system "
            "decided.",
        )
