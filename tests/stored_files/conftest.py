import pytest

from tests.stored_files import history


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A checkout of the release."""
    try:
        return history.unpack(tmp_path_factory.mktemp("release"))
    except OSError as error:
        pytest.skip(f"the git history, with the release {history.COMMIT}, is not at hand: {error}")
