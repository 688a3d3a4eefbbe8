"""Every metric again, from scikit-learn or the plainest loop. It shares no code with evenface."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy import optimize, special, stats
from sklearn import metrics


def threshold(impostors, fmr):
    """The lowest score that, as a threshold, lets through no more than `fmr`."""
    allowed = Fraction(str(fmr)) * len(impostors)
    return min(value for value in set(impostors) if int((impostors > value).sum()) <= allowed)


def most_accurate_threshold(score, same):
    values = np.unique(score)
    candidates = np.r_[-np.inf, (values[1:] + values[:-1]) / 2, np.inf][::-1]
    return candidates[((score > candidates[:, None]) == same).sum(axis=1).argmax()]


def eer(score, same):
    fmr, tpr, _ = metrics.roc_curve(same, score)
    along = np.arange(fmr.size)
    crossing = optimize.brentq(lambda x: np.interp(x, along, fmr + tpr - 1), 0, fmr.size - 1)
    return np.interp(crossing, along, fmr)


def ece(probability, same, bins=15):
    index = np.floor((stats.rankdata(probability) - 0.5) * bins / probability.size)
    return sum(
        np.mean(index == k) * abs(probability[index == k].mean() - same[index == k].mean())
        for k in set(index)
    )


def ks(probability, same):
    return max(abs(np.mean((probability - same) * (probability <= p))) for p in set(probability))


def cllr(ratios, same):
    return (
        np.log2(1 + np.exp(-ratios[same])).mean() + np.log2(1 + np.exp(ratios[~same])).mean()
    ) / 2


def gini(rates):
    differences = [abs(a - b) for a, b in combinations(rates, 2)]
    return np.mean(differences) / (2 * np.mean(rates)) if any(differences) else 0


def worst_group_area(thresholds, groups):
    """The mean over thresholds of the highest share of a group below it, ties counting half."""
    signs = [np.sign(thresholds[:, None] - own) for own in groups]
    return np.max([(sign.mean(axis=1) + 1) / 2 for sign in signs], axis=0).mean()


def held_out(pairs, logits, target):
    """Add what each pair gets from the other folds. Without `logits`, the raw score is used."""
    pairs = pairs.assign(same=pairs.same == 1)
    raw = pairs.score.to_numpy().copy()
    for fold in set(pairs.fold):
        row = raw if logits is None else logits[fold - 1]
        inside = (pairs.fold == fold).to_numpy()
        others, same = row[~inside], pairs.same.to_numpy()[~inside]
        pairs.loc[inside, "score"] = row[inside]
        pairs.loc[inside, "best"] = most_accurate_threshold(others, same)
        pairs.loc[inside, "deployed"] = threshold(others[~same], target)
        if logits is not None:
            pairs.loc[inside, "ratio"] = row[inside] - special.logit(same.mean())
    return pairs


def measure(pairs, target):
    """Return each metric by name and group, for the rows of `held_out` that are given."""
    cut = threshold(pairs.score[pairs.same == 0].to_numpy(), target)
    groups = {"all": pairs, **dict(list(pairs.groupby("group")))}
    values = {
        (name, group): value
        for group, own in groups.items()
        for name, value in _of_group(own, cut, target).items()
    }
    compared = [name for name in groups if name not in ("all", "mixed", "unknown")]
    auroc, fmr, fnmr = (
        np.array([values[name, group] for group in compared])
        for name in ("auroc", f"fmr@{target}", f"fnmr@{target}")
    )
    impostor, genuine = (
        {name: own.score[own.same == kind].to_numpy() for name, own in groups.items()}
        for kind in (False, True)
    )
    overall = {
        "min_auroc": min(auroc),
        "mean_auroc": np.mean(auroc),
        "auc_fpr": worst_group_area(impostor["all"], [genuine[name] for name in compared]),
        "auc_fnr": worst_group_area(-genuine["all"], [-impostor[name] for name in compared]),
        f"threshold@{target}": cut,
        f"fmr_gap@{target}": max(fmr) - min(fmr),
        f"tpr_gap@{target}": max(1 - fnmr) - min(1 - fnmr),
        f"worst_fmr@{target}": max(fmr),
        f"fdr@{target}": 1 - (max(fmr) - min(fmr)) / 2 - (max(fnmr) - min(fnmr)) / 2,
        f"garbe@{target}": (gini(fmr) + gini(fnmr)) / 2,
    }
    for name, rates in (("fmr", fmr), ("fnmr", fnmr)):
        rates = rates if min(rates) else rates * np.nan
        overall[f"{name}_ratio@{target}"] = max(rates) / min(rates)
        overall[f"{name}_max_geomean@{target}"] = max(rates) / stats.gmean(rates)
    return values | {(name, "all"): value for name, value in overall.items()}


def _of_group(own, cut, target):
    score, same = own.score.to_numpy(), own.same.to_numpy()
    both = 0 < same.sum() < same.size
    deployed = own.score > own.deployed
    values = {
        "auroc": metrics.roc_auc_score(same, score) if both else np.nan,
        "eer": eer(score, same) if both else np.nan,
        "accuracy": ((own.score > own.best) == same).mean(),
        f"tpr@{target}": (own.score > cut)[same].mean(),
        f"fnmr@{target}": (own.score <= cut)[same].mean(),
        f"fmr@{target}": (own.score > cut)[~same].mean(),
        f"deployed_fmr@{target}": deployed[~same].mean(),
        f"deployed_fnmr@{target}": (~deployed)[same].mean(),
    }
    if "ratio" in own:
        probability = special.expit(score)
        values |= {
            "log_loss": metrics.log_loss(same, probability, labels=[False, True]),
            "brier": metrics.brier_score_loss(same, probability, labels=[False, True]),
            "ece": ece(probability, same),
            "ks": ks(probability, same),
            "cllr": cllr(own.ratio.to_numpy(), same) if both else np.nan,
        }
    return values
