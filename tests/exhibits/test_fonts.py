"""matplotlib's list of fonts comes from a cache, which may be older than the fonts."""

import io
from dataclasses import replace

import pytest
from fontTools.subset import Subsetter
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from pypdf import PdfReader

from evenface.errors import InputError
from evenface.exhibits import style
from evenface.report.pdf import FONTS, Paper, Type
from evenface.workflow import source

RARE = "\U0010fabc"
"""For private use, so no real font has it."""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's folder of fonts. matplotlib has made its list before anything is put there."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(font_manager, "X11FontDirectories", [str(tmp_path / "fonts")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    (tmp_path / "fonts").mkdir()
    return tmp_path / "fonts"


def install(folder):
    font, subsetter = TTFont(FONTS / "DejaVuSans.ttf"), Subsetter()
    subsetter.populate(text="A\U0001d538")
    subsetter.subset(font)
    for table in font["cmap"].tables:
        if table.format == 12:
            table.cmap[ord(RARE)] = table.cmap[ord("A")]
    for record in font["name"].names:
        if record.nameID in (1, 4, 6, 16):
            record.string = "Newcomer"
    font.save(folder / "new.ttf")


def fonts_in_a_brief_with(text):
    paper = Paper()
    paper.add_page()
    paper.put(text, 10, 10, 100, 10, Type(9))
    [page] = PdfReader(io.BytesIO(paper.output())).pages
    return " ".join(font["/BaseFont"] for font in page["/Resources"]["/Font"].values())


@pytest.mark.parametrize("content", [None, b"no font"], ids=["gone", "damaged"])
def test_a_listed_font_that_cannot_be_read_is_passed_over(folder, content):
    if content:
        (folder / "old.ttf").write_bytes(content)
    listed = font_manager.fontManager.ttflist
    plain = next(font for font in listed if font.fname.endswith("/DejaVuSans.ttf"))
    listed.append(replace(plain, fname=str(folder / "old.ttf")))
    assert "DejaVu" in fonts_in_a_brief_with(RARE)
    with style.settings():
        assert style.label(RARE) == "[U+10FABC]"


def test_a_font_that_is_installed_later_is_used(folder):
    assert "Newcomer" not in fonts_in_a_brief_with(RARE)
    install(folder)
    assert "Newcomer" in fonts_in_a_brief_with(RARE)
    with style.settings():
        assert style.label(RARE) == RARE


def test_the_config_can_name_a_font_for_as_long_as_it_is_installed(folder):
    install(folder)
    with style.settings(font="newcomer"):
        assert style.matplotlib.rcParams["font.family"][0] == "Newcomer"
    (folder / "new.ttf").unlink()
    with pytest.raises(InputError, match="is not installed"), style.settings(font="Newcomer"):
        pass


def test_a_new_font_outdates_the_jobs_that_draw_and_no_other(folder):
    def digests():
        steps = ("write_report", "exhibits", "analyse", "train")
        digest = source.digest.__wrapped__
        return {(step, digest(f"evenface.workflow.steps.{step}")) for step in steps}

    before = digests()
    install(folder)
    assert {step for step, _ in digests() - before} == {"write_report", "exhibits"}
