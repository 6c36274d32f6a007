"""Empty buckets for tests, on a real S3 server on loopback."""

import os
import uuid
from urllib.parse import urlsplit

import pytest

from tests.processes import private_server


def point_at(server, monkeypatch):
    """Make every S3 client of this process and its children use this server, and nothing of the developer's."""
    url = urlsplit(server)
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://{url.hostname}:{url.port}",
        "AWS_ACCESS_KEY_ID": url.username,
        "AWS_SECRET_ACCESS_KEY": url.password,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": url.hostname,
    }.items():
        monkeypatch.setenv(name, value)


def files_at(url):
    """Return a file system of the test's own, which sees the bucket as it is, and the URL's path in it."""
    import fsspec

    return fsspec.url_to_fs(url, use_listings_cache=False, skip_instance_cache=True)


def fresh_bucket(server, monkeypatch):
    """Return a URL in a new bucket. It is also PENCHANT_ARTIFACTS, for `Settings()` and for processes."""
    point_at(server, monkeypatch)
    files, bucket = files_at(f"s3://test-{uuid.uuid4().hex}")
    files.mkdir(bucket)
    monkeypatch.setenv("PENCHANT_ARTIFACTS", url := f"s3://{bucket}/some/prefix")
    return url


@pytest.fixture
def s3_url(home, monkeypatch):
    url = fresh_bucket(_shared_server(), monkeypatch)
    files, path = files_at(url)
    files.connect()  # before the test changes the credentials
    yield url
    files.rm(path.partition("/")[0], recursive=True)


@pytest.fixture(params=["file", pytest.param("s3", marks=pytest.mark.slow)])
def bucket_url(request, tmp_path, home, monkeypatch):
    """An empty bucket of each kind in turn."""
    if request.param == "s3":
        return request.getfixturevalue("s3_url")
    monkeypatch.setenv("PENCHANT_ARTIFACTS", url := (tmp_path / "bucket").as_uri())
    return url


def private_s3(folder):
    """A `private_server` that takes "start", "stop" and "freeze"."""
    _shared_server()  # a test must not be what installs SeaweedFS
    return private_server("seaweedfs", folder)


def _shared_server():
    server = os.environ.get("PENCHANT_TEST_S3_URL")
    if not server:
        pytest.skip("needs an S3 server: set PENCHANT_TEST_S3_URL to what `.ci/seaweedfs start` prints")
    return server
