"""The six training losses. LCP is the paper's logically consistent prediction loss.

P_ex and P_d are frequencies among the batch's photos with an attribute, averaged over the
attributes that have such a rule. An exclusive pair counts once, under its earlier attribute.
`lcp` and `lcp_lc` follow half of BCE's gradient, and Adam all but undoes the half.

`lcp_soft` adds the chance that a group is empty, because predicting nothing breaks no other rule.
Its default weights were chosen by refitting the last layer of `bce`.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from evenface.facial_hair import logic
from evenface.facial_hair.settings import Variant


class Loss(nn.Module):
    """The loss that `settings` names. `shares` is each attribute's share of training positives."""

    clashes: Tensor
    needs: Tensor
    completes: Tensor
    class_weights: Tensor

    def __init__(self, settings: Variant, shares: np.ndarray) -> None:
        super().__init__()
        self.settings = settings
        for name, values in {
            "clashes": logic.CLASHES,
            "needs": logic.NEEDS,
            "completes": logic.COMPLETES,
            "class_weights": moon_weights(shares),
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return a batch's loss, and the consistency term in it (NaN if it has none).

        A label of NaN is not known, and costs nothing.
        """
        name, known, labels = self.settings.loss, ~labels.isnan(), labels.nan_to_num()
        errors = binary_cross_entropy_with_logits(logits, labels, reduction="none") * known
        if name == "bce_moon":
            errors = errors * torch.where(labels > 0, self.class_weights[1], self.class_weights[0])
        elif name == "focal":
            log_missed = nn.functional.logsigmoid(logits * (1 - 2 * labels))
            errors = errors * (self.settings.focal_gamma * log_missed).exp()
        if not name.startswith("lcp"):
            return errors.mean(), logits.new_full((), torch.nan)
        weight = self.settings.soft_weight if name == "lcp_soft" else self.settings.lcp_weight
        term = self.consistency(logits)
        return (1 - weight) * errors.mean() + weight * term, term

    def consistency(self, logits: Tensor) -> Tensor:
        """Return the paper's equation 5. Only `lcp_soft` leaves it a gradient."""
        settings = self.settings
        name, threshold = settings.loss, settings.logit_threshold
        if name == "lcp_soft":
            positive = logits.sigmoid()
        elif name == "lcp_lc":
            positive = logic.compensate(logits, threshold).float()
        else:
            positive = (logits > threshold).float()
        clashing = _frequency(positive, 1 - _none_of(positive, self.clashes), self.clashes)
        unmet = _frequency(positive, _none_of(positive, self.needs), self.needs)
        if name != "lcp_soft":
            return (settings.lcp_alpha * clashing + settings.lcp_beta * unmet) ** 2
        # Predicting nothing breaks neither kind of rule, so a gradient would lead there.
        empty = _none_of(positive, self.completes).mean()
        return (
            settings.lcp_alpha * clashing + settings.soft_beta * unmet + settings.soft_gamma * empty
        ) ** 2


def moon_weights(shares: np.ndarray) -> np.ndarray:
    """Return each attribute's weight for negatives and for positives, as two rows.

    As in Rudd et al., "MOON", the commoner class is scaled down to weigh as much as the rarer.
    An attribute with one class only is left alone, since a weight of 0 would leave it untrained.
    """
    classes = np.stack([1 - shares, shares])
    rarer = classes.min(axis=0)
    return np.divide(rarer, classes, out=np.ones_like(classes), where=rarer > 0)


def _none_of(positive: Tensor, lists: Tensor) -> Tensor:
    """Return, for each photo and list, the chance that none of the list is positive."""
    return (1 - positive[:, None, :] * lists).prod(dim=2)


def _frequency(positive: Tensor, broken: Tensor, lists: Tensor) -> Tensor:
    """Return equation 4: over the rules, the mean of P(broken | the rule's attribute).

    The number of photos with the attribute is a constant of the batch, or the network could lower
    the frequency by predicting it more often. It is at least 1, or an attribute that no photo has
    would weigh as much as any other.
    """
    has_rule = lists.amax(dim=1)
    by_attribute = (positive * broken).sum(dim=0) / positive.detach().sum(dim=0).clamp(min=1)
    return (by_attribute * has_rule).sum() / has_rule.sum()
