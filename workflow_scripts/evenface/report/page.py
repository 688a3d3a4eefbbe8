"""The report: one HTML file with its pictures inside it, and no script."""

import base64
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from evenface.report.table_widths import column_widths
from evenface.util.wording import ONE_IN, QUESTIONS

MEDIA = {".png": "image/png", ".jpg": "image/jpeg"}


def render(**content: Any) -> str:
    """Fill `templates/report.html`, which says what it takes. All text is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inline"] = _inline
    environment.filters["with_code"] = _with_code
    environment.filters["with_rates"] = _with_rates
    environment.filters["unbroken_rates"] = _unbroken_rates
    environment.filters["column_widths"] = column_widths
    environment.filters["share"] = "{:.1%}".format
    environment.globals |= {"questions": QUESTIONS}
    defaults: dict[str, Any] = {"front": None, "links": {}}
    return environment.get_template("report.html").render(**defaults | content)


def _inline(folder: Path, name: str) -> str:
    file = folder / name
    return f"data:{MEDIA[file.suffix]};base64,{base64.b64encode(file.read_bytes()).decode()}"


def _with_code(message: str) -> Markup:
    """Escape a message, and set the config keys that it has in backticks as code."""
    return Markup(re.sub(r"`([\w .:\[\]-]+)`", r"<code>\1</code>", str(escape(message))))


def _with_rates(message: str) -> Markup:
    """As `_with_code`, and mark each rate such as `1 in 40`, which then stays on one line."""
    return _unbroken_rates(_with_code(message))


def _unbroken_rates(text: str) -> Markup:
    return Markup(ONE_IN.sub(r'<span class="odds">\g<0></span>', str(escape(text))))
