"""The closed lists of English words that the claim rules need."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLACE_NOUNS = _words("""
    airport alley apartment arena avenue bar bathroom bay beach bedroom border bridge building cafe
    camp campus canal canyon capital castle cathedral cave cemetery center centre church city
    classroom cliff clinic club coast countryside court courtroom desert dock downtown factory farm
    field forest garage garden gym hall harbor harbour highway hill home hospital hotel house island
    jail jungle kitchen lab laboratory lake library mall market meadow mine mosque motorway mountain
    museum neighborhood neighbourhood ocean office orbit palace park parliament pier pitch platform
    playground plaza pond pool port prison pub railway restaurant river road roof rooftop room
    runway school sea shop shore sidewalk sky space square stadium stage station store street studio
    suburb subway supermarket temple theater theatre town track trail tunnel university valley
    village warehouse water wood yard zoo
""")
PLACE_PREPOSITIONS = _words("in at on near inside outside across along through around off")
SPATIAL_PREPOSITIONS = PLACE_PREPOSITIONS | _words(
    "with without under over above below behind beside beneath underneath atop into onto among"
)

EMPTY_NOUNS = _words("""
    photo photograph image picture pic screenshot video footage caption thing way time lot number
    part kind sort type one other rest percent % day week month year hour minute today front top
    side middle background foreground left right something someone everything nothing anything
    everyone case fact reason couple dozen hundred thousand million billion rt lol omg omfg wtf wow
""")
"""Nouns that name nothing that a photo could show."""

EMPTY_VERBS = _words("""
    be have do say tell seem appear become remain include want need think know believe mean let
    see picture photograph depict claim report accord follow expect happen continue try can will
""")
EMPTY_ADJECTIVES = _words("""
    more most less least many much few several other same own such first last next only former
    latest various certain able likely possible real whole entire recent due second third
""")

PEOPLE = _words("""
    man woman boy girl child kid baby person people guy lady male female teen teenager family couple
    mother father student worker officer voter resident protester community youth
""")
ETHNIC_ADJECTIVES = _words("""
    black white brown asian african arab hispanic latino latina caucasian indigenous native
    aboriginal jewish muslim
""")

NEGATORS = _words("no not n't never neither nor without")

MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
FULL_DATE = re.compile(
    rf"\b(?:(?:{MONTH})\.? {_DAY}|{_DAY} (?:of )?(?:{MONTH})),? (?:1[6-9]|20)\d\d\b", re.I
)
_TIME_PREPOSITIONS = [
    (r"^(?:last|this|next)\b|\b(?:today|yesterday|tonight|ago)\b", ""),
    (rf"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|\b(?:{MONTH})\.? \d\d?(?!\d)", "on"),
    (rf"\b{_DAY} (?:of )?(?:{MONTH})\b", "on"),
    (r"\b(?:night|midnight|noon|dawn|dusk|sunset|sunrise|christmas|easter)$", "at"),
    (rf"\b(?:{MONTH}|(?:1[6-9]|20)\d\ds?|winter|spring|summer|autumn)\b", "in"),
    (r"\b(?:morning|afternoon|evening)$", "in"),
]


def time_preposition(words: str) -> str | None:
    """What goes between "taken" and these words; None if they name no time of taking.

    >>> [time_preposition(words) for words in ("July 2021", "July 4", "today", "two years")]
    ['in', 'on', '', None]
    """
    found = (word for pattern, word in _TIME_PREPOSITIONS if re.search(pattern, words, re.I))
    return next(found, None)


_STRESSED_LAST = _words("""
    admit begin commit compel control defer emit expel forget kidnap occur omit outrun overrun
    patrol permit prefer propel rebel refer regret submit transfer transmit unwrap upset
""")


def gerund(verb: str) -> str:
    """The -ing form of a verb's lemma.

    >>> [gerund(verb) for verb in ("run", "ride", "lie", "flee", "visit", "begin", "play")]
    ['running', 'riding', 'lying', 'fleeing', 'visiting', 'beginning', 'playing']
    """
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    if re.search("..(?<![eoy])e$", verb):
        return verb[:-1] + "ing"
    if verb in _STRESSED_LAST or re.fullmatch("(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]", verb):
        return verb + verb[-1] + "ing"
    return verb + "ing"
