"""The four answers for a reader new to the field: who is failed, by how much, why, what to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

NO_CHANGE = "no group is shown to need a fix, so test again when anything changes"
NO_PROOF = "That does not prove that they are treated alike: a test can miss a gap."


@dataclass(frozen=True)
class Answer:
    """One sentence, and further ones, the most important first."""

    text: str
    further: Sequence[str] = ()

    @property
    def details(self) -> str:
        """The further sentences."""
        return " ".join(self.further)


@dataclass(frozen=True, kw_only=True)
class MarkedGroup:
    """A group whose `rate` is `ratio` times that of the `others` together."""

    kind: str
    """The name of the kind of error, such as `fmr`."""
    attribute: str
    group: str
    rate: float = math.nan
    others: float = math.nan
    ratio: float = math.nan


@dataclass(frozen=True, kw_only=True)
class NamedGroup(MarkedGroup):
    """A group that is clearly failed more often."""

    leads: bool
    """Whether it is the first that the first sentence names for this kind and attribute."""


@dataclass(frozen=True)
class Fix:
    """A calibrator that is advised for the model, and the target at which its effect is told."""

    calibrator: str
    target_fmr: float


@dataclass(frozen=True, kw_only=True)
class Answers:
    """One study's answers, and the threshold at which their rates were measured."""

    dataset: str
    model: str
    who: Answer
    how_much: Answer
    why: Answer
    what_to_do: Answer
    named: Sequence[NamedGroup] = ()
    unsure: Sequence[MarkedGroup] = ()
    """As high as a group must be to be named, but not clearly."""
    spared: Sequence[MarkedGroup] = ()
    """Each is the only one that is spared a kind of error."""
    target_fmr: float
    """NaN for a threshold of the user's."""
    threshold: float
    fix: Fix | None = None

    @property
    def by_question(self) -> dict[str, Answer]:
        """The four, by the keys of `wording.QUESTIONS`."""
        return {
            "who": self.who,
            "how_much": self.how_much,
            "why": self.why,
            "what_to_do": self.what_to_do,
        }


@dataclass(frozen=True)
class Step:
    """Something to do, in the imperative, with sentences on what it would bring and cost."""

    action: str
    further: Sequence[str] = ()
    effect: str = ""
    """A clause that follows the action if there is room."""
    fix: Fix | None = None
