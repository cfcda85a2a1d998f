"""The manual's examples are the contract. They run here, with tiny files in place of their data."""

import argparse
import ast
import csv
import functools
import importlib.util
import inspect
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

import npbracket as nb
from npbracket.app import cli, evaluate, job, train
from npbracket.app.config import EvaluateConfig, TrainConfig
from npbracket.app.task import EVALUATION_TASKS, TRAINING_TASKS, find_task
from npbracket.app.tasks import meaning
from npbracket.bracketing.classifiers import CLASSIFIERS, make_classifier
from npbracket.bracketing.features import FEATURE_SETS
from npbracket.bracketing.paper import trainer as paper_trainer
from npbracket.bracketing.recursive import fine_tuning
from npbracket.bracketing.recursive import settings as recursive_settings
from npbracket.composition.base import MODELS
from npbracket.composition.composer import Composer
from npbracket.terminology.tally import Term

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
WITH_OWN_TEST = "add-a-model.md"
SCRIPTS = {"npbracket-train": "train", "npbracket-evaluate": "evaluate"}
OTHER_PROGRAMS = {"pip", "pytest", "ruff", "mypy", "lint-imports", "hf"}

_BLOCK = re.compile(
    r"(?:`(?P<file>[\w/]+\.(?:py|yaml))`:\n\n)?(?P<mark><!-- needs: \w+ -->\n)?"
    r"^```(?P<language>\w*)\n(?P<text>.*?)^```",
    re.M | re.S,
)
_PROBABILITY = re.compile(r"(?<=\s)[01]\.\d{3}\b")


@dataclass
class Block:
    file: str | None
    """The name under which the reader is told to save it."""
    mark: str | None
    """What it needs that a test lacks, such as the network."""
    language: str
    text: str

    @property
    def commands(self):
        lines = re.split(r"\n| && ", self.text.replace("\\\n", "").strip())
        return [shlex.split(line, comments=True) for line in lines if self.language == "sh"]


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return [Block(**found.groupdict()) for found in _BLOCK.finditer(read(page))]


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.M | re.S)


def name_of(page):
    return page.name


def assert_same_answers(printed, shown):
    """A retrained model may move a probability a little before the manual must follow."""
    assert _PROBABILITY.sub("", printed) == _PROBABILITY.sub("", shown)
    found, expected = ([*map(float, _PROBABILITY.findall(text))] for text in (printed, shown))
    assert found == pytest.approx(expected, abs=0.05)


@pytest.fixture(scope="module")
def bundled():
    return nb.Bracketer.load()


@pytest.fixture
def stand_ins(
    bundled, tiny_space, tiny_phrases, tiny_dataset_file, tiny_model_folder, tmp_path, monkeypatch
):
    """Put the files that the pages name in the current folder, and make training short."""
    texts = [phrase.text for phrase in tiny_phrases]
    files = {
        "texts/report.txt": "".join(f"They sold the {text} at once.\n" for text in texts),
        "queries.txt": "\n".join(texts),
        "products.csv": "id,item\n1,olive oil bottle\n",
        "phrases.csv": read(tiny_dataset_file).replace("\t", ","),
    }
    for name, text in files.items():
        save(tmp_path / name, text)

    def load(path=None, device="cpu", load=nb.Bracketer.load):
        return bundled if path in (None, "bundled") else load(path, device)

    def load_space(path=None, device="cpu", load=nb.Space.load):
        return load(path, device) if path else tiny_space

    one_epoch = recursive_settings.WITHOUT_ENCODER._replace(epochs=1)
    monkeypatch.setattr(nb.Bracketer, "load", load)
    monkeypatch.setattr(nb.Space, "load", load_space)
    monkeypatch.setattr(paper_trainer, "_bundled_space", lambda _: tiny_space)
    monkeypatch.setattr(recursive_settings, "WITHOUT_ENCODER", one_epoch)
    monkeypatch.setattr(fine_tuning, "_shipped_labels", lambda: tiny_phrases)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def parsing_pipeline(name):
    """Stand in for a downloaded pipeline, with the parse of the manual's one sentence."""
    import spacy

    @spacy.Language.component("parse_of_the_manual")
    def parse(doc):
        return spacy.tokens.Doc(
            doc.vocab,
            [token.text for token in doc],
            [bool(token.whitespace_) for token in doc],
            pos=["PRON", "VERB", "DET", "NOUN", "NOUN", "NOUN", "PUNCT"],
            heads=[1, 1, 5, 5, 5, 1, 1],
            deps=["nsubj", "ROOT", "det", "compound", "compound", "dobj", "punct"],
        )

    nlp = spacy.blank(name.partition("_")[0])
    nlp.add_pipe("parse_of_the_manual")
    return nlp


