"""What a photo looks like in place of what its caption claims.

Rivals come only from the closed lists below. None is a person, a nationality, an ethnicity or a
country, so a photo is never used to guess one.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cutline_models.claims.claim import Claim, prompt
from cutline_models.pixels.ranker.terms import soft_maximum

CLEAR = 0.8
"""The share of belief that a rival needs, against the others of its kind and the distractors."""
USUALLY_RIGHT = 0.8
MIN_TRIALS = 10

# "How it is named: the words that claim it".
_FAMILIES = {
    "sport": """football: football soccer nfl quarterback rugby goalkeeper;
        basketball: basketball nba; baseball: baseball softball mlb; tennis: tennis wimbledon;
        golf: golf golfer; cricket: cricket cricketer; ice hockey: hockey nhl;
        a boxing or MMA fight: boxing boxer ufc mma;
        swimming: swimming swimmer; cycling: cycling cyclist; motor racing: nascar f1 motogp;
        athletics: athletics marathon sprinter; volleyball: volleyball; skiing: skiing skier""",
    "disaster": """a flood: flood flooding floodwater tsunami; a fire: fire wildfire blaze bushfire;
        earthquake rubble: earthquake quake rubble; a storm: storm tornado hurricane thunderstorm;
        a volcano: volcano eruption; a road crash: crash collision; a drought: drought;
        a landslide: landslide mudslide""",
    "vehicle": """a car: car suv taxi; a truck: truck lorry; a bus: bus; a train: train locomotive;
        a plane: plane aircraft airplane jet airline; a helicopter: helicopter;
        a ship or boat: ship boat ferry yacht tanker; a motorcycle: motorcycle motorbike;
        a bicycle: bicycle; a rocket: rocket spacecraft; a tractor: tractor""",
    "animal": """a dog: dog puppy; a cat: cat kitten; a horse: horse pony; cattle: cow cattle;
        sheep: sheep lamb; a pig: pig; a bear: bear; a deer: deer; a bird: bird eagle owl;
        a fish: fish salmon; a shark: shark; a whale or dolphin: whale dolphin; a lion: lion;
        a tiger: tiger; an elephant: elephant; a snake: snake; a crocodile: crocodile alligator;
        a monkey: monkey; an insect: insect mosquito bee; a turtle: turtle""",
    "setting": """a beach: beach; a forest: forest jungle; a desert: desert; mountains: mountain;
        a stadium: stadium; an airport: airport; a hospital: hospital; a classroom: classroom;
        a courtroom: courtroom; a church: church cathedral; a temple: temple; a factory: factory;
        a farm: farm; a harbour: harbour harbor port; a restaurant: restaurant cafe;
        a bridge: bridge; a lake or river: lake river; outer space: orbit galaxy""",
    "season": """winter: winter december january february; summer: summer june july august;
        autumn: autumn october november; spring: spring april""",
    "time of day": """night: night midnight tonight; daytime: morning noon afternoon;
        sunset: sunset dusk""",
}
_DISTRACTORS = """a person; a politician speaking; a crowd; a logo; text; a chart; a building;
    a street; a room; food; a product; a map; a landscape; police; a film scene; a team"""


@dataclass(frozen=True)
class Rival:
    family: str
    name: str
    words: frozenset[str]


RIVALS = [
    Rival(family, name.strip(), frozenset(words.split()))
    for family, members in _FAMILIES.items()
    for name, _, words in (member.partition(":") for member in members.split(";"))
]
PROMPTS = [
    prompt("object", phrase.strip())
    for phrase in [*(rival.name for rival in RIVALS), *_DISTRACTORS.split(";")]
]
"""A ranker stores one embedding for each."""

_GRAPHIC = np.array([each.split()[-1] in ("logo", "text", "chart", "map") for each in PROMPTS])
_BY_WORD = {word: rival for rival in RIVALS for word in rival.words}
_CONTENDERS = {
    family: [i for i in range(len(PROMPTS)) if i >= len(RIVALS) or RIVALS[i].family == family]
    for family in _FAMILIES
}


def claimed(claim: Claim) -> Rival | None:
    """The member of a family that a claim asserts. A name such as "Chicago Fire" asserts none."""
    if claim.negated or claim.kind not in ("object", "spatial_temporal"):
        return None
    words = re.findall(r"\w+", claim.terms[0])
    if claim.topic in ("person", "name") or (claim.topic == "place" and len(words) > 1):
        return None
    # "A football coach" claims football, but "a fire alarm" claims no fire.
    found = ((word, _BY_WORD[word]) for word in reversed(words) if word in _BY_WORD)
    loose = ("sport", "season")
    return next((r for word, r in found if word == words[-1] or r.family in loose), None)


def winner(family: str, photo: NDArray[np.float32], prompts: NDArray[np.float32]) -> int | None:
    """The place in `RIVALS` of the family's member that clearly wins, if one does."""
    contenders = _CONTENDERS[family]
    logits = 100 * prompts[contenders] @ photo
    best = contenders[int(logits.argmax())]
    clear = 1 / np.exp(logits - logits.max()).sum() > CLEAR
    return best if clear and best < len(RIVALS) else None


def graphic(photos: NDArray[np.float32], prompts: NDArray[np.float32]) -> float:
    """The log-odds that a picture is no photograph, for the likeliest of several."""
    logits = 100 * photos @ prompts.T
    drawn, taken = (soft_maximum(logits[:, chosen], 1) for chosen in (_GRAPHIC, ~_GRAPHIC))
    return float((drawn - taken).max())


def measure(
    honest: Iterable[tuple[NDArray[np.float32], Sequence[Claim]]], prompts: NDArray[np.float32]
) -> dict[str, tuple[int, int]]:
    """For each family: how often its clear winner is what an honest caption says, of how many."""
    record = dict.fromkeys(_FAMILIES, (0, 0))
    for photo, claims in honest:
        stated = {rival for claim in claims if (rival := claimed(claim))}
        for family in {rival.family for rival in stated}:
            if (best := winner(family, photo, prompts)) is not None:
                right, trials = record[family]
                record[family] = right + (RIVALS[best] in stated), trials + 1
    return record


def is_trusted(right: int, trials: int) -> bool:
    return trials >= MIN_TRIALS and right >= USUALLY_RIGHT * trials
