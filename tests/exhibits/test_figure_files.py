"""Figures that other processes write are the same, and none is lost in silence."""

import io
import sys

import matplotlib
import pytest
from fontTools.subset import Options
from fontTools.ttLib import TTFont

from evenface.exhibits import figure_files, style

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="figures are forked on Linux alone"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]


def draw(folder):
    for name in "first", "second":
        title = style.label("\N{MATHEMATICAL BOLD SCRIPT CAPITAL A}")  # takes a second font
        figure, [axes] = style.panels(1, 2)
        axes.set(title=title, xscale="log", xlim=(1e-4, 1))
        style.percent_axis(axes.xaxis, logarithmic=True)
        style.save(figure, folder, name)


def test_the_files_are_the_same_whoever_writes_them(tmp_path):
    written = []
    for processes in 2, 1:
        (folder := tmp_path / str(processes)).mkdir()
        with style.settings(figure_width=3), figure_files.written_by(processes):
            draw(folder)
        written.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert len(written[0]) == 4
    assert written[0] == written[1]


def test_a_pdf_embeds_its_glyphs_and_leaves_other_uses_of_fonttools_alone(tmp_path):
    usual = Options().drop_tables
    with matplotlib.rc_context({"pdf.compression": 0}):
        figure, [axes] = style.panels(1, 2)
        axes.set_title("AVATAR")
        style.save(figure, tmp_path, "title")
    font = (tmp_path / "title.pdf").read_bytes().split(b"/Length1")[1].split(b"stream\n")[1]
    embedded = TTFont(io.BytesIO(font))
    assert all(embedded["glyf"][letter].numberOfContours for letter in "AVTR")
    assert "GPOS" not in embedded
    assert Options().drop_tables == usual


def test_a_figure_that_another_process_cannot_write_fails_the_block(tmp_path):
    with pytest.raises(RuntimeError, match="not be written: det"), figure_files.written_by(2):
        style.save(style.blank(1, 1), tmp_path / "absent", "det")
