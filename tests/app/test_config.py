from itertools import zip_longest
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS
from npbracket.bracketing.classifiers import CLASSIFIERS, make_classifier
from npbracket.bracketing.features import expand_names
from npbracket.composition.base import MODELS
from npbracket.composition.composer import Composer

CONF = Path(__file__).parents[2] / "conf"
CHOICES = {
    group.name: [f"{group.name}={path.stem}" for path in sorted(group.glob("*.yaml"))]
    for group in sorted(CONF.glob("*/"))
}
# An experiment chooses from other groups. Their own choices are independent, and share a test.
COMMANDS = [
    *CHOICES.pop("experiment"),
    *CHOICES.pop("baseline"),
    *map(" ".join, zip_longest(*CHOICES.values(), fillvalue="")),
]


def composed(name, *overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return OmegaConf.to_object(compose(name, [*overrides]))


def names_in(group):
    return {path.stem for path in (CONF / group).glob("*.yaml")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_choice_composes(command):
    script = "evaluate" if command.startswith("baseline=") else "train"
    config = composed(script, *command.split(), "corpus.path=texts")
    assert config.task in {*TRAINING_TASKS, *EVALUATION_TASKS}
    assert expand_names(config.features)
    assert Composer(config.composition, 2).spec.items() >= config.composition.items()
    assert make_classifier(config.classifier).spec.items() >= config.classifier.items()


@pytest.mark.parametrize(("name", "schema"), [("train", TrainConfig), ("evaluate", EvaluateConfig)])
def test_the_defaults_are_those_of_the_schema_and_the_paper(name, schema):
    assert composed(name) == schema()


@pytest.mark.parametrize("task", TRAINING_TASKS)
def test_deterministic_reaches_the_training_of_any_task(task):
    config = composed("train", f"task={task}", "deterministic=true")
    assert config.training.deterministic
    assert not TRAINING_TASKS[task].ignored(config)


def test_everything_that_can_be_chosen_has_a_file():
    built_in = {name for name, model in MODELS.items() if "npbracket." in model.__module__}
    assert names_in("composition") == built_in | {"hybrid"}
    assert names_in("classifier") == {*CLASSIFIERS}
