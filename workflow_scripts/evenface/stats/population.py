"""The config's `population`: each group's weight in the overall FMR that thresholds are set by."""

from collections.abc import Collection, Mapping

from evenface.errors import InputError, suggest
from evenface.util.groups import NOT_IN_GAPS

Population = str | Mapping[str, float]
PAIRS, PEOPLE, EQUAL = "pairs", "people", "equal"


def group_shares(
    population: Population, labels: Collection[tuple[str, str]], paired: Collection[str]
) -> dict[str, float] | None:
    """Return each group's share, or None if everyone's pairs are pooled.

    Args:
        population: `pairs`, `people`, `equal`, one group's name, or a weight for each group.
        labels: each distinct (identity, group) of the study.
        paired: the groups that have impostor pairs.
    """
    known = sorted(set(paired) - {*NOT_IN_GAPS})
    spelling = {name.casefold(): name for name in (*known, PAIRS, PEOPLE, EQUAL)}
    if isinstance(population, str) and population not in known:
        population = spelling.get(population.casefold(), population)
    if population == PAIRS or (population == PEOPLE and not known):
        return None
    if not known:
        raise InputError(
            "`population` weighs groups, but no known group has impostor pairs. Label the groups, "
            "or set `population: pairs`."
        )
    if population == EQUAL:
        weights = dict.fromkeys(known, 1.0)
    elif population == PEOPLE:
        if not all(identity for identity, _ in labels):
            raise InputError(
                "`population: people` counts each group's people, but some are not named. Add "
                "the identities, or give each group's share, as in `population: {a: 0.7, b: 0.3}`."
            )
        weights = dict.fromkeys(known, 0.0)
        for _, group in labels:
            if group in weights:
                weights[group] += 1
    else:
        weights = {}
        for typed, weight in (
            {population: 1.0} if isinstance(population, str) else population
        ).items():
            group = typed if typed in known else spelling.get(typed.casefold(), typed)
            weights[group] = weights.get(group, 0.0) + weight
        for group in weights.keys() - known:
            if (
                weights[group]
                and group not in NOT_IN_GAPS
                and any(group == labelled_group for _, labelled_group in labels)
            ):
                raise InputError(
                    f"`population` names '{group}', which has no impostor pairs to judge on. That "
                    "takes two of its people, and for a calibrator two in one fold. Add people, or "
                    "lower `folds`."
                )
            if isinstance(population, str) or weights[group]:
                choices = [*known, PAIRS, PEOPLE, EQUAL] if isinstance(population, str) else known
                raise InputError(
                    f"`population` names '{group}', which is no group with impostor pairs. "
                    f"{suggest(group, choices)}"
                )
    if not (total := sum(weights.values())):
        raise InputError("`population` gives every group a share of 0. Raise one.")
    return {group: weight / total for group, weight in weights.items() if weight}
