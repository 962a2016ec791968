import pytest
from formats.files import Files


@pytest.fixture
def files(sdlc, tmp_path):
    return Files(sdlc.build / "test" / "formats" / "sdlc-convert", tmp_path)
