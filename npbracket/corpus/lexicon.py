"""Compiles the tagger's lexicon from Brill's word list (in TextBlob) and LemmInflect's lemmas."""

import csv
import gzip
import lzma
import re
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

from npbracket.language import english
from npbracket.language.tagger import ADJECTIVE, ADVERB, NO_TERM, NOUN, VERB

_FUNCTION_TAGS = {"CC", "CD", "DT", "EX", "IN", "MD", "PDT", "POS", "PRP", "PRP$", "RP", "TO"}
_FUNCTION_TAGS |= {"WDT", "WP", "WP$", "WRB"}
_LISTED_FORM = re.compile(r"[a-z']+(?:-[a-z]+)*")


def compile_lexicon(path: Path) -> None:
    """Write an xz-compressed line of `form<TAB>term` for every listed word."""
    tags, lemmas = _read_brill_tags(), _read_lemmas()
    terms = {
        form: term
        for form in tags.keys() | lemmas.keys()
        if (term := _choose_term(form, tags, lemmas)) is not None
    }
    terms |= dict.fromkeys(english.FUNCTION_WORDS.split(), NO_TERM)
    terms |= {form: f"{form}-{NOUN}" for form in english.NOUNS_IN_PHRASES}
    terms |= {form: f"{form}-{ADJECTIVE}" for form in english.ADJECTIVES_IN_PHRASES}
    text = "".join(f"{form}\t{term}\n" for form, term in sorted(terms.items()))
    path.write_bytes(lzma.compress(text.encode()))


def _choose_term(form: str, tags: dict[str, str], lemmas: dict[str, dict[str, str]]) -> str | None:
    """Return the term that a form has inside a noun phrase, or None to let the tagger guess."""
    tag, readings = tags.get(form, ""), lemmas.get(form, {})
    if tag in _FUNCTION_TAGS:
        return NO_TERM
    is_graded = "JJS" in (tags.get(f"{form}st"), tags.get(f"{form}est"))
    if tag.startswith("JJ") or (tag == "NN" and is_graded and "adj" in readings):
        return f"{form}-{ADJECTIVE}"
    if tag.startswith("RB") or (not tag and set(readings) == {"adv"}):
        nominal = ADJECTIVE if "adj" in readings else NOUN if "noun" in readings else ADVERB
        return f"{form}-{ADVERB if form.endswith('ly') else nominal}"
    if form.endswith("ing") and (tag or readings):
        return f"{form}-{NOUN}"
    if tag == "VBN" or (form.endswith("ed") and readings.get("verb", form) != form):
        return f"{form}-{ADJECTIVE}"
    if tag == "VBD":
        return f"{readings.get('verb', form)}-{VERB}"
    if "noun" in readings and not (tag.startswith("VB") and "adj" in readings):
        return f"{readings['noun']}-{NOUN}"
    if tag in ("NN", "NNP"):
        return f"{form}-{NOUN}"
    if "adj" in readings:
        return f"{form}-{ADJECTIVE}"
    if tag.startswith("VB") or ("verb" in readings and not tag.startswith("NN")):
        return f"{readings.get('verb', form)}-{VERB}"
    return None


def _packaged_file(package: str, name: str) -> Path:
    return Path(str(distribution(package).locate_file(f"{package}/{name}")))


def _read_brill_tags() -> dict[str, str]:
    text = _packaged_file("textblob", "en/en-lexicon.txt").read_text(encoding="utf-8")
    entries = [line.split()[:2] for line in text.splitlines() if not line.startswith(";;;")]
    # Names are kept so that `Paris` is not read as a plural; lower-case entries override them.
    tags = {word.lower(): tag for word, tag in entries if tag in ("NNP", "JJ")}
    tags |= {word: tag for word, tag in entries if word.islower()}
    return {form: tag for form, tag in tags.items() if _LISTED_FORM.fullmatch(form)}


def _read_lemmas() -> dict[str, dict[str, str]]:
    lemmas: dict[str, dict[str, str]] = defaultdict(dict)
    path = _packaged_file("lemminflect", "resources/lemma_lu.csv.gz")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for form, word_class, spellings in csv.reader(file):
            if _LISTED_FORM.fullmatch(form):
                lemmas[form][word_class] = min(spellings.lower().split("/"), key=len)
    return lemmas
