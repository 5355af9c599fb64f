from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.judge.differences import Account, differences

TODAY = date(2026, 10, 29)


def grounds(reader, new, old):
    accounts = (Account(text, reader.read([(text, None)])[0].context, TODAY) for text in (new, old))
    return {ground: new[slice(*words.span)] for ground, words in differences(*accounts)}


@pytest.mark.parametrize(
    ("new", "old", "wanted"),
    [
        ("Crowds gather in Paris", "A crowd gathers in France", {}),
        ("Floods in Bombay", "Flooded streets in Mumbai, India", {}),
        ("A fire in Houston", "Firefighters at work in Texas", {}),
        ("Floods in Hoboken", "Floods in New York City", {}),
        ("Floods in #Valencia", "Floods in Erftstadt, Germany", {"country": "Valencia"}),
        ("Snow falls in Texas", "Snow covers a road in Vermont", {"region": "Texas"}),
        ("Floods in Spain", "This was not taken in Spain, but in Germany", {"country": "Spain"}),
        ("Floods in 2021", "Floods on July 15, 2021", {}),
        ("Floods in March 2021", "Floods on 15 July 2021", {"time": "March 2021"}),
        ("Floods hit the town today", "Floods in July 2021", {"time": "today"}),
        ("Five years ago today, floods hit the town", "Floods in July 2021", {}),
        ("The dam must be rebuilt by 2030", "A dam bursts in July 2021", {}),
        ("Obama speaks at a rally", "Barack Obama greets voters", {}),
        ("Joe Biden greets voters", "Barack Obama greets voters", {"person": "Joe Biden"}),
    ],
)
def test_places_times_and_people_are_compared(reader, new, old, wanted):
    assert grounds(reader, new, old) == wanted


WORDS = (
    "floods in Paris Kenya today 2021 on May 31, February 30, 2020-02-31 not but by Obama , . 😱 #"
)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join))
def test_no_caption_differs_from_itself(reader, text):
    assert grounds(reader, text, text) == {}
