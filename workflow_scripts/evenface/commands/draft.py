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
    found: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    has_folds: bool = False
    """Whether the data bring their own."""

    def guess(self, key: str, value: Any, reason: str) -> None:
        """Set a key of the data set that the user should check."""
        self.keys[key], self.reasons[key] = value, f"Check: {reason}"
        self.guesses.append(reason)

    def config(self) -> dict[str, Any]:
        """Return what the file will hold."""
        return self.of_run | {"datasets": {NAME: self.keys}}

    def text(self) -> str:
        """Return the file's content."""
        lines = ["# Written by `evenface init`. docs/config.md lists every key.", ""]
        for key, value in self.of_run.items():
            lines += [*_comment(self.reasons.get(key, ""), ""), _line(key, value), ""]
        lines += ["# report: {anonymise: true}  # keep names and paths out of the report", ""]
        lines += ["datasets:", f"  {NAME}:"]
        for key, value in self.keys.items():
            lines += [*_comment(self.reasons.get(key, ""), "    "), f"    {_line(key, value)}"]
        for key, (value, reason) in self.offers.items():
            lines += ["", *_comment(reason, "    "), f"    # {_line(key, value)}"]
        return "\n".join([*lines, ""])

    def account(self) -> str:
        """Return what to tell the user."""
        offers = [
            f"{reason} See `{key}` in the config." for key, (_, reason) in self.offers.items()
        ]
        parts = {"Found": self.found, "Check": self.guesses, "You could add": offers}
        wrapper = textwrap.TextWrapper(WIDTH, "  - ", "    ", break_long_words=False)
        wrapper.break_on_hyphens = False
        return "".join(
            "\n".join([f"{title}:", *(wrapper.fill(_printable(one)) for one in own), "", ""])
            for title, own in parts.items()
            if own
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
    return "".join(one if one.isprintable() else " " for one in text)
