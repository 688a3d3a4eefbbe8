"""`brief.pdf`: the first screen on two pages. Each part keeps to its room, so there is no third."""

import datetime
from collections.abc import Mapping

import evenface
from evenface.report.exhibits import Cell, Table
from evenface.report.front import TERMS, Front
from evenface.report.group_rates import TITLES, Bar, Panel
from evenface.report.palette import INK
from evenface.report.paper import Paper, Type
from evenface.wording import QUESTIONS

SOFT, LINE, BLUE, ORANGE, WHITE = "#566170", "#d9dee6", "#005d91", "#ad4a00", "#ffffff"
FILLS = {"plain": "#b4c6d6", "leading": "#d9660f", "named": "#eeb184", "everyone": WHITE}
LEFT, WIDTH, BOTTOM = 16, 178, 280
ANSWERS_WIDTH, PICTURE_WIDTH, GUTTER = 93, 78, 7
MOST_ROWS, ROW = 10, 8.4
FIX_ABOVE = 105
"""Below this height, page 2 has no room left for the table of what a calibrator changes."""
SMALL, NOTE = Type(8.5), Type(7, SOFT)
LABEL = Type(7, SOFT, bold=True)


def brief(front: Front) -> bytes:
    """Return the file. The same results give the same bytes on the same day."""
    paper = Paper()
    paper.set_title(front.title)
    paper.set_lang("en")
    paper.set_creator(f"evenface {evenface.__version__}")
    paper.set_creation_date(datetime.datetime.combine(front.date, datetime.time(), datetime.UTC))
    for number, fill in enumerate((_answers_page, _evidence_page), 1):
        paper.add_page()
        _box(paper, 0, 0, paper.w, 3, BLUE)
        fill(paper, front)
        _rule(paper, BOTTOM + 3)
        source = f"{front.heads['Date']}. Made with evenface. The full report has every detail."
        paper.put(source, LEFT, BOTTOM + 5, WIDTH - 25, 4, NOTE)
        paper.put(f"Page {number} of 2", LEFT, BOTTOM + 5, WIDTH, 4, NOTE._replace(align="R"))
    return bytes(paper.output())


def _box(paper: Paper, x: float, y: float, width: float, height: float, colour: str) -> None:
    paper.set_fill_color(colour)
    paper.rect(x, y, width, height, "F")


def _rule(paper: Paper, y: float, width: float = WIDTH, colour: str = LINE) -> None:
    _box(paper, LEFT, y, width, 0.2, colour)


def _heading(paper: Paper, text: str, y: float) -> float:
    return paper.put(text, LEFT, y + 5, WIDTH, 6, Type(11, bold=True)) + 1.5


def _notice(paper: Paper, text: str, y: float, room: float) -> float:
    end = paper.put(text, LEFT + 3, y + 2, WIDTH - 3, room, SMALL)
    _box(paper, LEFT, y + 2, 1, end - y - 2, "#e69f00")
    return end + 1


def _terms(paper: Paper, terms: Mapping[str, str], y: float, room: float) -> float:
    """Write labelled texts into `room`. What one leaves of its share goes to those after it."""
    end = y + room
    for done, (label, text) in enumerate(terms.items()):
        share = (end - y) / (len(terms) - done) - 1.2
        labelled = paper.put(label, LEFT, y, 32, share, SMALL._replace(bold=True))
        y = max(labelled, paper.put(text, LEFT + 35, y, WIDTH - 35, share, SMALL)) + 1.2
    return y


def _answers_page(paper: Paper, front: Front) -> None:
    y = _heads(paper, front, paper.put(front.title, LEFT, 13, WIDTH, 15, Type(19, bold=True)) + 3)
    if front.warnings:
        y = _notice(paper, " ".join(front.warnings), y, 16)
    if not front.answers:
        text = "This run measured no errors of face recognition. The full report has its results."
        paper.put(text, LEFT, y + 6, WIDTH, 20, Type(11))
        return
    if front.lead:
        y = paper.put(front.lead, LEFT, y + 1.5, WIDTH, 7, NOTE)
    end = BOTTOM - 42
    y = max(_answers(paper, front.answers, y + 1, end), _picture(paper, front, y + 4, end))
    y = _heading(paper, "The words used here", y)
    _terms(paper, TERMS, y, BOTTOM - y)


def _heads(paper: Paper, front: Front, y: float) -> float:
    _rule(paper, y)
    widths, x, ends = {"Impostors": 32, "Date": 33, "Gate": 30}, float(LEFT), []
    free = [label for label in front.heads if label not in widths]
    rest = (WIDTH - sum(widths.get(label, 0) for label in front.heads)) / max(len(free), 1)
    for label, text in front.heads.items():
        look, width = Type(8.5), widths.get(label, rest)
        if label == "Gate" and front.passed is not None:
            look = Type(8.5, BLUE if front.passed else ORANGE, bold=True)
            text = f"{'✓' if front.passed else '✗'} {text}"
        below = paper.put(label.upper(), x, y + 2, width, 4, LABEL)
        ends.append(paper.put(text, x, below + 0.5, width - 3, 17, look))
        x += width
    _rule(paper, max(ends) + 2)
    return max(ends) + 3


