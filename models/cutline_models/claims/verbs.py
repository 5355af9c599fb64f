"""Finds the verbs that spaCy takes for nouns in a headline, which lacks the articles it goes by."""

from collections.abc import Collection, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Token

_ANNOTATIONS = ["TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP", "ENT_IOB", "ENT_TYPE"]
_NOUNS = ("NOUN", "PROPN")
_OBJECT_OPENERS = ("DET", "NUM", "ADJ", *_NOUNS)


class Verbs:
    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        lemmatizer = nlp.get_pipe("lemmatizer")
        known = lemmatizer.lookups.get_table("lemma_index")  # type: ignore[attr-defined]
        self._verbs, self._nouns = frozenset(known["verb"]), frozenset(known["noun"])

    def mended(self, doc: Doc) -> Doc:
        """Parse it again with an unmistakable verb in the place of each one that was missed."""
        if missed := dict(self._missed(doc)):
            words = [_stand_in(token) if token.i in missed else token.text for token in doc]
            spaces = [bool(token.whitespace_) for token in doc]
            parsed = self._nlp(Doc(doc.vocab, words, spaces))
            if all(parsed[index].pos_ == "VERB" for index in missed):
                doc = Doc(doc.vocab, [token.text for token in doc], spaces)
                doc.from_array(_ANNOTATIONS, parsed.to_array(_ANNOTATIONS))  # type: ignore[arg-type]
                for index, lemma in missed.items():
                    doc[index].lemma_ = lemma
        return doc

    def _missed(self, doc: Doc) -> Iterator[tuple[int, str]]:
        """Each follows its subject. It is no noun at all, or the one verb that its clause lacks."""
        for sentence in doc.sents:
            verbless = not any(t.pos_ in ("VERB", "AUX") and t.dep_ != "amod" for t in sentence)
            for token in sentence[1:]:
                subject, verb = token.nbor(-1), _lemma(token.text, self._verbs)
                if token.pos_ not in _NOUNS or token.ent_type_ or not verb:
                    continue
                plural = subject.tag_ in ("NNS", "NNPS", "CD")
                if subject.pos_ not in (*_NOUNS, "NUM") or plural != (verb == token.text):
                    continue
                needed = verbless and _has_object(token) and not plural
                if not _lemma(token.text, self._nouns) or needed:
                    verbless = False
                    yield token.i, verb


def _lemma(word: str, lemmas: Collection[str]) -> str | None:
    """For the plain form and the one in -s.

    >>> _lemma("buries", {"bury"}), _lemma("crashes", {"crash"}), _lemma("bus", {"crash"})
    ('bury', 'crash', None)
    """
    stems = word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y", word
    return next((stem for stem in stems if stem in lemmas), None)


def _stand_in(verb: Token) -> str:
    return ("destroy" if _has_object(verb) else "arrive") + "s" * verb.text.endswith("s")


def _has_object(verb: Token) -> bool:
    return not verb.is_sent_end and verb.nbor().pos_ in _OBJECT_OPENERS
