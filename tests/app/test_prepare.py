from npbracket.corpus.workers import Workers


def test_a_prepared_run_counts_nothing(run_script, tmp_path, monkeypatch):
    settings = [
        "features=[pmi,cues]",
        "classifier.strengths=[1]",
        f"cache_dir={tmp_path / 'cache'}",
    ]
    prepared = run_script("train", *settings, "task=prepare")
    assert prepared.metrics["words"] == 6 * 400 * 12
    assert "ignores" not in prepared.stdout
    assert not [*tmp_path.glob("cache/*/space-*"), *prepared.folder.glob("model")]

    monkeypatch.delattr(Workers, "map")
    assert run_script("train", *settings).metrics["accuracy"] > 0.8


def test_preparing_needs_a_corpus(run_script):
    assert "Set corpus.path" in run_script("train", "task=prepare", base=[]).error
