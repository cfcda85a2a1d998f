"""Passing a saved model to others: its card, its plugins, and the Hugging Face Hub."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from npbracket.common.registry import REGISTRIES, Plugins
from npbracket.errors import NpbracketError

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_HEADER = "model.json"
_HUB_SECONDS = 5
_CARD = """\
---
library_name: npbracket
language: en
tags: [noun-phrases, bracketing, parsing]
{base_model}---

# An npbracket model

It finds the structure of English noun phrases, as in ((blood pressure) medicine).

{facts}

```python
from npbracket import Bracketer

model = Bracketer.load("OWNER/NAME")  # this repository's name, or the path of this folder
print(model.bracket(["blood pressure medicine"])[0].tree)
```
"""


def model_card(family: str, design: Mapping[str, Any], labels: int, plugins: Plugins) -> str:
    """Return a README for the Hub. It holds counts and settings, and no training text."""
    facts = [f"Family: {family}"]
    facts += [f"{part.capitalize()}: `{json.dumps(value)}`" for part, value in design.items()]
    if labels:
        facts.append(f"Distinct labelled phrases learnt from: {labels:,}")
    if names := [name for group in plugins.values() for name in group]:
        facts.append(f"Plugins to import before loading: {', '.join(names)}")
    encoder = design.get("encoder")
    base = encoder.get("model") if isinstance(encoder, Mapping) else encoder
    return _CARD.format(
        base_model=f"base_model: {base}\n" if is_repository(base) else "",
        facts="\n".join(f"- {fact}" for fact in facts),
    )


def plugins_of(design: Mapping[str, Any]) -> Plugins:
    """Record the users' classes that a model's design names."""
    composition = design["composition"]
    keys = ("adjective", "noun") if composition["name"] == "hybrid" else ("name",)
    names = {
        "npbracket.compositions": [composition[key] for key in keys],
        "npbracket.features": design.get("features", []),
        "npbracket.classifiers": [design["classifier"]["name"]] if "classifier" in design else [],
    }
    plugins: Plugins = {}
    for group, used in names.items():
        for name in used:
            if fingerprint := REGISTRIES[group].fingerprints.get(name):
                plugins.setdefault(group, {})[name] = fingerprint
    return plugins


def is_repository(name: object) -> bool:
    """Say whether `name` is OWNER/NAME. It is a path if there is a folder called OWNER here.

    RUN/model is always a path, so that a slip in a run's name is not sent to the Hub.
    """
    if not isinstance(name, str) or not _REPOSITORY.fullmatch(name):
        return False
    return Path(name).name != "model" and not Path(name).parent.exists()


@cache  # so that a job keeps to one revision
def download_model(repository: str) -> Path:
    """Return the folder of a model on the Hub. With no network, an earlier download serves."""
    import huggingface_hub as hub  # slow to import

    try:
        # Look first, as a repository of another kind may hold many gigabytes.
        files = hub.model_info(repository, timeout=_HUB_SECONDS).siblings or []
        if not any(file.rfilename == _HEADER for file in files):
            raise FileNotFoundError(f"it has no {_HEADER}")
        return Path(hub.snapshot_download(repository))
    except Exception as error:  # the Hub's errors and its HTTP library's share no other base
        with suppress(OSError, ValueError):
            folder = Path(hub.snapshot_download(repository, local_files_only=True))
            if (folder / _HEADER).is_file():
                return folder
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise NpbracketError(
            f"There is no folder {repository}, and Hugging Face gave no npbracket model of that "
            f"name ({reason}). Check the path or the name."
        ) from None
