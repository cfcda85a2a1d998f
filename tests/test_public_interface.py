"""Released names. Add to these lists freely; removing from them breaks users."""

import inspect
from dataclasses import asdict, fields

import npbracket
from npbracket import Bracketer, Bracketing, Space, composition
from npbracket.app.cli import make_parser
from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.tasks import EVALUATION_TASKS, TRAINING_TASKS
from npbracket.bracketing.classifiers import CLASSIFIERS
from npbracket.bracketing.features import FEATURE_SETS
from npbracket.composition.registry import ENTRY_POINT_GROUP, MODELS

FLAGS = {
    "bracket": """--input --encoding --device --model --format --k-best --explain --plugin --column
        --sheet --keep-columns""",
    "heads": """--input --encoding --device --model --format --non-projective --column --sheet
        --explain""",
    "export": "--phrases --space --format",
    "cache": "--stage --cache-dir",
}
KEYS = {
    "": """composition features classifier device seed cache_dir plugins controls coordination model
        name tensorboard init objective""",
    "task.": "name",
    "dataset.": "path download encoding tags min_words max_words phrases limit columns",
    "corpus.": """path format encoding min_count min_pattern_count shard_characters text_field
        wrapped""",
    "workers.": "processes scheduler memory_mb",
    "space.": """path nouns adjectives contexts words phrases min_phrase_count weighting reduction
        dimensions iterations seed kind window negatives subsampling epochs model""",
    "vectors.": "words phrases format encoding",
    "training.": """method loss learning_rate batch_size epochs patience validation_share
        mixed_precision loss_options limit""",
    "recursive.": """width context_layers dropout vectors phrases_per_epoch encoder_learning_rate
        frozen_share context_words""",
    "encoder.": "models depth use_sentences batch_size half_precision",
    "folds.": "count grouped seed",
    "heads.": """vocabulary classes clusterings weights sharpness distance dimensions bigrams
        documents min_words max_words treebank_text ties convention content_weights""",
    "judgements.": "similarity plausibility bird compositionality",
    "compositionality.": "min_count",
    "sweep.": "path",
}
CHOICES = {
    "add mult wadd vadd dil fulladd lexfunc plf matrix wmask fulllex transweight": MODELS,
    "svm mlp": CLASSIFIERS,
    """pmi pos basic recursive length association smoothed cues shape vectors supervised heads
        encoder""": FEATURE_SETS,
    "bracketing heads recursive recursive_encoder prepare kinds": TRAINING_TASKS,
    """bracketing compare coordination similarity plausibility reconstruction heads induction
        sweep kinds compositionality""": EVALUATION_TASKS,
}
NAMES = {
    npbracket: """Bracketer Bracketing NpbracketError Space BracketingClassifier HeadFinder
        PhraseFeatures RecursiveBracketer cross_validate fit_composition read_phrases
        score_compositionality""",
    composition: "Composition Constituent Examples register Loss register_loss",
}


def parameters(function):
    return " ".join(inspect.signature(function).parameters)


def test_python_names():
    for module, names in NAMES.items():
        assert {*names.split()} <= {*module.__all__}
    assert ENTRY_POINT_GROUP == "npbracket.compositions"
    assert parameters(Bracketer.load) == parameters(Space.load) == "path device"
    assert parameters(Bracketer.bracket) == "self phrases sentences k_best"
    assert " ".join(field.name for field in fields(Bracketing)).startswith(
        "phrase tree probability unknown bracketing problem alternatives words structure head arcs"
    )


def test_commands_and_flags():
    (commands,) = (a.choices for a in make_parser()._actions if a.dest == "command")
    found = {
        name: {flag for action in parser._actions for flag in action.option_strings}
        for name, parser in commands.items()
    }
    for name, flags in FLAGS.items():
        assert found[name] >= {*flags.split()}


def test_config_keys():
    found = set()
    for name, value in (asdict(TrainConfig()) | asdict(EvaluateConfig())).items():
        found |= {f"{name}.{key}" for key in value} if value and isinstance(value, dict) else {name}
    assert found >= {prefix + key for prefix, keys in KEYS.items() for key in keys.split()}


def test_names_to_choose_from():
    for names, registry in CHOICES.items():
        assert {*names.split()} <= registry.keys()
