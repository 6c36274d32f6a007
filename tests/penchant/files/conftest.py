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
        shares = []
        if kind in EVENT_READERS:
            file = EVENT_READERS[kind](path, options, shares.append)
        else:
            file = read_descriptions(path, kind, options, shares.append)
        assert all(0 <= share <= 1 for share in shares)
        return file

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
