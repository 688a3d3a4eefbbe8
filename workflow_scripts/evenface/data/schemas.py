"""The schemas of the list of pairs, and of the account of where each pair went."""

from evenface.util.schema import Schema, group, number, person, photo, whole

PAIRS = Schema(
    "pairs.csv",
    "each pair of the balanced list, or of your own",
    [
        photo("path_a", "One photo. With `roles`, the enrolment photo"),
        photo("path_b", "The other"),
        person("identity_a", "Who is in the first"),
        person("identity_b", "Who is in the second"),
        group("group", "The group of both, or `mixed` or `unknown`"),
        whole("same", "1 for a genuine pair, 0 for an impostor pair"),
        whole("fold", "Its fold, from 1"),
        group("group_a", "The first photo's group"),
        group("group_b", "The second photo's group"),
        number("score", "The score that came with it", optional=True),
        number("weight", "With `compare`, the pairs that it stands for", optional=True),
        whole("usable", "0 if a photo or the score failed"),
    ],
)
PAIR_COUNTS = Schema(
    "pair_counts.csv",
    "each group",
    [
        group("group", "The group. `all` is everyone"),
        number("possible", "Made pairs: the genuine pairs that the photos allow", optional=True),
        number("failed_photo", "Made pairs: those lost to a failed photo", optional=True),
        number("left_out", "Made pairs: those left out for a cap or for balance", optional=True),
        number("genuine", "The genuine pairs that were scored"),
        number("impostor", "The impostor pairs that were scored"),
        number("capped_identities", "Made pairs: the people who reached the cap", optional=True),
        number("failed_genuine", "Your list: the genuine pairs that failed", optional=True),
        number("failed_impostor", "Your list: the impostor pairs that failed", optional=True),
        number("identities", "Your list: its people", optional=True),
        number("shared_identities", "Your list: its people in several folds", optional=True),
    ],
)
