"""Figures that other processes write are the same, and none is lost in silence."""

import sys

import pytest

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


def test_a_figure_that_another_process_cannot_write_fails_the_block(tmp_path):
    with pytest.raises(RuntimeError, match="not be written: det"), figure_files.written_by(2):
        style.save(style.blank(1, 1), tmp_path / "absent", "det")
