"""The config that `evenface init` drafts, with what it found in the data and what it guessed."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

import yaml

NAME = "data"
"""Of the data set. That of its file might be a person's, and would show in every report."""
WIDTH = 100


@dataclass
class Draft:
    """`keys` are the data set's, and `of_run` the whole run's. Each has its reason in `reasons`."""

    keys: dict[str, Any] = field(default_factory=dict)
    of_run: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    offers: dict[str, tuple[Any, str]] = field(default_factory=dict)
    """Keys of the data set that only the user can decide on. They are written as comments."""
    facts: list[str] = field(default_factory=list)
    """What the data hold, in sentences for the terminal."""
    guesses: list[str] = field(default_factory=list)
    """What the user should check."""
    has_folds: bool = False
    """Whether the data bring their own."""

    given: dict[str, Any] = field(default_factory=dict)
    """Keys of the data set that the user has set, which no guess replaces."""

    def guess(self, key: str, value: Any, reason: str) -> None:
        """Set a key of the data set that the user should check."""
        if key in self.given:
            return
        self.keys[key], self.reasons[key] = value, f"Check: {reason}"
        self.guesses.append(reason)

    def config(self) -> dict[str, Any]:
        """Return what the file will hold."""
        return self.of_run | {"datasets": {NAME: self.keys | self.given}}

    def text(self) -> str:
        """Return the file's content."""
        lines = ["# Written by `evenface init`. docs/config.md lists every key.", ""]
        for key, value in self.of_run.items():
            lines += [*_comment(self.reasons.get(key, ""), ""), _line(key, value), ""]
        lines += ["datasets:", f"  {NAME}:"]
        for key, value in (self.keys | self.given).items():
            lines += _comment(self.reasons.get(key, ""), "    ")
            if key == "systems":
                lines += ["    systems:", *(f"      {_line(repr(n), value[n])}" for n in value)]
            else:
                lines.append(f"    {_line(key, value)}")
        for key, (value, reason) in self.offers.items():
            lines += ["", *_comment(reason, "    "), f"    # {_line(key, value)}"]
        return "\n".join([*lines, ""])

    def account(self) -> str:
        """Return what to tell the user."""
        offers = [
            f"{reason} See `{key}` in the config." for key, (_, reason) in self.offers.items()
        ]
        parts = {"Found": self.facts, "Check": self.guesses, "You could add": offers}
        wrapper = textwrap.TextWrapper(WIDTH, "  - ", "    ", break_long_words=False)
        wrapper.break_on_hyphens = False
        return "".join(
            "\n".join([f"{title}:", *(wrapper.fill(_printable(line)) for line in lines), "", ""])
            for title, lines in parts.items()
            if lines
        )


def _line(key: str, value: Any) -> str:
    """Return one line of YAML, whatever characters the user's names hold."""
    options: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": 1 << 30}
    text = yaml.safe_dump([value], allow_unicode=True, **options)
    if not text.strip().isprintable():
        text = yaml.safe_dump([value], default_style='"', **options)
    return f"{key}: {text.strip()[1:-1]}"


def _comment(text: str, indent: str) -> list[str]:
    return textwrap.TextWrapper(WIDTH, f"{indent}# ", f"{indent}# ").wrap(_printable(text))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
