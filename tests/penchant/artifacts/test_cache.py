import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from penchant.artifacts import cache, open_artifacts
from penchant.artifacts.bucket import Bucket
from penchant.domain.errors import ArtifactError, BucketError
from penchant.settings import Settings
from tests.buckets import files_at

STORE, OTHER_STORE = "a" * 32, "b" * 32


@pytest.fixture
def trainer(bucket_url):
    return open_artifacts(Settings())


@pytest.fixture
def elsewhere(bucket_url, tmp_path):
    return Settings(home=tmp_path / "replica")


@pytest.fixture
def replica(elsewhere):
    return open_artifacts(elsewhere)


@pytest.fixture
def publish(trainer, built):
    return lambda store=STORE: trainer.publish(built[0], store, 7, built[1])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def folders_at(url):
    files, root = files_at(url)
    return {path.split("/")[-2] for path in files.find(root)}


def test_workers_of_another_machine_share_one_download(trainer, elsewhere, replica, publish, data, caplog):
    assert replica.names() == []  # a listing that must not be remembered
    name = publish()
    with caplog.at_level(logging.INFO, "penchant"), ThreadPoolExecutor(3) as pool:
        loaded = list(pool.map(lambda each: each.load(name, STORE, 7), [open_artifacts(elsewhere) for _ in range(3)]))
    assert [list(each.recommender.user_ids) for each in loaded] == [list(data.user_ids)] * 3
    assert caplog.text.count("downloaded") == 1
    assert (replica.names(), contents(replica.path(name))) == ([name], contents(trainer.path(name)))


def test_a_damaged_copy_is_downloaded_again_but_one_that_does_not_fit_is_not(trainer, publish, caplog):
    caplog.set_level(logging.INFO, "penchant")
    name = publish()
    whole = contents(trainer.path(name))
    with pytest.raises(ArtifactError, match="ahead of"):
        trainer.load(name, STORE, 6)
    assert "downloaded" not in caplog.text
    for file, content in [("0.npy", b""), ("1.npy", None), ("manifest.json", b"{}")]:
        (trainer.path(name) / file).unlink()
        if content is not None:
            (trainer.path(name) / file).write_bytes(content)
        trainer.load(name, STORE, 7)
        assert contents(trainer.path(name)) == whole


def test_damage_in_the_bucket_is_refused_and_is_not_cached(bucket_url, elsewhere, replica, publish):
    name, (files, root) = publish(), files_at(bucket_url)
    files.pipe_file(f"{root}/{name}/0.npy", b"x")
    with pytest.raises(ArtifactError, match=r"damaged: 0\.npy"):
        replica.load(name, STORE, 7)
    assert list(elsewhere.artifact_folder().iterdir()) == []


def test_an_upload_is_tried_again_and_shows_only_when_it_is_whole(replica, publish, monkeypatch):
    upload, seen = Bucket.upload, []

    def failing_every_other_time(bucket, file, folder):
        seen.append(replica.names())
        if len(seen) % 2:
            raise BucketError("down")
        upload(bucket, file, folder)

    monkeypatch.setattr(cache, "UPLOAD_PAUSES", (0,))
    monkeypatch.setattr(Bucket, "upload", failing_every_other_time)
    name = publish()
    replica.load(name, STORE, 7)
    assert len(seen) == 2 * len(contents(replica.path(name)))
    assert not any(seen)


def test_only_this_stores_old_strays_leave_the_bucket(bucket_url, trainer, replica, publish, monkeypatch):
    (kept, deleted, stray, half, foreign), (files, root) = (
        map(publish, [STORE] * 4 + [OTHER_STORE]),
        files_at(bucket_url),
    )
    files.rm_file(f"{root}/{half}/manifest.json")
    with pytest.raises(ArtifactError, match=f"is not in {bucket_url}"):
        replica.load(half, STORE, 7)

    trainer.check_writable(STORE)
    trainer.delete(deleted)
    trainer.delete_strays(STORE, {kept})
    assert folders_at(bucket_url) == {kept, stray, half, foreign}
    assert not trainer.path(deleted).exists()

    monkeypatch.setattr(cache, "STRAY_SECONDS", -5)
    trainer.delete_strays(STORE, {kept})
    assert folders_at(bucket_url) == {kept, foreign}


def test_trimming_keeps_listed_and_fresh_copies_and_leaves_the_bucket(trainer, publish):
    kept, pruned, fresh, foreign = map(publish, [STORE] * 3 + [OTHER_STORE])
    trainer.path(".download").mkdir()
    for old in (kept, pruned, foreign, ".download"):
        os.utime(trainer.path(old), (0, 0))
    trainer.trim_cache({kept})
    assert {path.name for path in trainer.path(kept).parent.iterdir()} == {kept, fresh}
    assert len(trainer.names()) == 4
