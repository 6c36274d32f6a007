import os
import socket
import subprocess
import sys
import traceback

import pytest

from penchant.artifacts import open_artifacts
from penchant.artifacts.bucket import Bucket
from penchant.domain.errors import BucketError, InputError
from penchant.settings import Settings
from tests.buckets import files_at, point_at

STORE = "a" * 32


def refusal(url):
    """Return all that a log could show of why the bucket cannot be written to."""
    with pytest.raises(BucketError) as raised:
        open_artifacts(Settings(artifacts=url)).check_writable(STORE)
    assert url in str(raised.value)
    return "".join(traceback.format_exception(raised.value, limit=0))


@pytest.mark.parametrize("url", ["s3://key:hush/hush@bucket/x", "s3://bucket/x?token=hush", "nothing://bucket"])
def test_a_url_with_a_secret_or_of_no_known_kind_is_refused(url):
    with pytest.raises(InputError, match="PENCHANT_ARTIFACTS") as raised:
        open_artifacts(settings := Settings(artifacts=url))
    assert "hush" not in f"{raised.value} {settings!r}"


def test_a_folder_needs_no_fsspec_and_s3_says_what_to_install():
    script = """
import sys
from penchant.artifacts import open_artifacts
from penchant.settings import Settings
open_artifacts(Settings()).check_writable("a")
assert "fsspec" not in sys.modules
sys.modules["s3fs"] = None
open_artifacts(Settings(artifacts="s3://bucket"))
"""
    assert (
        "pip install -c requirements.txt '.[s3]'"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


@pytest.mark.slow
def test_a_missing_bucket_is_an_error_and_is_not_made(s3_url):
    assert "does not exist" in refusal("s3://no-such-bucket/x")
    assert not files_at(s3_url)[0].exists("no-such-bucket")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "cause"), [("AWS_ACCESS_KEY_ID", "key ID"), ("AWS_SECRET_ACCESS_KEY", "signature")]
)
def test_wrong_credentials_are_an_error(s3_url, monkeypatch, variable, cause):
    monkeypatch.setenv(variable, "wrong")
    assert cause in refusal(s3_url)


@pytest.mark.slow
def test_an_endpoint_that_refuses_is_named(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        point_at(f"http://key:secret@{address}", monkeypatch)
        assert address in refusal("s3://bucket/x")


def test_credentials_that_a_server_or_a_library_repeats_are_not_shown(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError('Credential=hush1/s3 with hush+2 at "http://me:hush3@host/path?signature=hush4"')

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "hush1")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush+2")
    monkeypatch.setattr("fsspec.implementations.local.LocalFileSystem.find", fail)
    message = refusal(tmp_path.as_uri())
    assert 'Credential=***/s3 with *** at "http://host/path"' in message
    assert "hush" not in message


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", "/", "/a b/"])
def test_a_url_may_have_no_prefix_or_end_with_a_slash(s3_url, ending, tmp_path):
    bucket, file = Bucket(s3_url.removesuffix("/some/prefix") + ending), tmp_path / "0.npy"
    file.write_text("x")
    bucket.upload(file, "folder")
    assert (bucket.listing("fold"), bucket.listing("other")) == ({"folder": ["0.npy"]}, {})


@pytest.mark.slow
def test_a_file_that_travels_in_parts_comes_back_whole(s3_url, tmp_path):
    content, file, bucket = os.urandom(1_000_003) * 110, tmp_path / "large.npy", Bucket(s3_url)
    file.write_bytes(content)
    bucket.upload(file, "folder")
    file.unlink()
    bucket.download("folder", file)
    assert file.read_bytes() == content
