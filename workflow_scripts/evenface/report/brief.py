"""`brief.pdf`: the first screen on two pages. Only a standard's requirements add to them."""

import datetime
from collections.abc import Mapping, Sequence
from functools import partial

from evenface.exhibits import INK, Cell, Table
from evenface.exhibits.group_rates import Bar, Panel, ScreenTable
from evenface.report.first_screen import MODEL, TERMS, FirstScreen, Question
from evenface.report.pdf import Paper, Type
from evenface.report.requirement_pages import SIGNATURE, draw_signature, draw_table, in_pages
from evenface.util.version import __version__

SOFT, LINE, BLUE, ORANGE, WHITE = "#566170", "#d9dee6", "#005d91", "#ad4a00", "#ffffff"
PLAIN, FILLS = "#dde1e7", {"leading": "#7d8896", "named": "#aab3bf", "everyone": WHITE}
GATE_MARKS = {"passed": "✓", "failed": "✗", "unproven": "?"}
LEFT, WIDTH, BOTTOM = 16, 178, 280
ANSWERS_WIDTH, PICTURE_WIDTH, GUTTER = 93, 78, 7
MOST_SYSTEMS, MOST_ROWS, FEWEST_ROWS = 8, 24, 4
WORDS_HEIGHT, BEFORE_RANKING, MARGIN = 42, 3, 2.5
ROW, LOW_ROW = 7.8, 4.2
"""The height of a table's row with the details of its cells, and without."""
AROUND_ANSWER = 2 * MARGIN + 5
"""The height that a question and its margins take."""
AROUND_TABLE = 26
"""The height that a table's title, headings and caption take."""
SMALL, NOTE = Type(8.5), Type(7, SOFT)
LABEL = Type(7, SOFT, bold=True)


def brief(screen: FirstScreen) -> bytes:
    """Return the file. The same results give the same bytes on the same day."""
    paper = Paper()
    paper.set_title(screen.title)
    paper.set_lang("en")
    paper.set_creator(f"evenface {__version__}")
    paper.set_creation_date(datetime.datetime.combine(screen.date, datetime.time(), datetime.UTC))
    pages = [_answers_page, _evidence_page]
    if screen.requirements:
        pages += [partial(_requirements_page, part) for part in in_pages(screen.requirements)]
    for number, fill in enumerate(pages, 1):
        paper.add_page()
        _box(paper, 0, 0, paper.w, 3, BLUE)
        fill(paper, screen)
        if number == len(pages) and (screen.tester or screen.requirements):
            draw_signature(paper, screen.tester, LEFT, BOTTOM, WIDTH)
        _rule(paper, BOTTOM + 3)
        source = f"{screen.heads['Date']}. Made with evenface. The full report has every detail."
        paper.put(source, LEFT, BOTTOM + 5, WIDTH - 25, 4, NOTE)
        page = f"Page {number} of {len(pages)}"
        paper.put(page, LEFT, BOTTOM + 5, WIDTH, 4, NOTE._replace(align="R"))
    return bytes(paper.output())


def _requirements_page(table: Table, paper: Paper, screen: FirstScreen) -> None:
    draw_table(paper, table, LEFT, 13, WIDTH)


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


def _answers_page(paper: Paper, screen: FirstScreen) -> None:
    y = _heads(paper, screen, paper.put(screen.title, LEFT, 13, WIDTH, 15, Type(19, bold=True)) + 3)
    if screen.warnings:
        y = _notice(paper, " ".join(screen.warnings), y, 16)
    if not (screen.answers and screen.evidence):
        text = "This run measured no errors of face recognition. The full report has its results."
        paper.put(text, LEFT, y + 6, WIDTH, 20, Type(11))
        return
    if screen.lead:
        y = paper.put(screen.lead, LEFT, y + 1.5, WIDTH, 7, NOTE)
    if screen.choice:
        y = _choice(paper, screen.questions, screen.evidence.tables[0], y + 1)
    else:
        end = BOTTOM - WORDS_HEIGHT
        picture = _picture(paper, screen.evidence.panels, screen.picture_key, y + 4, end)
        y = max(picture, _answers(paper, screen.questions, y + 1, end))
    if y <= BOTTOM - WORDS_HEIGHT:
        y = _heading(paper, "The words used here", y)
        _terms(paper, screen.terms, y, BOTTOM - y)


def _choice(paper: Paper, questions: Sequence[Question], ranking: ScreenTable, y: float) -> float:
    """Write the decision, its reasons and the ranking, and then what is left to do."""
    table = ranking.shortened(MOST_SYSTEMS)
    end = BOTTOM - AROUND_TABLE - ROW * len(table.rows) - 4
    for done, question in enumerate(questions):
        if done == BEFORE_RANKING:
            y, end = _table(paper, table, y - 3) + 3, BOTTOM
        room = _rooms(questions[done:], end - y)[0]
        if done:
            _rule(paper, y)
        y = _question(paper, question, y, WIDTH, room, Type(10.5) if done else Type(14, bold=True))
    return y


