"""How fact-checkers' ratings are read when their wording is new.

    python benchmarks/ratings.py

Each rating of the lexicon is taken out of it in turn, and then read with no numeric scale.
"""

from collections import Counter

from cutline_streams.sources.ratings import known, stated, words_of

lexicon = {words_of(rating): label for rating, label in known()}
ratings = {words_of(rating): (rating, label) for rating, label in known() if label != "filler"}
taken_as_false: Counter[str] = Counter()
for words, (rating, label) in ratings.items():
    others = {each: said for each, said in lexicon.items() if each != words}
    taken_as_false[label] += stated(rating, others) == "false"
for label, count in Counter(label for _, label in ratings.values()).items():
    print(f"{label}: {taken_as_false[label]} of {count} taken as false")
