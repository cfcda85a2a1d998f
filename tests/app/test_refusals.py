"""Mistakes get one clear message, before anything is built."""

import re
from dataclasses import replace

import pytest
import torch

from npbracket.common.cache import Cache

FILES = {
    "empty.txt": "\n",
    "unknown-label.csv": "phrase,label\ncrude oil bank,left\nhot bank loan,middle\n",
    "few.csv": "phrase,label\ncrude oil bank,left\nhot bank loan,right\n",
    "linked.csv": "".join(
        f"{a} oil bank,left\n{a}s oil bank,right\n" for a in ["pea", "tea", "sea"]
    ),
    "few.mrg": "(S (NP (NML (NN gas) (CC and) (NN oil)) (NN pipeline)))\n",
}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train corpus.path=nowhere", "nowhere does not exist"),
        ("train dataset.path=nowhere", "nowhere does not exist"),
        ("train vectors.words=nowhere", "nowhere does not exist"),
        ("train corpus.path=empty.txt", "holds no text"),
        ("train dataset.path=unknown-label.csv", "line 3: .*middle"),
        ("train dataset.path=few.csv", "1 left and 1 right"),
        ("train coordination=few.mrg", "at least 10 cases"),
        ("train device=cuda", "sees 0 GPUs"),
        ("train sead=1", "Key 'sead' not in"),
        ("train +sead=1", "sead"),
        ("train +space.dims=1", "dims"),
        ("train seed=many", "'many'.*Integer"),
        ("train seed=-1", "seed must be from 0"),
        ("train seed", "missing EQUAL"),
        ("train features=[pim]", "cannot be 'pim'"),
        ("train features=pmi", "features"),
        ("train composition=wad", "Could not find 'composition/wad'.*wadd"),
        ("train composition=lexfunc composition.ridge=high", "ridge of lexfunc"),
        ("train composition=matrix training.method=exact", "no exact fit"),
        ("train training.epochs=5", "wadd is fitted exactly, which ignores training.epochs"),
        ("train composition=add training.limit=9", "add has nothing to fit"),
        ("train composition=plf composition.ridge=1 training.loss=cosine", "ignores composition"),
        ("train classifier=mlp classifier.hidden=1.5", "hidden"),
        ("train space.weighting=pim", "space.weighting cannot be"),
        ("train vectors.format=fasttext", "vectors.format cannot be"),
        ("train corpus.path=null", "Set corpus.path too"),
        ("train corpus=wacky ~corpus.path +corpus.path=???", "corpus.path"),
        ("train space.path=somewhere", "not both"),
        ("train plugins=[no_such_module]", "Cannot import the plugin"),
        ("train task=compare", "task cannot be 'compare'"),
        ("train hydra.run.dir=empty.txt/run", "Not a directory"),
        ("evaluate task=compare dataset.path=linked.csv", "grouped folds"),
        ("evaluate model=nowhere", "not a saved model"),
        ("evaluate task=heads model=run/model", "scores no saved one"),
        ("evaluate task=coordination model=run/model", "scores no saved one"),
        ("evaluate task=similarity dataset.path=null", "Set dataset.path"),
        ("evaluate training.epochs=2 folds.count=4", "does not use training.epochs, folds.count"),
        ("train experiment=recursive folds.grouped=true", "does not use folds.grouped"),
        ("train experiment=recursive classifier=mlp", "does not use classifier"),
        ("train experiment=recursive recursive.frozen_share=0.1", "not use recursive.frozen_share"),
        ("train compositionality.min_count=2", "does not use compositionality"),
        ("train encoder.depth=0.5", "does not use encoder.depth"),
        ("train options.top=3", "does not use options.top"),
        ("train corpus.path=null corpus.min_count=9", "need corpus.path"),
        ("train vectors.format=glove", "need vectors.words"),
    ],
)
def test_a_mistake_is_named(run_script, tmp_path, monkeypatch, command, message):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    run = run_script(*command.split(), "cache_dir=cache")
    assert re.match(f"Error: .*{message}", run.error, re.DOTALL)
    assert not re.search("Traceback|object_type|search path|executing job", run.error + run.stderr)
    assert not Cache(tmp_path / "cache").entries()


def test_a_space_without_the_counts_for_coordination_is_refused(run_script, tiny_space, tiny_files):
    replace(tiny_space, patterns={"adjacent": tiny_space.patterns["adjacent"]}).save("space")
    treebank = f"dataset.path={tiny_files}/coordination.mrg"
    run = run_script("evaluate", "task=coordination", "space.path=space", treebank, base=[])
    assert "counts that the space lacks (coordinated)" in run.error
