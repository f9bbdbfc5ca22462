"""Turns text and identifiers, in any script, into the terms that lexical search compares."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can
    could d did do does doing don each for from had has have having he her here hers him his how i if in
    into is it its just ll m may me might more most must my no nor not of on or other our ours please re s
    shall she should so some such t than that the their them then there these they this those through to
    too us ve very was we were what when where which while who whom whose why will with would you your
    yours""".split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a space does not mark the end of each word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python counts the vowel signs of Indic scripts as no letters, which would cut their words apart.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_RUN = rf"([{_UNSPACED}]+)|([{_INDIC}]+|[^\W_{_UNSPACED}]+)"
_ASCII_RUN = r"()([A-Za-z0-9]+)"
# "URLs" stays whole, while "HTTPServer" does not.
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))"
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}


def split_name(name: str) -> str:
    """`repos.getHTTPStatus` as `repos get HTTP Status`."""
    return re.sub(r"[\W_]+", " ", re.sub(_HUMP, " ", name)).strip()


def words(text: str) -> list[str]:
    """The text's terms in order: folded, stemmed and without English stop words.

    A word with humps counts whole and in parts, so that `GitHub` matches `github` and `getTime` matches
    `time`. A script without spaces gives its characters and their pairs.
    """
    runs = (
        re.findall(_ASCII_RUN, text)
        if text.isascii()
        else re.findall(_RUN, unicodedata.normalize("NFKC", text))
    )
    terms: list[str] = []
    for unspaced, word in runs:
        if word:
            terms += _terms(word)
        else:
            terms += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
    return terms


def spaced_only(text: str) -> str:
    """The text without what is written in Chinese, Japanese, Korean, Thai and their like."""
    return text if text.isascii() else " ".join(re.sub(f"[{_UNSPACED}\uff00-\uffef、]+", " ", text).split())


def phrases(text: str) -> list[str]:
    """The distinct runs of up to five words that lie between stop words and punctuation."""
    runs: list[list[str]] = [[]]
    for word in re.findall(r"\w[\w-]*|[^\w\s]", text.lower()):
        if word in STOP_WORDS or not word[0].isalnum():
            runs.append([])
        elif len(runs[-1]) < 5:
            runs[-1].append(word)
        else:
            runs.append([word])
    return [phrase for phrase in dict.fromkeys(map(" ".join, runs)) if len(phrase) > 2]


@lru_cache(maxsize=50_000)
def _terms(word: str) -> tuple[str, ...]:
    parts = re.split(_HUMP, word)
    forms = [form.casefold() for form in ([word, *parts] if len(parts) > 1 else parts)]
    return tuple(_stem(form) for form in forms if form not in STOP_WORDS)


def _stem(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script == "LATIN" and not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    # A stemmer holds state, so threads cannot share one. Making one costs a microsecond.
    return str(Stemmer(_STEMMERS.get(script, "english"), 0).stemWord(word))
