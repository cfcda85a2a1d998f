import pytest

from npbracket import Bracketer, RecursiveBracketer, tracking

QUICK = ["experiment=recursive", "recursive.width=8", "training.epochs=2"]
TREES = [
    "(NP (NML (JJ crude) (NN oil)) (NN signal))",
    "(NP (NP (NN tea)) (PP (IN of) (NP (NN bank) (NN loan))))",
    "(NP (JJ hot) (NN phone) (NN network))",
]


def test_a_run_scores_its_saved_model_on_phrases_that_it_never_saw(run_script, tiny_phrases):
    epochs = []
    tracker = tracking.add_tracker(lambda series, epoch, _: epochs.append((series, epoch)))
    run = run_script("train", *QUICK, "controls=true")
    tracking.remove_tracker(tracker)
    assert [epoch for series, epoch in epochs if series == "recursive"] == [1, 2]  # no control's
    rows, model = run.table("predictions"), Bracketer.load(run.folder / "model")
    assert [a.bracketing for a in model.bracket(r["phrase"] for r in rows)] == [
        r["predicted"] for r in rows
    ]
    right = sum(row["predicted"] == row["gold"] for row in rows)
    assert (
        run.metrics["accuracy"] == run.metrics["by_kind"]["base"]["accuracy"] == right / len(rows)
    )
    assert run.metrics["labels"] + len(rows) == len(tiny_phrases)
    assert not model.learnt.contains(row["phrase"].split() for row in rows).any()
    assert [row["name"] for row in run.table("results")] == ["gated", "right", "no vectors"]
    assert len(run.metrics["curves"]["recursive"]) == 2
    assert (run.folder / "curves.png").is_file()


def test_a_sweep_of_composition_models_makes_a_report(run_script):
    sweep = run_script("train", "-m", *QUICK, "composition=add,gated", "controls=false")
    report = run_script("evaluate", "task=sweep", f"sweep.path={sweep.folder}", base=[])
    assert {row["name"] for row in report.table("results")} == {"add", "gated"}
    assert len(report.table("tests")) == 1


def test_results_come_by_kind_and_a_refusal_is_wrong(run_script, tiny_model_folder, tmp_path):
    for number, tree in enumerate([TREES[:2], [*TREES[2:], TREES[0]]]):
        (tmp_path / f"{number}.mrg").write_text("\n".join(tree))
    settings = ["dataset.path=[0.mrg,1.mrg]", "dataset.phrases=all", f"model={tiny_model_folder}"]
    run = run_script("evaluate", *settings, base=[])
    kinds = {row["name"]: (row["phrases"], row["accuracy"]) for row in run.table("kinds")}
    assert (kinds["base"], kinds["preposition"]) == (("2", "1"), ("1", "0"))
    assert (run.metrics["refused"], run.metrics["head_accuracy"]) == (1, 2 / 3)
    assert run.table("heads")[1]["head_accuracy"] == "1"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["dataset.phrases=all"], "experiment=recursive"),
        (["init=bundled"], "experiment=recursive"),
        ([*QUICK, "composition=lexfunc"], "lexfunc cannot serve"),
        ([*QUICK, "init=bundled", "corpus.path=texts"], "does not use corpus.path"),
        ([*QUICK, "training.loss=cosine"], "does not use training.loss"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(run_script, settings, message):
    assert message in run_script("train", *settings).error


def test_fine_tuning_scores_nothing_that_the_starting_model_learnt(
    run_script, tiny_space, tiny_phrases, tiny_dataset_file, tmp_path
):
    small = {"recursive": {"width": 8}, "training": {"epochs": 1}}
    start = RecursiveBracketer.train(tiny_phrases[::2], tiny_space, **small)
    start.save(tmp_path / "start")
    settings = ["experiment=recursive", "training.epochs=1", f"dataset.path={tiny_dataset_file}"]
    run = run_script("train", *settings, "init=start", base=[])
    rows = run.table("predictions")
    assert not start.learnt.contains(row["phrase"].split() for row in rows).any()
    assert run.metrics["phrases_learnt_from"] > 0
    assert run.metrics["phrases_scored"] == len(rows)
    assert (
        "controls and init"
        in run_script("train", *settings, "init=start", "controls=true", base=[]).error
    )

    RecursiveBracketer.train(tiny_phrases, tiny_space, **small).save(tmp_path / "start")
    stopped = run_script("train", *settings, "init=start", base=[])
    assert "none is left" in stopped.error
    assert not (stopped.folder / "model").exists()
