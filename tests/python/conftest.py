import pytest

from hyla import _core, _policy


def pytest_sessionstart():
    if not _core.Context().has_gpu():
        pytest.exit("there is no GPU", returncode=77)


@pytest.fixture
def served():
    """Sends every call to the GPU, and counts from zero those that it takes."""
    setting = _policy.offload
    _policy.set_offload("always")
    _policy.served.clear()
    yield _policy.served
    _policy.set_offload(setting)
