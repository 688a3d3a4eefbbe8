"""The command that follows a cluster's jobs, with a stand-in for `scontrol`."""

import pytest

from evenface.errors import InputError
from evenface.workflow import slurm


@pytest.fixture
def site(tmp_path, monkeypatch):
    def configure(storage, age):
        lines = f"AccountingStorageType   = {storage}\nMinJobAge               = {age} sec"
        (tmp_path / "scontrol").write_text(f"#!/bin/sh\necho '{lines}'\n")
        (tmp_path / "scontrol").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    return configure


@pytest.mark.parametrize(
    ("storage", "age", "command"),
    [
        ("accounting_storage/slurmdbd", 2, "sacct"),
        ("accounting_storage/none", 300, "squeue"),
        ("(null)", 200, "squeue"),
    ],
)
def test_without_accounts_the_queue_is_asked(site, storage, age, command):
    site(storage, age)
    assert slurm.status_command(first_check=40) == command


@pytest.mark.parametrize(("age", "first_check"), [(60, 40), (180, 40), (300, 120)])
def test_a_site_on_which_no_ending_could_be_seen_is_refused(site, age, first_check):
    site("(null)", age)
    with pytest.raises(InputError, match=f"MinJobAge is {age} s"):
        slurm.status_command(first_check)
