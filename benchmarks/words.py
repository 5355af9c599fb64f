"""Measures languages, places, dates and long posts: python benchmarks/words.py DATA [HALF].

DATA holds the sets that docs/words.md names. HALF is 1 for the groups that the figures are
reported on, and 0 for those that the rules were adjusted on, whose errors are printed.
"""

import json
import random
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from cutline_models.runtime.downloads import default_cache
from cutline_models.words.cleaning import clean
from cutline_models.words.dates import days_apart, find_dates
from cutline_models.words.language import detect
from cutline_models.words.passages import split
from cutline_models.words.places import Gazetteer, closest
from cutline_models.words.shortlist import shortlist
from cutline_schemas.post import MAX_TEXT

DATA, HALF = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1
GAZETTEER = Gazetteer(default_cache())


def rows(name):
    found = map(json.loads, (DATA / f"{name}.jsonl").read_text().splitlines())
    return [row for row in found if zlib.crc32(str(row["group"]).encode()) % 2 == HALF]


def report(name, outcomes, wrong=None):
    """Each outcome comes with what to print if it is the wrong one."""
    counts = Counter(outcome for outcome, _ in outcomes)
    print(f"{name} ({len(outcomes)}):", ", ".join(f"{key} {n}" for key, n in counts.most_common()))
    errors = [shown for outcome, shown in outcomes if outcome == wrong and not HALF]
    for shown in random.Random(0).sample(errors, min(len(errors), 25)):
        print("   ", shown)


def languages():
    pairs = rows("caption-pairs/wikipedia")
    captions = {
        each for r in pairs for each in zip((r["earlier"], r["later"]), r["langs"], strict=True)
    }
    reposts = [row for row in rows("reposts/posts") if row["kind"] != "debunk"]
    for name, texts in {
        "headlines": {(row["text"], "en") for row in rows("news-swap/dev")},
        "reposts": {(row["text"], row.get("language", "en")) for row in reposts},
        "wikipedia, English": {each for each in captions if each[1] == "en"},
        "wikipedia, others": {each for each in captions if each[1] != "en"},
    }.items():
        found = [(detect(clean(text).value), lang, text) for text, lang in sorted(texts)]
        report(
            f"Language, {name}",
            [("right" if a == b else "English" if a == "en" else "other", t) for a, b, t in found],
            "other" if "wiki" not in name else None,
        )


def read(text, doubtful):
    passages = split(text)
    places = [each for p in passages for each in GAZETTEER.find(p.text, p.lang, doubtful)]
    return places, [each for p in passages for each in find_dates(p.text, p.lang, None)]


def pairs():
    for name in "bing", "wikipedia":
        chosen = rows(f"caption-pairs/{name}")
        for conflict in sorted({row["conflict"] for row in chosen}):
            places, dates = [], []
            for row in [row for row in chosen if row["conflict"] == conflict][:800]:
                (known, then), (named, now) = read(row["earlier"], True), read(row["later"], False)
                relations = {closest(each, known) for each in named} - {"unknown"}
                outcome = (
                    "unknown" if not relations else "apart" if relations == {"apart"} else "agree"
                )
                shown = [[f"{p.words}={p.name}" for p in each] for each in (known, named)]
                places.append((outcome, (row["earlier"][:90], row["later"][:90], *shown)))
                gaps = {days_apart(one, other) for one in then for other in now} - {None}
                outcome = "unknown" if not gaps else "apart" if min(gaps) else "agree"
                dates.append(
                    (outcome, (row["earlier"], row["later"], [d.words for d in then + now]))
                )
            kind = "conflicting" if conflict else "agreeing"
            report(f"Places, {name}, {kind}", places, "agree" if conflict else "apart")
            if name == "wikipedia":
                report(f"Dates, {name}, {kind}", dates, "apart")


def buried():
    """Each lie of `reposts` in the middle of the longest legal post, made of everyday tweets."""
    archive = map(json.loads, (DATA / "reposts/archive.jsonl").read_text().splitlines())
    true = {row["images"][0]["path"]: row["text"] for row in archive}
    lies = [row for row in rows("reposts/posts") if row["kind"].startswith("lie")]
    lies = [row for row in lies if row["images"][0]["path"] in true]
    tweets, chance = [row["text"] for row in rows("everyday/posts")], random.Random(0)
    outcomes, began = [], time.process_time()
    for row in chance.sample(lies, 25):
        filler = "\n".join(chance.sample(tweets, 900))[: MAX_TEXT - len(row["text"]) - 2]
        at = filler.index("\n", chance.randrange(5000, 55_000)) + 1
        passages = split(f"{filler[:at]}{row['text']}\n{filler[at:]}")
        chosen = shortlist(passages, [true[row["images"][0]["path"]]], GAZETTEER)
        spans = [each.span(0, len(each.text)) for each in chosen]
        found = any(start < at + len(row["text"]) / 2 < end for start, end in spans)
        outcomes.append(
            ("chosen" if found else "missed", (row["text"], true[row["images"][0]["path"]]))
        )
    report("Buried lies", outcomes, "missed")
    print(f"{(time.process_time() - began) / 25:.2f} CPU s a post")


for part in sys.argv[3:] or ("languages", "pairs", "buried"):
    globals()[part]()
