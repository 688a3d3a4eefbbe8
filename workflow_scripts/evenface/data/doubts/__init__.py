"""Doubts about a user's data. Each has one of three outcomes, and none leaves a wrong number.

    resolved   One reading is sensible. It is taken, and a note says how many rows it concerned.
    stop       The readings differ, and so would the answer. An `InputError` names the file, the
               rows, the cause and the key that settles it.
    note       No rate, finding or gate could change.

Each module here holds the checks of one kind of input, as small functions that return their notes.
The workflow, `evenface init` and `evenface.measure` all call them. Where no other key settles a
stop, it is a `Stop`, which the user who knows that the data are right lists under `confirm`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from evenface.errors import InputError


class UnconfirmedError(InputError):
    """The run has met a `Stop` that the data set's `confirm` does not list."""

    stop: "Stop"


@dataclass(frozen=True)
class Stop:
    """A doubt that stops the run unless it is confirmed. Declare it at the top of a module here."""

    name: str
    """The word that goes under `confirm`."""
    meaning: str
    """What a reader of the results must know, as a clause that names no person and no file."""

    def unless_confirmed(self, confirm: Collection[str], message: str) -> None:
        """Raise `UnconfirmedError`. The message gives the file, the rows and the likely cause."""
        if self.name not in confirm:
            error = UnconfirmedError(
                f"{message} If the data are right as they are, add `confirm: [{self.name}]` to the "
                "data set."
            )
            error.stop = self
            raise error


@cache
def stops() -> dict[str, Stop]:
    """Return every `Stop` that a module of this package declares, by its name."""
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    declared = (value for module in modules for value in vars(module).values())
    return {stop.name: stop for stop in declared if isinstance(stop, Stop)}
