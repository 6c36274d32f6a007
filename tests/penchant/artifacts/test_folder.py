import os

import numpy as np
import pytest

from penchant.artifacts import Artifacts
from penchant.artifacts.codec import decode
from penchant.domain.errors import ArtifactError

STORE, OTHER_STORE = "a" * 32, "b" * 32


@pytest.fixture
def artifacts(tmp_path):
    return Artifacts(tmp_path / "artifacts")


@pytest.fixture
def name(artifacts, built):
    return artifacts.publish(built[0], STORE, 7, built[1])


def test_an_artifact_holds_the_model_and_its_report(artifacts, data, built, name):
    loaded, (recommender, report) = artifacts.load(name, STORE, 7), built
    pairs = data.ratings.users, data.ratings.items
    np.testing.assert_array_equal(loaded.recommender.scorer.predict(*pairs), recommender.scorer.predict(*pairs))
    assert (list(loaded.recommender.item_ids), loaded.report, loaded.position) == (list(data.item_ids), report, 7)


@pytest.mark.parametrize("damage", [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:9], None])
def test_damage_to_any_file_is_refused(artifacts, name, damage):
    for path in list(artifacts.path(name).iterdir()):
        whole = path.read_bytes()
        path.unlink()
        if damage:
            path.write_bytes(damage(whole))
        with pytest.raises(ArtifactError, match=path.name):
            artifacts.load(name, STORE, 7)
        path.write_bytes(whole)


@pytest.mark.parametrize(("store", "position", "cause"), [(OTHER_STORE, 7, "another store"), (STORE, 6, "ahead of")])
def test_an_artifact_must_match_its_store(artifacts, name, store, position, cause):
    with pytest.raises(ArtifactError, match=cause):
        artifacts.load(name, store, position)


def test_a_manifest_can_name_only_stored_types():
    with pytest.raises(TypeError, match="not a type that an artifact may hold"):
        decode({"type": "pathlib.Path", "fields": {}}, np.load)


def test_only_this_stores_old_strays_are_deleted(artifacts, built, name):
    stray, young, foreign = (artifacts.publish(built[0], store, 7, built[1]) for store in (STORE, STORE, OTHER_STORE))
    for old in (name, stray, foreign):
        os.utime(artifacts.path(old), (0, 0))
    artifacts.delete_strays(STORE, {name})
    assert artifacts.names() == sorted([name, young, foreign])