def _answers(paper: Paper, answers: Mapping, y: float, end: float) -> float:
    for done, (key, question) in enumerate(QUESTIONS.items()):
        if done:
            _rule(paper, y, ANSWERS_WIDTH)
        # An answer may take a little over its share of what is left.
        last = min(y + 1.15 * (end - y) / (len(QUESTIONS) - done), end) - 3
        y = paper.put(question.upper(), LEFT, y + 3, ANSWERS_WIDTH, 5, Type(8.5, BLUE, True)) + 1
        more = answers["details"][key]
        room = min((last - y) * (0.6 if more else 1), 30)
        y = paper.put(answers[key], LEFT, y, ANSWERS_WIDTH, room, Type(12, bold=not done))
        if more:
            y = paper.put(more, LEFT, y + 1.2, ANSWERS_WIDTH, last - y - 1.2, Type(8.5, SOFT))
        y += 3
    return y


def _picture(paper: Paper, front: Front, top: float, end: float) -> float:
    left, y = LEFT + ANSWERS_WIDTH + GUTTER, top
    x, width = left + 4, PICTURE_WIDTH - 8
    step = min((end - top - 62) / sum(len(panel.bars) for panel in front.panels), 10)
    for panel in front.panels:
        y = _panel(paper, panel, x, y + 4, width, step)
    y = paper.put(front.picture_key, x, y + 3, width, 14, NOTE) + 3
    paper.set_draw_color(LINE)
    paper.rect(left, top, PICTURE_WIDTH, y - top, round_corners=True, corner_radius=2)
    return y


def _panel(paper: Paper, panel: Panel, x: float, y: float, width: float, step: float) -> float:
    y = paper.put(panel.title, x, y, width, 6.2, Type(10, bold=True))
    y = paper.put(panel.meaning, x, y, width, 4, Type(7.5, SOFT)) + 2
    for bar in panel.bars:
        colour = {"leading": ORANGE, "everyone": SOFT}.get(bar.look, INK)
        look = Type(8, colour, bar.look == "leading")
        text = bar.text + " ✗" * (bar.look in ("leading", "named"))
        paper.put(bar.label, x, y, width - 27, 3.8, look)
        paper.put(text, x + width - 27, y, 27, 3.8, look._replace(align="R"))
        _bar(paper, bar, x, y + 3.9, width, min(step - 4.6, 4))
        y += step
    if panel.left_out:
        y = paper.put(f"{panel.left_out} more are in the full report.", x, y, width, 4, NOTE)
    return y


def _bar(paper: Paper, bar: Bar, x: float, y: float, width: float, height: float) -> None:
    paper.set_line_width(0.2)
    paper.set_fill_color(FILLS[bar.look])
    paper.set_draw_color(SOFT)
    paper.rect(x, y, width * bar.length, height, "DF" if bar.look == "everyone" else "F")
    paper.line(x, y, x, y + height)
    paper.set_draw_color(INK)
    middle, high = y + height / 2, x + width * bar.high
    paper.line(x + width * bar.low, middle, high, middle)
    back = high - (bar.high == 1)  # an arrowhead where the range runs off the scale
    paper.polyline([(back, middle - 0.8), (high, middle), (back, middle + 0.8)])


def _evidence_page(paper: Paper, front: Front) -> None:
    y: float = 8
    if front.rates:
        table = front.rates.table(MOST_ROWS)
        y = _table(paper, table, _heading(paper, table.title, y))
    if front.fix and y < FIX_ABOVE:
        y = _table(paper, front.fix, _heading(paper, front.fix.title, y))
    parts = {}
    if front.passed is not None:
        title = (
            f"The limits chosen for this test: the gate {'passed' if front.passed else 'failed'}"
        )
        parts[title] = _some({f"Check {n}": one for n, one in enumerate(front.gate_checks, 1)})
    cautions = {"Keep in mind": " ".join(front.cautions)} if front.cautions else {}
    parts["What was counted"] = front.facts | cautions
    compared = {"Compared": " ".join(front.comparisons)} if front.comparisons else {}
    parts["The other studies"] = _some(compared | {name: own["who"] for name, own in front.others})
    parts = {title: terms for title, terms in parts.items() if terms}
    while parts:
        room = (BOTTOM - y - 12 * len(parts)) / sum(map(len, parts.values()))
        terms = parts.pop(title := next(iter(parts)))
        y = _terms(paper, terms, _heading(paper, title, y), room * len(terms))
    if not front.answers:
        _terms(paper, TERMS, _heading(paper, "The words used in such a report", y), 50)


def _some(terms: Mapping[str, str], most: int = 4) -> dict[str, str]:
    if len(terms) <= most:
        return dict(terms)
    rest = {"And more": f"{len(terms) - most + 1} more are in the full report."}
    return dict(list(terms.items())[: most - 1]) | rest


def _table(paper: Paper, table: Table, y: float) -> float:
    headings = list(table.columns.values())
    weights = [
        1.9,
        *(2 if key.removesuffix("_with") in TITLES else 1.1 for key in list(table.columns)[1:]),
    ]
    widths = [WIDTH * weight / sum(weights) for weight in weights]
    for number, row in enumerate([[*map(Cell.name, headings)], *table.rows]):
        x, first = float(LEFT), number == 0
        height = ROW if first or any(cell.detail for cell in row) else 0.62 * ROW
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            look = Type(8, ORANGE if cell.change else INK, first or cell.best, "LR"[column > 0])
            text = cell.text + "†" * cell.unsupported + " ✗" * bool(cell.change)
            inner = x + 1.5 * (column > 0), y + 0.6, width - 1.5
            paper.put(text, *inner, 3.8 if cell.detail else height - 0.6, look)
            if cell.detail:
                paper.put(cell.detail, inner[0], y + 4.4, inner[2], 3.2, Type(6.5, SOFT, align="R"))
            x += width
        y += height
        _rule(paper, y, colour=INK if first else LINE)
    return paper.put(table.caption, LEFT, y + 2, WIDTH, 10, NOTE)
