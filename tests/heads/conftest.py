import pytest

from npbracket.common.cache import Cache
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings


@pytest.fixture
def corpus_of(tmp_path):
    def build(lines, **options):
        path = tmp_path / "corpus.txt"
        path.write_text("\n".join(lines), encoding="utf-8")
        return Corpus(CorpusSettings(str(path), **options), Cache(tmp_path / "cache"))

    return build
