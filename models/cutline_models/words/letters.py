"""Turns decorated letters and look-alikes into the plain letters that a reader sees."""

import unicodedata
from functools import lru_cache

import regex

from cutline_models.words.text import Text

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that put no space between words, for a character class."""

_MARKS = str.maketrans("‘’ʼ“”\u2028\u2029\x85\r", "'''\"\"\n\n\n\n")
_DECORATED = regex.compile(
    r"LATIN LETTER SMALL CAPITAL (?P<small>[A-Z])"
    r"|(?:NEGATIVE \w+|PARENTHESIZED) LATIN (?:CAPITAL (?:LETTER (?P<capital>[A-Z]))"
    r"|SMALL LETTER (?P<small>[A-Z]))"
)
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}|[\p{Cf}\p{Me}]")
_STRUCK_OUT = regex.compile(r"(?:.[\u0335\u0336]){2,}")
_FLAG = regex.compile(r"[🇦-🇿]{2,}")
_ACCENTED = regex.compile(r"\P{M}?\p{M}++|[\u1100-\u11ff]{2,}")
_STRAY_ACCENT = regex.compile(r"[\u0300-\u036f\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]++")
_SPACED_OUT = regex.compile(r"(?<!\S)(?:[\p{Latin}\p{Cyrillic}] ){3,}[\p{Latin}\p{Cyrillic}](?!\w)")
_SPACE = regex.compile(" ")

_CYRILLIC = "АВЕКМНОРСТХУІЈЅаеорсхуіјѕԁԛԝһ"
_LATIN = "ABEKMHOPCTXYIJSaeopcxyijsdqwh"
_TO_CYRILLIC = str.maketrans(_LATIN[:-6], _CYRILLIC[:-6])
_TO_LATIN = str.maketrans(
    _CYRILLIC + "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧαικνορυ" + "ғӏкոսօɑɡ",
    _LATIN + "ABEZHIKMNOPTYXaikvopu" + "flknuoag",
)
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}ɑɡ]")
_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}]{2,}")
_LONG_WORD = regex.compile(r"\p{LC}{4,}")


def plain_letters(text: Text) -> Text:
    """Undo what a "fancy text" generator or an evader did, and blank out emoji and controls.

    Words that are struck out are not stated, so they go too.

    >>> plain_letters(Text.of("𝗙𝗔𝗞𝗘 ᴄᴀɪʀᴏ Ⓟⓐⓡⓘⓢ Lоndоn R O M E")).value
    'FAKE cairo Paris London ROME'
    """
    text = text.replace(_STRUCK_OUT, " ").replace(_FLAG, " ").translate(_plain)
    if not text.value.isascii():
        if not unicodedata.is_normalized("NFC", text.value):
            text = text.replace(_ACCENTED, lambda run: unicodedata.normalize("NFC", run[:8]))
        text = text.replace(_STRAY_ACCENT, "")
    if others := len(_OTHER_LETTER.findall(text.value)):
        latin = len(_LATIN_LETTER.findall(text.value)) > others
        text = text.replace(_WORD, lambda word: _in_one_script(word, latin))
    return text.rework(_SPACED_OUT, lambda letters: letters.replace(_SPACE, ""))


@lru_cache(8192)
def _plain(character: str) -> str:
    character = character.translate(_MARKS)
    if character == "\n" or " " <= character <= "~":
        return character
    if _INVISIBLE.match(character):
        return ""
    if "🇦" <= character <= "🇿":
        return chr(ord(character) - ord("🇦") + ord("A"))
    if letter := _DECORATED.fullmatch(unicodedata.name(character, "")):
        return letter["capital"] or letter["small"].lower()
    plain, category = unicodedata.normalize("NFKC", character), unicodedata.category(character)
    if category == "So":
        return plain if len(plain) == 1 and plain.isalnum() else " "
    # One Arabic ligature spells 18 characters, which would multiply a post's cost.
    return " " if category[0] in "CZ" or category == "Sk" or len(plain) > 3 else plain


def _in_one_script(word: str, mostly_latin: bool) -> str:
    if not _OTHER_LETTER.search(word):
        return word
    as_latin, as_cyrillic = word.translate(_TO_LATIN), word.translate(_TO_CYRILLIC)
    is_latin, is_cyrillic = (
        not _OTHER_LETTER.search(as_latin),
        not _LATIN_LETTER.search(as_cyrillic),
    )
    if is_latin and (mostly_latin or not is_cyrillic):
        return as_latin
    return as_cyrillic if is_cyrillic else word


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isdecimal():
            folded = str(unicodedata.decimal(character))
        elif _LATIN_LETTER.match(character):
            folded = unicodedata.normalize("NFD", character)[0].lower()[0]
        else:
            folded = character.lower()[0]
        self[code] = folded.translate(_SPELLINGS)
        return self[code]


_SPELLINGS = str.maketrans("ıłøđʼ’ʻ‘–—ёςأإآیىةکँ", "ilod''''--еσاااييهكं")
_FOLDING = _Folding()


def fold(text: str) -> str:
    """The spelling in which words are compared. Each character keeps its position.

    >>> fold("São Paulo, İzmir ٢٠١٩")
    'sao paulo, izmir 2019'
    """
    return text.translate(_FOLDING)


@lru_cache(16)
def capitals_mark_names(text: str) -> bool:
    """False for a text in capitals, in Title Case or in lower case. A few words count as marked."""
    words = _LONG_WORD.findall(text)
    capitals = sum(word[0].isupper() for word in words)
    if text.isupper() or text.islower():
        return False
    return len(words) < 4 or capitals < len(words)
