"""Whether a post is in English, the one language that the parser and the ranker know."""

from functools import cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_UNSTATED = {"und", "zxx", "mul", "mis", "qme", "qam", "qht", "qst", "qct"}
_ENGLISH = {"en", "eng", "english", "pcm"}  # The detector takes terse English for Nigerian Pidgin.


def is_english(text: str, lang: str | None) -> bool:
    """Detect the language, with `lang` as a veto.

    A tag of `en` is not enough, since many clients tag every post with their user's locale.
    A headline full of names is in no clear language, and gets the benefit of the doubt.

    >>> is_english("Floods in Valencia today", None), is_english("Floods in Valencia", "es-ES")
    (True, False)
    >>> is_english("Inundaciones en las calles de Valencia esta mañana", "en")
    False
    """
    stated = (lang or "und").lower().replace("_", "-").partition("-")[0]
    if stated not in _ENGLISH | _UNSTATED:
        return False
    if not text:
        return True
    ranking = _identifier().rank(text.lower())
    likeliest, confidence = ranking[0]
    return likeliest in _ENGLISH or bool(dict(ranking)["en"] > 0.005 and confidence < 0.6)


@cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
