import pytest

from penchant.domain.errors import InputError
from penchant.files import delimited
from penchant.files.descriptions import read_descriptions
from penchant.files.events import read_interactions, read_pairs, read_ratings
from penchant.files.options import ReadOptions

EVENT_READERS = {"ratings": read_ratings, "interactions": read_interactions, "pairs": read_pairs}


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file, under a name that says nothing of its format."""

    def read(content, kind="ratings", columns=None, **options):
        path = tmp_path / "r[1].file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(columns and tuple(columns.split(",")), **options)
        return EVENT_READERS[kind](path, options) if kind in EVENT_READERS else read_descriptions(path, kind, options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(*arguments, **options):
        with pytest.raises(InputError) as raised:
            read(*arguments, **options)
        return str(raised.value)

    return refusal


@pytest.fixture(params=[delimited.BLOCK, 7], ids=["whole", "in-blocks"])
def any_block_size(request, monkeypatch):
    """Nothing may depend on where a block of text ends."""
    monkeypatch.setattr(delimited, "BLOCK", request.param)
