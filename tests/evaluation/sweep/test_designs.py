"""Rows and their names, from the scripts' real settings and made-up results."""

import json
from itertools import count
from pathlib import Path

import pytest
import yaml
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from npbracket.app.origin import content_hash
from npbracket.app.tasks.sweep import find_runs
from npbracket.evaluation.sweep.leaderboard import leaderboards

CONFIG_FOLDER = Path(__file__).parents[3] / "conf"


@pytest.fixture
def record(tmp_path):
    numbers = count()

    def record(script, command="", edited=None, **origin):
        records = tmp_path / str(next(numbers)) / ".hydra"
        records.mkdir(parents=True)
        with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
            config = compose(script, command.split(), return_hydra_config=True)
        config = OmegaConf.to_container(OmegaConf.merge(config, edited or {}), enum_to_str=True)
        hydra = config.pop("hydra")
        hydra["runtime"]["cwd"] = str(tmp_path)
        (records / "config.yaml").write_text(yaml.safe_dump(config))
        (records / "hydra.yaml").write_text(yaml.safe_dump({"hydra": hydra}))
        metrics = {"origin": {"code": "a" * 64} | origin}
        if script == "train" or config["task"] == "bracketing":
            metrics |= {"accuracy": 0.5, "test_set": "one for all"}
        (records.parent / "metrics.json").write_text(json.dumps(metrics))

    return record


def rows(folder):
    [board] = leaderboards(find_runs(folder))
    return {row.name: [run.name for run in row.runs] for row in board.contenders}


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"code": "b" * 64}, "code=bbbbbbb"),
        ({"plugins": {"mine": "b" * 64}}, "plugins=mine@bbbbbbb"),
        ({"data": {"corpus": "b" * 64}}, "data.corpus=bbbbbbb"),
        ({"edited": {"space": {"dimensions": 7}}}, "space.dimensions=7"),
    ],
)
def test_only_seeds_that_agree_in_all_else_are_pooled(record, tmp_path, change, name):
    data = {"data": {"corpus": "a" * 64}}
    record("train", "seed=0", **data)
    record("train", "seed=1 cache_dir=elsewhere composition=wadd experiment=compositions", **data)
    record("train", "seed=2", **data | change)
    found = rows(tmp_path)
    assert [*found.values()] == [["0", "1"], ["2"]]
    assert found[name] == ["2"]


def test_rows_are_named_by_what_they_are(record, tmp_path):
    record("train", "training.epochs=30")
    record("train", "experiment=recursive training.epochs=4")
    record("evaluate")
    record("evaluate", "predictions=runs/parser.tsv")
    assert [*rows(tmp_path)] == ["wadd", "recursive, gated", "bundled", "parser"]


def test_a_preset_is_named_beside_the_setting_that_was_given(record, tmp_path):
    record("train", "training.epochs=30")
    record("train", "experiment=strong training.epochs=4")
    assert [*rows(tmp_path)] == ["training.epochs=30", "strong, training.epochs=4"]


def test_the_tasks_of_one_model_make_one_row(record, tmp_path):
    record("train", "composition=add features=[pmi] dataset=ewt", data={"dataset": "a"})
    record("evaluate", "task=similarity composition=add dataset=bird", data={"dataset": "b"})
    record("evaluate", "task=similarity composition=mult dataset=bird", data={"dataset": "b"})
    assert rows(tmp_path) == {"add": ["0", "1"], "mult": ["2"]}


def test_two_tasks_on_one_dataset_are_not_repeats(record, tmp_path):
    for task in ("mine", "yours"):
        record("evaluate", f"task={task} dataset=men", data={"dataset": "a"})
    titles = [board.title for board in leaderboards(find_runs(tmp_path))]
    assert titles == ["1. task=mine, men", "2. task=yours, men"]


def test_evaluations_of_one_designs_seeds_are_pooled(record, tmp_path):
    for number, command in enumerate(["seed=0", "seed=1", "composition=add", "seed=2"]):
        record("train", command)
        (tmp_path / f"{number}/model").mkdir()
        (tmp_path / f"{number}/model/model.json").write_text(command)
    for number in range(4):
        data = {"model": content_hash(tmp_path / f"{number}/model")}
        record("evaluate", f"model={number}/model dataset=gum", data=data)
    (tmp_path / "3/model/model.json").write_text("trained again since")
    (tmp_path / "tests").mkdir()
    for name in "4567":
        (tmp_path / name).rename(tmp_path / "tests" / name)
    assert rows(tmp_path / "tests") == {
        "wadd": ["4", "5"],
        "add": ["6"],
        "3/model": ["7"],
    }
