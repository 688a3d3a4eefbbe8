import pytest

from evenface.workflow import lock
from tests.end_to_end.reruns.study import Study, release


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working directory of runs that begin in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(lock.RUN, "")
    yield tmp_path
    release()


@pytest.fixture
def study(here):
    return Study(here)
