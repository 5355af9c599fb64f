"""The closed lists of English words that the claim rules need."""

import re

from cutline_models.words.frequency import zipf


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
    group series view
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

INTRANSITIVE_VERBS = _words("""
    agree arrive bark battle blaze camp celebrate chant cheer clash climb collapse collide compete
    crash crawl cry dance demonstrate depart die disappear dive drift drown embrace emerge erupt
    escape explode fail faint float gather graze hike hug jog jump kiss kneel land laugh line listen
    live look march melt move parade participate perform play plunge pose pray protest queue race
    rage rain rally react relax resign respond rest retire return riot roll rush sail scream shout
    skate ski slip smile snow soar stare stay step stop stroll surge surrender survive talk travel
    tumble vanish vote wade wait walk wander watch wave work
""")
"""Verbs whose form in -ed is active when it has no object: "crowds gathered", not "man jailed"."""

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


def plural(noun: str) -> str:
    """The regular plural.

    >>> [plural(noun) for noun in ("bus", "city", "day", "volcano", "piano")]
    ['buses', 'cities', 'days', 'volcanoes', 'pianos']
    """
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search("(?:[sxz]|[cs]h|cano|nado|[am]to|hero)$", noun) else "s")


_MASS_NOUNS = _words("""
    action aid approval art ash beauty beer cash coal coffee crime damage energy equipment fire fish
    food fuel gas glass grain grass hair land life light meat money oil opposition paper people
    plastic police power rain sand security service space staff support tea trade time waste water
    weather wind wine wood work
""")
"""Their plurals are common, but their singulars mostly take no article."""


def is_countable(noun: str) -> bool:
    """Whether the singular needs an article, going by how often the plural is used.

    >>> [is_countable(noun) for noun in ("bus", "woman", "water", "rubble")]
    [True, True, False, False]
    """
    noun = noun.rpartition(" ")[2]
    if noun.endswith(("man", "child", "person")):
        return True
    used = zipf(plural(noun), "en") > max(zipf(noun, "en") - 1.25, 0)
    return noun in PLACE_NOUNS - _MASS_NOUNS or (used and noun not in _MASS_NOUNS)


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
