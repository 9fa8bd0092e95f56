import hashlib

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError

from agents_app.extractive import verifier
from knowledge.encoders.embedding import model_identity
from knowledge.encoders.files import REVISIONS, model_folder, weights_file
from knowledge.models import IndexState
from knowledge.search import cross_encoder

E5 = "intfloat/e5-small-v2"


def test_each_default_model_comes_from_its_pinned_revision(settings):
    embedders = [settings.ENGLISH_EMBEDDER, settings.MULTILINGUAL_EMBEDDER]
    rerankers = [cross_encoder.ENGLISH_MODEL, cross_encoder.MULTILINGUAL_MODEL]
    for name in [*embedders, *rerankers, verifier.ENGLISH_MODEL]:
        assert model_folder(name).name == REVISIONS[name]


@pytest.fixture
def embedded(home, settings):
    settings.EMBEDDING_MODEL = E5
    home.add("leave.md", "Managers approve leave.")
    home.process()
    return hashlib.sha256(weights_file(model_folder(E5)).read_bytes()).hexdigest()[:16]


def test_vectors_of_other_weights_under_the_same_name_are_never_mixed(home, embedded, tmp_path):
    assert embedded in model_identity()
    IndexState.objects.update(embedding_model=model_identity().replace(embedded, "0" * 16))
    home.run("bundle", "export", str(tmp_path / "bundle"))
    with pytest.raises(ImproperlyConfigured, match="Run `process`"):
        home.run("search", "leave")
    assert home.process()["embedded"] == 1
    with pytest.raises(ValidationError, match="its vectors are from"):
        home.run("bundle", "import", str(tmp_path / "bundle"))


def test_a_home_and_a_bundle_that_name_no_weights_are_not_embedded_again(home, embedded, tmp_path):
    IndexState.objects.update(embedding_model=f"{E5} with prefix 'passage: '")
    home.run("bundle", "export", str(tmp_path / "bundle"))
    assert "Managers approve" in home.run("search", "leave")
    assert home.process()["embedded"] == 0
    assert embedded in IndexState.current().embedding_model
    home.run("bundle", "import", str(tmp_path / "bundle"))
    assert embedded in IndexState.current().embedding_model
    assert home.process()["embedded"] == 0
