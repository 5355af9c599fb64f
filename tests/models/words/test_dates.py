from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.words.dates import days_apart, find_dates, on_day, parse_taken
from cutline_models.words.passages import split

SATURDAY = date(2026, 10, 31)


def dates(text, posted=SATURDAY):
    (passage,) = split(text)
    return find_dates(passage.text, passage.lang, posted)


@pytest.mark.parametrize(
    ("lang", "today", "two_days_ago", "last_friday", "in_full"),
    [
        ("en", "right now", "two days ago", "last Friday", "March 5th, 2019"),
        ("es", "esta mañana", "hace dos días", "el viernes pasado", "5 de marzo de 2019"),
        ("pt", "hoje", "há 2 dias", "sexta-feira passada", "5 de março de 2019"),
        ("fr", "aujourd’hui", "il y a deux jours", "vendredi dernier", "5 mars 2019"),
        ("de", "Heute", "vor zwei Tagen", "letzten Freitag", "5. März 2019"),
        ("it", "stamattina", "due giorni fa", "venerdì scorso", "5 marzo 2019"),
        ("nl", "vandaag", "twee dagen geleden", "vrijdag", "5 maart 2019"),
        ("pl", "dziś", "dwa dni temu", "piątek", "5 marca 2019"),
        ("ru", "сегодня", "два дня назад", "пятницу", "5 марта 2019"),
        ("uk", "сьогодні", "два дні тому", "п'ятницю", "5 березня 2019"),
        ("tr", "BUGÜN", "İki gün önce", "geçen cuma", "5 Mart 2019"),
        ("id", "hari ini", "dua hari yang lalu", "Jumat lalu", "5 Maret 2019"),
        ("hi", "आज", "दो दिन पहले", "शुक्रवार", "५ मार्च २०१९"),
        ("ar", "اليوم", "قبل يومين", "الجمعة الماضي", "٥ آذار ٢٠١٩"),
        ("ja", "今朝", "2日前", "先週の金曜日", "2019年3月5日"),
        ("zh", "今天", "两天前", "上周五", "2019年3月5日"),
        ("ko", "오늘", "이틀 전", "지난 금요일", "2019년 3월 5일"),
    ],
)
def test_each_languages_dates_are_read(lang, today, two_days_ago, last_friday, in_full):
    text = f"{in_full}; {today}; {two_days_ago}; {last_friday}"
    found = find_dates(text, lang, SATURDAY)
    assert [(each.words, str(each.readings[0][0]), each.relative) for each in found] == [
        (in_full, "2019-03-05", False),
        (today, "2026-10-31", True),
        (two_days_ago, "2026-10-29", True),
        (last_friday, "2026-10-30", True),
    ]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("A flood on 27/09/2025", ["2025-09-27 2025-09-27"]),
        ("A flood on 9/27/25", ["2025-09-27 2025-09-27"]),
        ("A flood on 02.03.2020", ["2020-03-02 2020-03-02", "2020-02-03 2020-02-03"]),
        ("A flood on Tuesday, Sept. 3-5, 2019", ["2019-09-03 2019-09-05"]),
        ("A flood in May 2019", ["2019-05-01 2019-05-31"]),
        ("That is London, 2019.", ["2019-01-01 2019-12-31"]),
        ("The 2019 floods", ["2019-01-01 2019-12-31"]),
        ("A flood in the 1990s", ["1990-01-01 1999-12-31"]),
        ("A flood last week", ["2026-10-17 2026-10-25"]),
        ("A flood last year", ["2025-01-01 2025-12-31"]),
        ("A flood three hours ago", ["2026-10-30 2026-10-31"]),
    ],
)
def test_a_date_is_every_range_that_it_may_mean(text, readings):
    (found,) = dates(text)
    assert [f"{first} {last}" for first, last in found.readings] == readings


@pytest.mark.parametrize(
    "text",
    [
        "Fans at the Euro 2020 final",
        "Queues at Expo 2025.",
        "fans at the tokyo 2020 games",
        "The 2020 Olympics open",
        "Aficionados del Mundial 2022 en la calle",
        "A crowd of 2000 people paid $1999 or 2,019 pounds",
        "At least 12 may be hurt as 30 march on",
        "He told USA Today about the Sunday Times",
        "Read news.example/2024/05/02/today...",
        "Hier ist es schön",
        "It ended 3-1 on 31/02/2020",
    ],
)
def test_names_counts_links_and_other_words_are_no_dates(text):
    assert dates(text) == []


def test_a_day_without_a_year_fits_any_year():
    (stated,) = dates("The flood of April 18")
    assert days_apart(stated, parse_taken("2016-04")) == 0
    assert days_apart(stated, on_day(date(2016, 6, 18))) > 50


def test_today_is_no_known_day_in_a_post_without_one():
    (stated,) = dates("A flood today", None)
    assert stated.relative and days_apart(stated, on_day(SATURDAY)) is None


@pytest.mark.parametrize("taken", [None, "", "last year", "2019-13", "0000"])
def test_a_taken_date_that_is_none_is_ignored(taken):
    assert parse_taken(taken) is None


PIECES = ["2019", "31", "0", "/", "-", " ", "May", "999 years ago", "Friday", "last month", "年"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2)).map("".join), st.dates())
def test_any_text_on_any_day_gives_ordered_ranges(text, posted):
    for each in find_dates(text, "en", posted):
        assert text[slice(*each.span)] == each.words
        assert all(first <= last for first, last in each.readings)
