import pytest

from npbracket import Bracketer
from npbracket.space.exchange import export_vectors

SMALL_HEADS = ["heads.classes=4", "heads.clusterings=1", "heads.dimensions=4"]


def test_training_reports_and_saves_a_model(run_script, tiny_phrases, tiny_files):
    run = run_script(
        "train",
        "controls=true",
        f"coordination={tiny_files}/coordination.mrg",
        f"judgements.similarity={tiny_files}/pairs.csv",
        f"judgements.plausibility={tiny_files}/phrases.csv",
    )
    assert min(run.metrics["accuracy"], run.metrics["coordination"]["accuracy"]) > 0.95
    assert run.metrics["similarity"]["spearman"] == pytest.approx(1)
    assert run.metrics["plausibility"]["spearman"] == pytest.approx(1)
    names = [row["name"] for row in run.table("results")]
    assert names == ["pmi + plausibility", "right", "pmi + pos", "shuffled vectors"]
    assert f"Saved in {run.folder}" in run.stdout

    rows = run.table("predictions")
    assert [row["phrase"] for row in rows] == [phrase.text for phrase in tiny_phrases]
    scored = [int(row["correct"]) for row in rows if row["fold"] != "1"]
    assert run.metrics["accuracy"] == pytest.approx(sum(scored) / len(scored))
    answers = Bracketer.load(run.folder / "model").bracket(["crude oil bank", "tea and oil barrel"])
    assert [answer.tree for answer in answers] == ["((crude oil) bank)", "(tea and (oil barrel))"]


def test_a_sweep_of_models_shares_settings_that_only_some_use(run_script):
    sweep = ["-m", "composition=wadd,matrix", "training.epochs=1", "controls=false"]
    run = run_script("train", *sweep, "classifier.strengths=[1]")
    assert run.error is None
    assert "wadd is fitted exactly" in run.stdout
    assert "wadd is fitted exactly" in run_script("train", "-m", "training.epochs=1,2").error


def test_the_same_seed_gives_the_same_predictions(run_script, tmp_path):
    settings = ["composition=transweight", "training.epochs=2", "classifier=mlp"]
    runs = [
        run_script("train", *settings, "classifier.strengths=[1]", f"seed={seed}", f"cache_dir={n}")
        for n, seed in enumerate([5, 5, 6])
    ]
    first, again, other = ((run.folder / "predictions.tsv").read_bytes() for run in runs)
    assert first == again != other
    assert (runs[0].folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert len(runs[0].metrics["curves"]["noun"]) == 2


def test_training_needs_no_corpus_or_dataset(run_script):
    run = run_script(
        "train", "dataset.limit=300", "classifier.strengths=[1]", "features=[pmi]", base=[]
    )
    model, right = (float(row["accuracy"]) for row in run.table("results"))
    assert run.metrics["phrases"] >= 1000
    assert model > right


def test_training_takes_a_saved_space_and_imported_vectors(
    run_script, tiny_space, tiny_files, tiny_dataset_file, tmp_path
):
    export_vectors(tiny_space, tmp_path / "words.dm", tmp_path / "phrases.dm", "dm")
    run = run_script(
        "train",
        *(f"space.path={tiny_files}/space", f"dataset.path={tiny_dataset_file}", "folds.count=3"),
        *("vectors.words=words.dm", "vectors.phrases=phrases.dm", "dataset.tags=tagger"),
        *("composition=hybrid", "+composition.adjective_options.ridge=1"),
        base=[],
    )
    assert run.metrics["accuracy"] > 0.95
    model = Bracketer.load(run.folder / "model")
    assert model.composer.models["adjective"].matrices.ridge == 1


def test_a_saved_model_is_scored_on_every_phrase(run_script, tiny_model_folder, tmp_path):
    lines = ["(crude oil) bank", "(hot bank) loan", "(crude oil) (bank loan)", "oil (gas and tea)"]
    (tmp_path / "gold.txt").write_text("\n".join(lines))
    run = run_script("evaluate", f"model={tiny_model_folder}", "dataset.path=gold.txt")
    assert run.metrics["accuracy"] == pytest.approx(2 / 3)
    assert run.table("long_phrases")[0]["bracket_f1"] == "1"
    assert "Using the 3 of 4 phrases" in run.stdout


def test_compare_gives_the_table_of_the_paper(run_script):
    run = run_script("evaluate", "task=compare", "classifier.strengths=[1]", "composition=mult")
    rows = {row["name"]: row for row in run.metrics["results"]}
    assert {"dil plausibility", "lexfunc recursive", "pmi + pos + wadd"} <= rows.keys()
    assert rows["pmi + wadd"]["paper"] == 0.856
    assert rows["pmi + mult"]["accuracy"] == run.metrics["accuracy"]
    assert min(rows[name]["accuracy"] for name in ("pmi + wadd", "adjacency")) > 0.95
    assert {"mult plausibility", "dependency"} <= rows.keys()
    assert rows["pos"]["accuracy"] == rows["right"]["accuracy"]
    control = run.metrics["controls"][0]
    assert control["shuffled_vectors"] < 0.8 < min(control["grouped_folds"], control["tagger_tags"])
    tests = {(row["name"], row["against"]): row for row in run.metrics["significance"]}
    assert tests["wadd plausibility", "pos"]["p_mcnemar"] < 0.001
    assert ("pmi + mult", "pmi + pos") in tests
    assert len(run.table("analyses")) == len(run.metrics["analyses"])


@pytest.mark.parametrize(
    ("task", "file", "metric"),
    [
        ("similarity", "words.csv", "spearman"),
        ("similarity", "pairs.csv", "spearman"),
        ("plausibility", "phrases.csv", "spearman"),
        ("coordination", "coordination.mrg", "accuracy"),
        ("reconstruction", "", "cosine"),
    ],
)
def test_evaluations_find_the_planted_structure(run_script, tiny_files, task, file, metric):
    run = run_script(
        "evaluate", f"task={task}", f"dataset.path={tiny_files / file if file else 'null'}"
    )
    assert run.metrics[metric] > 0.8
    assert run.table("results")


@pytest.mark.parametrize("task", ["heads", "induction"])
def test_heads_are_scored_on_a_treebank(run_script, tiny_files, task):
    run = run_script(
        "evaluate", f"task={task}", f"dataset.path={tiny_files}/heads.dp", *SMALL_HEADS
    )
    assert 0 <= run.metrics["accuracy"] <= 1
    assert len(run.table("results")) > 1


def test_a_trained_head_finder_answers_on_the_command_line(run_script, run_npbracket):
    run = run_script("train", "experiment=olney2007", "dataset.path=null", *SMALL_HEADS)
    command = ["heads", "--model", run.folder / "model"]
    head, dependent = run_npbracket(*command, "crude oil").stdout.splitlines()
    assert {head, dependent.removeprefix("  ")} == {"crude", "oil"}

    answers = run_npbracket(*command, "--format", "conllu", stdin=b"...\n\nthe hot tea\n")
    rows = [line.split("\t") for line in answers.stdout.splitlines() if "\t" in line]
    assert [row[1] for row in rows] == ["the", "hot", "tea"]
    assert [row[6] for row in rows].count("0") == 1
    assert answers.stderr.startswith("Line 1:")
    assert answers.error == "Error: 1 of the lines got no answer."


def test_a_model_that_learns_nothing_is_warned_of(run_script):
    """The planted tags say nothing about the bracketing."""
    warning = "no better than always choosing right"
    assert warning in run_script("train", "features=[pos]").stdout
    assert warning not in run_script("train", "features=[pmi]").stdout
