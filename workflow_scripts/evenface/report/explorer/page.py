"""The explorer as one HTML file, with BokehJS, its own script and its data inside it."""

import base64
import gzip
import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import jinja2

from evenface.exhibits import FAINT, INK
from evenface.exhibits.disparities import PAIR_ERRORS
from evenface.exhibits.group_colours import COLOURED_AMONG_MANY, MOST_COLOURED
from evenface.report.explorer.views import described, views_of
from evenface.stats.support import MIN_ERRORS, MIN_PEOPLE
from evenface.study.results import Results

MOST_BYTES = 3_000_000
"""Of data. BokehJS and the rest of the page take 1.6 MB more."""
MOST_POINTS = 1_000_000
"""On all the curves together, which is about what those bytes hold."""
BUNDLES = "bokeh.min.js", "bokeh-api.min.js"
"""Each begins with Bokeh's licence, and goes into the page whole."""


def render(
    title: str,
    studies: Sequence[Results],
    warnings: Sequence[str] = (),
    report: str = "report.html",
) -> str:
    """Return the page for these studies. Users' text is escaped, or travels within the data."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("explore.html").render(
        title=title,
        warnings=warnings,
        report=quote(report),
        data=_packed(studies),
        bundles=[(_bokeh() / name).read_text(encoding="utf-8") for name in BUNDLES],
        look={"ink": INK, "faint": FAINT, "most": MOST_COLOURED, "amongMany": COLOURED_AMONG_MANY},
        kinds=PAIR_ERRORS,
        fewest_people=MIN_PEOPLE,
        fewest_errors=MIN_ERRORS,
    )


def _bokeh() -> Path:
    """Return the folder of BokehJS. It is found without the slow import of Bokeh's Python."""
    spec = find_spec("bokeh")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("No module named 'bokeh'", name="bokeh")
    return Path(spec.origin).parent / "server" / "static" / "js"


def _packed(studies: Sequence[Results]) -> str:
    """Return the data, compressed. The largest views give up thresholds until it fits."""
    views = [views_of(results) for results in studies]
    sizes = [
        len(view.curves)
        for study in views
        for by_name in study.values()
        for view in by_name.values()
    ]
    allowance = float(max(sizes))
    while sum(min(size, allowance) for size in sizes) > MOST_POINTS:
        allowance *= 0.9
    while True:
        content = [described(*study, allowance) for study in zip(studies, views, strict=True)]
        text = json.dumps(content, separators=(",", ":"), allow_nan=False)
        packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
        if len(packed) <= MOST_BYTES or allowance < 1:
            return packed
        allowance *= 0.8 * MOST_BYTES / len(packed)