def _rooms(questions: Sequence[Question], height: float) -> list[float]:
    """Share out a height by the length of each answer. Its first sentence is in larger type."""
    needs = [100 + 2 * len(q.answer.text) + len(q.answer.details) for q in questions]
    free = height - AROUND_ANSWER * len(questions)
    return [AROUND_ANSWER + free * need / sum(needs) for need in needs]


def _question(
    paper: Paper, question: Question, y: float, width: float, room: float, look: Type
) -> float:
    """Write its label, and its answer beneath, with a margin above and below."""
    answer, end = question.answer, y + room - MARGIN
    y = paper.put(question.label.upper(), LEFT, y + MARGIN, width, 5, Type(8.5, BLUE, True)) + 0.5
    first = 3 * len(answer.text) + 60
    y = paper.put(
        answer.text, LEFT, y, width, (end - y) * first / (first + len(answer.details)), look
    )
    if answer.details:
        y = paper.put(answer.details, LEFT, y + 1, width, end - y - 1, Type(8.5, SOFT))
    return y + MARGIN


def _heads(paper: Paper, screen: FirstScreen, y: float) -> float:
    _rule(paper, y)
    widths, x, ends = {"Impostors": 32, "Date": 33, "Gate": 30}, float(LEFT), []
    heads = {label: text for label, text in screen.heads.items() if label != MODEL}
    free = [label for label in heads if label not in widths]
    rest = (WIDTH - sum(widths.get(label, 0) for label in heads)) / max(len(free), 1)
    for label, text in heads.items():
        look, width = Type(8.5), widths.get(label, rest)
        if label == "Gate" and screen.gate:
            look = Type(8.5, BLUE if screen.gate.outcome == "passed" else ORANGE, bold=True)
            text = f"{GATE_MARKS[screen.gate.outcome]} {text}"
        below = paper.put(label.upper(), x, y + 2, width, 4, LABEL)
        ends.append(paper.put(text, x, below + 0.5, width - 3, 17, look))
        x += width
    if MODEL in screen.heads:  # on a line of its own, where no long text crowds it out
        ends.append(
            paper.put(f"{MODEL}: {screen.heads[MODEL]}", LEFT, max(ends) + 1, WIDTH, 8, SMALL)
        )
    _rule(paper, max(ends) + 2)
    return max(ends) + 3


def _answers(paper: Paper, questions: Sequence[Question], y: float, end: float) -> float:
    for done, question in enumerate(questions):
        if done:
            _rule(paper, y, ANSWERS_WIDTH)
        room = _rooms(questions[done:], end - y)[0]
        y = _question(paper, question, y, ANSWERS_WIDTH, room, Type(11.5, bold=not done))
    return y


def _picture(paper: Paper, panels: Sequence[Panel], key: str, top: float, end: float) -> float:
    left, y = LEFT + ANSWERS_WIDTH + GUTTER, top
    x, width = left + 4, PICTURE_WIDTH - 8
    step = min((end - top - 62) / sum(len(panel.bars) for panel in panels), 10)
    for panel in panels:
        y = _panel(paper, panel, x, y + 4, width, step)
    y = paper.put(key, x, y + 3, width, 14, NOTE) + 3
    paper.set_draw_color(LINE)
    paper.rect(left, top, PICTURE_WIDTH, y - top, round_corners=True, corner_radius=2)
    return y


def _panel(paper: Paper, panel: Panel, x: float, y: float, width: float, step: float) -> float:
    y = paper.put(panel.title, x, y, width, 6.2, Type(10, bold=True))
    y = paper.put(panel.meaning, x, y, width, 4, Type(7.5, SOFT)) + 2
    for bar in panel.bars:
        colour = {"leading": ORANGE, "everyone": SOFT}.get(bar.look, INK)
        look = Type(8, colour, bar.look == "leading")
        paper.put(bar.label, x, y, width - 27, 3.8, look)
        paper.put(bar.text, x + width - 27, y, 27, 3.8, look._replace(align="R"))
        _bar(paper, bar, x, y + 3.9, width, min(step - 4.6, 4))
        y += step
    if panel.left_out:
        y = paper.put(f"{panel.left_out} more are in the full report.", x, y, width, 4, NOTE)
    return y


