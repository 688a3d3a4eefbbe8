"""The error that users can mend themselves, and helpers for wording it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad or insufficient input. The message names the cause and the remedy.

    The workflow shows it without a traceback.
    """


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Start the message of an `InputError` with what it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error


@contextmanager
def without_traceback(doing: str, to_install: str = "") -> Iterator[None]:
    """End the process with a message alone if the block fails in a way that users can mend."""
    try:
        yield
    except ModuleNotFoundError as error:
        sys.exit(f"\nevenface: {error}. {to_install}\n")
    except (InputError, OSError) as error:
        sys.exit(f"\nevenface: {error}\n")
    except KeyboardInterrupt:
        print(f"\nevenface: interrupted while {doing}.", file=sys.stderr)
        sys.exit(130)
    except MemoryError as error:
        remedy = "Allow it more, or use less data."
        sys.exit(f"\nevenface: ran out of memory while {doing}. {remedy} {error}\n")


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or lists them all."""
    known = sorted(known)
    nearest = get_close_matches(name.casefold(), known, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}."
