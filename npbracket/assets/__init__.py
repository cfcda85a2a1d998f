"""The bundled lexicon, space, model and starter phrases. SOURCES.md gives their terms."""

from pathlib import Path

LEXICON = Path(__file__).with_name("lexicon.tsv.xz")
MODEL = Path(__file__).with_name("model")
SPACE = MODEL / "space"
RECIPE = Path(__file__).with_name("bundle.yaml")
EXAMPLES = Path(__file__).with_name("examples.txt")
HEAD_FINDER = Path(__file__).with_name("heads")
KIND_SCORER = Path(__file__).with_name("kinds")
STARTER_PHRASES = Path(__file__).with_name("starter.tsv")
DATASET_SOURCES = Path(__file__).with_name("sources.tsv")
MODELS = {"bundled": MODEL}