def _bar(paper: Paper, bar: Bar, x: float, y: float, width: float, height: float) -> None:
    paper.set_line_width(0.2)
    paper.set_fill_color(FILLS.get(bar.look, PLAIN))
    paper.set_draw_color(SOFT)
    paper.rect(x, y, width * bar.length, height, "DF" if bar.look == "everyone" else "F")
    paper.line(x, y, x, y + height)
    paper.set_draw_color(INK)
    middle, high = y + height / 2, x + width * bar.high
    paper.line(x + width * bar.low, middle, high, middle)
    back = high - (bar.high == 1)  # an arrowhead where the range runs off the scale
    paper.polyline([(back, middle - 0.8), (high, middle), (back, middle + 0.8)])


def _evidence_page(paper: Paper, screen: FirstScreen) -> None:
    bottom = BOTTOM - SIGNATURE if screen.tester and not screen.requirements else BOTTOM
    y: float = 8
    parts: dict[str, Mapping[str, str]] = {}
    if gate := screen.gate:
        lines = {f"{n}. {kind.capitalize()}": text for n, (kind, text) in enumerate(gate.lines, 1)}
        rest = f" The full report has {len(gate.more)} more lines." if gate.more else ""
        parts[gate.heading.removesuffix(".")] = {"In all": gate.counts + rest} | lines
    if evidence := screen.evidence:
        cautions = {"Keep in mind": " ".join(evidence.cautions)} if evidence.cautions else {}
        parts["What was counted"] = {**evidence.facts, **cautions}
    dataset = screen.choice.dataset if screen.choice else None
    others = {
        name: answers.who.text for name, answers in screen.others if answers.dataset != dataset
    }
    if others:
        parts["The other studies"] = _some(dict(screen.comparisons) | others)
    if evidence:
        for_text = sum(12 + 7.5 * len(terms) for terms in parts.values())
        y = _tables(paper, evidence.tables[bool(screen.choice) :], y, bottom - for_text)
    while parts:
        room = (bottom - y - 12 * len(parts)) / sum(map(len, parts.values()))
        terms = parts.pop(title := next(iter(parts)))
        y = _terms(paper, terms, _heading(paper, title, y), room * len(terms))
    if not screen.answers:
        _terms(paper, TERMS, _heading(paper, "The words used in such a report", y), 50)


def _some(terms: Mapping[str, str], most: int = 4) -> dict[str, str]:
    if len(terms) <= most:
        return dict(terms)
    rest = {"And more": f"{len(terms) - most + 1} more are in the full report."}
    return dict(list(terms.items())[: most - 1]) | rest


def _tables(paper: Paper, tables: Sequence[ScreenTable], y: float, end: float) -> float:
    """Write the tables above `end`. They lose their cells' details, and then rows, to fit."""
    fitting = []
    for most in range(MOST_ROWS, FEWEST_ROWS - 1, -1):
        fitting = [table.shortened(most) for table in tables]
        room = (end - y - AROUND_TABLE * len(tables)) / sum(len(table.rows) for table in fitting)
        if room >= LOW_ROW:
            break
    for shown, table in zip(tables, fitting, strict=True):
        if y + AROUND_TABLE + LOW_ROW * len(table.rows) > end + AROUND_TABLE:
            y = paper.put(f"{table.title}: see the full report.", LEFT, y + 2, WIDTH, 4, NOTE)
        else:
            y = _table(paper, table, y, None if room >= ROW else shown.told)
    return y


def _table(paper: Paper, table: Table, y: float, detailed: Sequence[str] | None = None) -> float:
    """Write a table under its title. If rows are named as `detailed`, only they show details."""
    y = _heading(paper, table.title, y - 1) - 1
    lengths = [
        max(max(len(cell.text), 0.85 * len(cell.detail)) for cell in column)
        for column in zip(*table.rows, strict=True)
    ]
    weights = [min(max(length, 10), 24) for length in lengths]
    widths = [WIDTH * weight / sum(weights) for weight in weights]
    for number, row in enumerate([[*map(Cell.name, table.columns.values())], *table.rows]):
        x, first = float(LEFT), number == 0
        details = any(cell.detail for cell in row)
        details = details and (detailed is None or row[0].values[""] in detailed[:1])
        height = ROW if first or details else LOW_ROW
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            colour = {"worse": ORANGE, "better": BLUE, "": INK}[cell.change]
            look = Type(7.5, colour, first or cell.best, "LR"[column > 0])
            text = cell.text + ("†" if cell.unsupported else "")
            text += {"worse": " ✗", "better": " ✓", "": " ?" if cell.unsure else ""}[cell.change]
            inner = x + 1.5 * (column > 0), y + 0.5, width - 1.5
            paper.put(text, *inner, 3.6 if details and cell.detail else height - 0.5, look)
            if details and cell.detail:
                paper.put(cell.detail, inner[0], y + 4.2, inner[2], 3.2, Type(6.5, SOFT, align="R"))
            x += width
        y += height
        _rule(paper, y, colour=INK if first else LINE)
    return paper.put(table.caption, LEFT, y + 1.5, WIDTH, 7, NOTE)
