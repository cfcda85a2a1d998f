"""The bundled lexicon, space, models and labels. SOURCES.md gives their terms."""

from pathlib import Path

LEXICON = Path(__file__).with_name("lexicon.tsv.xz")
MODEL = Path(__file__).with_name("model")
LARGE_MODEL = Path(__file__).with_name("large")
SPACE = MODEL / "space"
RECIPE = Path(__file__).with_name("bundle.yaml")
LABELS = Path(__file__).with_name("labels.tsv")
KEPT_BACK = Path(__file__).with_name("kept_back.tsv")
NOT_NOUN_PHRASES = Path(__file__).with_name("not_noun_phrases.txt")
HEAD_FINDER = Path(__file__).with_name("heads")
KIND_SCORER = Path(__file__).with_name("kinds")
EDGE_FINDER = Path(__file__).with_name("edges")
STARTER_PHRASES = Path(__file__).with_name("starter.tsv")
DATASET_SOURCES = Path(__file__).with_name("sources.tsv")
MODELS = {"bundled": MODEL, "large": LARGE_MODEL}