@pytest.fixture
def run_command(run_npbracket, run_in_process):
    """Run one command as a shell would, and return what it printed."""

    def run(program, *arguments):
        arguments, target = (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, "")
        if program == "npbracket":
            outcome = run_npbracket(*arguments)
        else:
            outcome = run_in_process((train if "train" in program else evaluate).main, arguments)
        assert outcome.error is None, arguments
        if target:
            save(Path(target), outcome.stdout)
        return outcome.stdout

    return run


@pytest.fixture
def follow(stand_ins, run_command):
    """Run a page's Python, and its commands of the given programs, from top to bottom."""

    def follow(page, programs=("npbracket",)):
        names, printed = {}, None
        for block in blocks(page):
            if block.mark or block.file:
                continue
            if block.language == "python":
                exec(block.text, names)
            elif block.language == "text":
                assert_same_answers(printed, block.text)
            for command in block.commands:
                if command[0] in programs:
                    printed = run_command(*command)
        return names

    return follow


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_the_readme_turns_a_folder_of_text_into_terms_and_a_fine_tuned_model(follow, bundled):
    follow(README, ["npbracket", *SCRIPTS])
    labelled = [row["phrase"] for row in rows_of("labels.tsv")]
    assert {*labelled} <= {row["term"] for row in rows_of("terms.tsv")}
    words = [phrase.split() for phrase in labelled]
    assert not any(bundled.learnt.contains(words))
    assert sum(nb.Bracketer.load("run/model").learnt.contains(words)) > len(words) / 2


def test_the_readme_takes_a_plugin_to_a_report_with_baselines(
    stand_ins, run_command, tiny_files, tiny_dataset_file, tiny_space, monkeypatch, request
):
    """Downloads give tiny files, and each sweep keeps to the rows that need no encoder."""
    request.addfinalizer(lambda: (MODELS.pop("gate", None), sys.modules.pop("gate", None)))
    monkeypatch.syspath_prepend(Path.cwd())
    for block in blocks(README):
        if block.file:
            save(Path(block.file), block.text)
    nouns = ["oil", "gas", "tea", "milk", "bank", "loan"]
    compounds = [f"{a}\t{b}\t{b < 'm'}\n" for a in nouns for b in nouns if a != b]
    save(Path("relations.tsv"), "".join(["modifier\thead\trelation\n", *compounds]))
    datasets = {
        "gum": tiny_dataset_file,
        "simlex": tiny_files / "words.csv",
        "bird": tiny_files / "pairs.csv",
        "tratz": Path("relations.tsv"),
    }
    for module in (job, meaning):
        monkeypatch.setattr(module, "download", lambda name, _: datasets[name])

    [block] = [block for block in blocks(README) if "experiment=table" in block.text]
    _, table, baselines, report = block.commands
    quick = [f"space.path={tiny_files / 'space'}", "folds.count=3", "classifier.strengths=[1]"]
    run_command(*table, "composition=glob(gate)", "training.epochs=1", "controls=false", *quick)
    run_command(*baselines, "baseline=bundled")
    run_command(*report)
    rows = rows_of("report/results.tsv")
    assert {row["name"] for row in rows} == {"gate", "bundled"}
    assert all(row["accuracy"] and row["relations"] for row in rows)


def test_the_page_on_use_runs_and_draws_the_readmes_tree(follow, monkeypatch):
    monkeypatch.setattr("spacy.load", parsing_pipeline)
    names = follow(ROOT / "docs/use.md")
    assert names["doc"][3].head.text == "pressure"
    assert_same_answers(read(Path("tree.svg")), read(ROOT / "docs/images/tree.svg"))


def test_the_page_on_fine_tuning_runs(follow, tiny_model_folder):
    shutil.copytree(tiny_model_folder, "run/model")
    assert follow(ROOT / "docs/fine-tune.md")["doubts"]
    assert Path("my-model/model.json").exists()


def test_the_page_on_comparing_runs(follow, tiny_model_folder):
    shutil.copytree(tiny_model_folder, "paper/model")
    assert follow(ROOT / "docs/compare.md")["result"].accuracy > 0.9


def test_the_other_pages_have_no_example_that_is_not_run():
    followed = {"README.md", "use.md", "fine-tune.md", "compare.md", WITH_OWN_TEST}
    for page in (page for page in PAGES if page.name not in followed):
        for block in (block for block in blocks(page) if not block.mark):
            assert block.language != "python", page
            assert all(command[0] != "npbracket" for command in block.commands), page


def test_the_labels_that_are_shown_can_be_read(tmp_path):
    [table] = [block for block in blocks(ROOT / "docs/formats.md") if block.language == "csv"]
    save(tmp_path / "labels.csv", table.text)
    assert [p.tree for p in nb.read_phrases(tmp_path / "labels.csv")] == [((0, 1), 2), (0, (1, 2))]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_block_is_well_formed_even_if_it_cannot_run(page):
    for block in blocks(page):
        assert block.language in ("sh", "python", "text", "yaml", "toml", "csv")
        if block.language == "python":
            ast.parse(block.text)
        for program, *arguments in block.commands:
            if program == "npbracket":
                cli.make_parser().parse_args(arguments[: -2 if ">" in arguments else None])
            elif program == "python":
                assert importlib.util.find_spec(arguments[1]), arguments
            else:
                assert program in {*SCRIPTS, *OTHER_PROGRAMS}


