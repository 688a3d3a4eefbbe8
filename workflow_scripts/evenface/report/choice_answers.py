"""The choice between systems in words: which to take, by how much, and who loses by it."""

from collections.abc import Iterator

from evenface.exhibits.answers import Answer
from evenface.exhibits.disparities import PAIR_ERRORS
from evenface.exhibits.findings import Duel
from evenface.report.choice import Choice
from evenface.util.groups import ALL
from evenface.util.wording import MOST_QUOTED, listed, percent_or_none, quoted, sentence

UNNAMED_PAIRS = (
    "The list does not say whose photos they are. So this takes every pair as independent, and "
    "may seem surer than it is."
)


def which(choice: Choice) -> Answer:
    """Return the decision, and what it rests on."""
    text, further = _taken(choice) if choice.chosen else _open(choice)
    if excluded := [name for name in choice.rows.index if name not in choice.candidates]:
        further.append(f"The limits that were set rule out {quoted(excluded)}.")
    if all(results.nameless for results in choice.studies.values()):
        further.append(UNNAMED_PAIRS)
        text += ", as far as this list of pairs can show" if choice.chosen else ""
    return Answer(sentence(text), tuple(further))


def _taken(choice: Choice) -> tuple[str, list[str]]:
    leader, rival, gate = choice.leader, choice.rival, choice.rows["gate"][choice.leader]
    if len(choice.studies) > 2:
        text, best = f"take '{leader}'", "the best"
    elif leader == choice.baseline:
        text, best = (
            f"keep '{leader}', and do not switch to '{rival}'",
            f"better than '{rival}'",
        )
    else:
        text, best = f"switch from '{rival}' to '{leader}'", f"better than '{rival}'"
    if gate == "failed":
        text = f"'{leader}' is clearly {best}, but do not release it yet: it breaks a limit too"
    elif gate == "unproven":
        text += ", once more data show that it meets the limits"
    if not (beaten := choice.candidates[1:]):
        return text, []
    return text, [f"At equal wrong matches, it turns away fewer people than {quoted(beaten)}."]


def _open(choice: Choice) -> tuple[str, list[str]]:
    leader, further = choice.leader, []
    duels = {other: choice.duel(other) for other in choice.undecided}
    if apart := [other for other, duel in duels.items() if not (duel and duel.comparable)]:
        text = f"'{leader}' cannot be compared with {quoted(apart)}"
        further.append("Too few pairs, or tied scores, keep them from equal wrong matches.")
    else:
        text = f"{quoted([leader, *choice.undecided])} are too close to call"
    if behind := [other for other in choice.candidates[1:] if other not in choice.undecided]:
        further.append(f"'{leader}' is clearly better than {quoted(behind)}.")
    if choice.rows["gate"][leader] == "failed":
        further.append("Do not release any yet: each one breaks a limit.")
    return f"no system is clearly best: {text}", further


def how_much(choice: Choice) -> Answer:
    """Return how many people the leader rejects, beside the rival and the runner-up."""
    leader, *others = dict.fromkeys([choice.leader, choice.rival, *choice.candidates[:2]])
    fnmr = choice.rows["fnmr"]
    against = listed([f"{percent_or_none(fnmr[other])} for '{other}'" for other in others])
    text = (
        f"Set for {percent_or_none(choice.target)} wrong matches, '{leader}' turns away "
        f"{percent_or_none(fnmr[leader])} of the attempts by the right person, "
        f"against {against}."
    )
    worst = [
        f"{percent_or_none(row['worst_fmr'])} with '{name}' (in '{row['worst_fmr_group']}')"
        for name, row in choice.rows.loc[[leader, choice.rival]].iterrows()
        if row["worst_fmr"] > 0 and choice.studies[str(name)].has_gaps
    ]
    further = [f"The worst group's wrong matches are {', and '.join(worst)}."] if worst else []
    return Answer(text, tuple(further))


def who_loses(choice: Choice) -> Answer:
    """Return who is clearly worse off with the leader than with another system."""
    leader, rival, duel = choice.leader, choice.rival, choice.duel(choice.rival)
    subject = f"with '{leader}' in place of '{rival}'"
    if not (duel and duel.comparable):
        text, further = "this test cannot say, since it could not compare them", []
    elif losses := _losses(choice, duel):
        text, further = f"{subject}, {losses}", list(_changes(choice, duel))
    elif choice.studies[leader].has_gaps:
        text = f"no group is shown to be worse off {subject}"
        further = []
    else:
        text, further = "this test cannot say, since it has no groups to compare", []
    further += _lesser_losses(choice)
    for other in choice.rows.index.drop([leader, rival])[:MOST_QUOTED]:
        if losses := _losses(choice, choice.duel(other)):
            further.append(sentence(f"with '{leader}' in place of '{other}', {losses}"))
    if losses := _losses(choice, choice.duel(rival, own_thresholds=True)):
        further.append(f"At the thresholds that you gave, {losses}: see the findings in full.")
    return Answer(sentence(text), tuple(further))


def _lesser_losses(choice: Choice) -> Iterator[str]:
    for (rate, wording), groups in choice.rises.items():
        yield wording.format(errors=PAIR_ERRORS[rate].title, groups=quoted(groups))


def _losses(choice: Choice, duel: Duel | None) -> str:
    verb = "seem to be" if choice.studies[choice.leader].nameless else "are"
    clauses = []
    for rate, groups in duel.worse.items() if duel else ():
        places = ["overall"] if ALL in groups else []
        if named := [group for group in groups if group != ALL]:
            places.append(f"in {quoted(named)}")
        if places:
            suffers = PAIR_ERRORS[rate].suffers
            clauses.append(f"people {listed(places)} {verb} {suffers} more often")
    return ", and ".join(clauses)


def _changes(choice: Choice, duel: Duel) -> Iterator[str]:
    for rate, groups in duel.worse.items():
        before, after = (choice.rates[name][rate] for name in (choice.rival, choice.leader))
        each = [
            f"from {percent_or_none(before[g].value)} to {percent_or_none(after[g].value)} in '{g}'"
            for g in groups[:MOST_QUOTED]
            if g != ALL and g in before and g in after
        ]
        if each:
            yield f"{PAIR_ERRORS[rate].title} go {listed(each)}."
