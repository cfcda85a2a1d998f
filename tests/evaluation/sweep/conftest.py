"""Runs whose answers are made up, so that the figures of their report are known."""

import csv
import json
import re
from html.parser import HTMLParser

import pytest

from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep import report
from npbracket.evaluation.sweep.runs import UNFINISHED, Run, read_run

SCORED = 40


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())
        found = re.search('<script type="application/json">(.*?)</script>', html, re.S)
        self.picker = found and json.loads(found[1])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


class Sweep:
    def __init__(self, folder):
        self.folder, self.runs, self.output = folder, [], folder / "report"

    def add(self, name, /, metrics, predictions=(), error=None, flags=None, items=None, **settings):
        folder = self.folder / str(len(self.runs))
        Report([], metrics, [*predictions], items=items or {}).write(folder)
        if error:
            (folder / "error.txt").write_text(error, encoding="utf-8")
        run = Run(folder.name, {"composition": name} | settings, UNFINISHED, **flags or {})
        self.runs.append((folder, run))

    def train(
        self,
        name,
        wrong,
        seed=0,
        word="tea",
        order=1,
        development="left",
        given=None,
        flags=None,
        learnt=(),
        items=None,
        **metrics,
    ):
        """Phrases are all left-branching. Ten more, numbered from 100, are in fold 1."""
        answers = {n: ("right" if n in wrong else "left", 2) for n in range(SCORED)}
        answers |= dict.fromkeys(range(100, 110), (development, 1))
        rows = [
            {"phrase": f"{word} cup {n:03}", "gold": "left", "predicted": answer, "fold": fold}
            for n, (answer, fold) in answers.items()
            if n not in learnt
        ]
        metrics["accuracy"] = 1 - len(wrong) / (SCORED - len(learnt))
        metrics["test_set"] = word
        settings = {"seed": str(seed), **(given or {})}
        self.add(name, metrics, rows[::order], flags=flags, items=items, **settings)

    def read(self):
        return [read_run(folder, run) for folder, run in self.runs]

    def report(self, title="sweep", draws=False):
        with pytest.MonkeyPatch.context() as patch:
            if not draws:  # which is most of the time that a report takes
                patch.setattr(report, "draw_figures", lambda board: [])
            report.summarise(self.read(), title).write(self.output)
        return Page(self.text("report.html"))

    def text(self, name):
        return (self.output / name).read_text(encoding="utf-8")

    def table(self, name):
        with (self.output / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
            return [*csv.DictReader(file, delimiter="\t")]

    def numbers(self, name, column):
        return pytest.approx([float(row[column]) for row in self.table(name)], rel=1e-4)


@pytest.fixture
def sweep(tmp_path):
    return Sweep(tmp_path)


@pytest.fixture(scope="module")
def shared_sweep(tmp_path_factory):
    return Sweep(tmp_path_factory.mktemp("sweep"))