def last_job(command):
    """Return the command of a sweep's last job, whose values are seldom the defaults."""
    chosen = [command[0]]
    for argument in (argument for argument in command[1:] if argument != "-m"):
        override = OverridesParser.create().parse_override(argument)
        if override.is_interval_sweep():
            argument = f"{override.get_key_element()}={override.value().end}"
        elif override.is_sweep_override():
            assert "-m" in command, command
            argument = f"{override.get_key_element()}={[*override.sweep_string_iterator()][-1]}"
        chosen.append(argument)
    return chosen


def script_commands():
    """Return each command once. Those with plugins are run in earnest by other tests."""
    pages = (page for page in PAGES if page.name != WITH_OWN_TEST)
    commands = (command for page in pages for block in blocks(page) for command in block.commands)
    return sorted({shlex.join(c) for c in commands if c[0] in SCRIPTS and "--config-dir" not in c})


@pytest.mark.parametrize("line", script_commands())
def test_each_task_accepts_the_settings_that_the_manual_gives_it(line):
    program, *overrides = last_job(shlex.split(line))
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        settings = compose(SCRIPTS[program], overrides)
    config = OmegaConf.to_object(settings)
    find_task(SCRIPTS[program], config.task).check(config)
    assert Composer(config.composition, 2).spec.items() >= config.composition.items()
    assert make_classifier(config.classifier).spec.items() >= config.classifier.items()


@functools.cache
def tables(page):
    """Return each table of a page as rows of cells, and each cell as the code that it shows."""
    found = re.findall(r"(?:^\|.*\n)+", read(ROOT / "docs" / page), re.M)
    return [
        [[re.findall(r"`(.+?)`", cell) for cell in row.split("|")[1:-1]] for row in t.splitlines()]
        for t in found
    ]


def code_in(page):
    return set(re.findall(r"`([\w.-]+)[^`]*`", prose(ROOT / "docs" / page)))


def test_the_reference_has_exactly_the_flags_of_each_command():
    [subparsers] = cli.make_parser()._subparsers._group_actions
    flags = {
        (command, flag)
        for command, parser in subparsers.choices.items()
        for action in parser._actions
        for flag in action.option_strings
        if not isinstance(action, argparse._HelpAction)
    }
    rows = (row for table in tables("reference.md") for row in table)
    listed = {(command, flag) for commands, own, *_ in rows for command in commands for flag in own}
    assert {(command, flag) for command, flag in listed if flag.startswith("--")} == flags


def test_the_reference_has_every_field_of_an_answer_a_term_and_a_spacy_span():
    from spacy.language import Language

    importlib.import_module("npbracket.app.spacy.component")
    component = Language.get_factory_meta("npbracket")
    names = {name for name in dir(nb.Bracketing) if not name.startswith("_")}
    names |= {field.name for field in fields(Term)} | {*component.default_config}
    names |= {name.removeprefix("span._.") for name in component.assigns}
    assert names <= code_in("reference.md")


def keys_of(settings, prefix=""):
    for field in fields(settings):
        value = getattr(settings, field.name)
        if is_dataclass(value):
            yield from keys_of(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


def test_the_reference_has_exactly_the_settings():
    listed = {"task", "composition", "classifier"}  # these have tables of their own choices
    for header, *rows in tables("settings.md"):
        group = "".join(header[0])
        if len(header) == 3 and (group.endswith(".") or not group):
            listed |= {group + key for row in rows for key in row[0]}
    assert listed == {*keys_of(TrainConfig()), *keys_of(EvaluateConfig())}


def test_the_reference_has_every_choice():
    def built_in(registry):
        return {name: part for name, part in registry.items() if "npbracket." in part.__module__}

    names = {path.stem for path in ROOT.glob("conf/*/*.yaml")} | {*built_in(FEATURE_SETS)}
    for tasks in (TRAINING_TASKS, EVALUATION_TASKS):
        names |= {*built_in({name: task.run for name, task in tasks.items()})}
    for part in [*built_in(MODELS).values(), *built_in(CLASSIFIERS).values()]:
        names |= {*inspect.signature(part).parameters}
    assert names <= code_in("settings.md") | code_in("formats.md") | code_in("method.md")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_source_names_only_pages_that_exist():
    files = [*ROOT.glob("npbracket/**/*.py"), *ROOT.glob("npbracket/**/*.yaml")]
    files += ROOT.glob("conf/**/*.yaml")
    named = {page for file in files for page in re.findall(r"docs/[\w-]+\.md", read(file))}
    assert named
    assert named <= {f"docs/{page.name}" for page in PAGES}
