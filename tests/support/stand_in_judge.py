"""A fast stand-in for the judge.

A caption with "elsewhere" contradicts any archived one, and one with "today" dates its photo.
"""

from cutline_models.claims.claim import Caption, Passage
from cutline_models.judge.conflicts import Comparison, findings, worth_comparing
from cutline_models.judge.differences import Account
from cutline_models.words.context import Context, When


def judge(hearings):
    return [hear(hearing) for hearing in hearings]


def hear(hearing):
    text = hearing.post.text
    context = Context(times=(When("today", (0, 0), None, True),) * ("today" in text))
    caption = Caption(True, (Passage(text, (0, len(text))),), (None,))
    compared = [
        Comparison(use, caption, -9, 9 if "elsewhere" in text else -9)
        for use in worth_comparing(text, caption, hearing.uses)
    ]
    return findings(Account(text, context, hearing.posted), 1, hearing.uses, compared)
