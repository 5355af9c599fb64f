"""The demo's archive and posts. Their photos are drawn at run time from freely licensed ones."""

import textwrap
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

Event = dict[str, Any]

_ARCHIVE = [
    (
        "astronaut",
        "NASA astronaut Eileen Collins poses in her orange suit in Houston, Texas, in 1998",
        "1998-10-30",
    ),
    (
        "rocket",
        "A SpaceX Falcon 9 rocket stands ready to launch a weather satellite from Cape Canaveral, "
        "Florida, in February 2015",
        "2015-02-11",
    ),
    ("temple", "A pagoda overlooks Kunming Lake at the Summer Palace in Beijing", "2011-08-21"),
]
_MISSILE = "North Korea readies a long-range missile for launch near Pyongyang"
_IN_THE_SCREENSHOT = "Tourists flee this temple in Bangkok, Thailand, after a strong earthquake"
_POSTS = [
    ("rocket", "A SpaceX rocket stands on the launch pad at Cape Canaveral"),
    ("coffee", "Floods sweep away cars in Valencia today #BreakingNews"),
    ("astronaut", "NASA astronaut poses in her orange suit beside a model of the shuttle"),
    ("cat", "Me trying to survive until Friday 😩"),
    ("rocket-cropped", _MISSILE),
    (
        "astronaut",
        "La astronauta italiana Samantha Cristoforetti posa en Kazajistán antes de volar en 2022",
    ),
    ("screenshot", ""),
]
_FOR_THE_DESK = [
    *[("rocket-cropped", _MISSILE)] * 5,
    ("temple", "معبد في مدينة كيوتو اليابانية بعد الزلزال الذي ضرب اليابان"),
    ("cat", "Photo shows a police dog that rescued two hikers in Colorado"),
]


def draw_photos(sources: dict[str, Path], folder: Path) -> None:
    photos = {name: Image.open(path).convert("RGB") for name, path in sources.items()}
    photos["rocket-cropped"] = ImageOps.mirror(photos["rocket"].crop((70, 10, 580, 420)))
    photos["screenshot"] = _screenshot(photos["temple"], _IN_THE_SCREENSHOT)
    for name, photo in photos.items():
        photo.save(folder / f"{name}.jpg", quality=90)


def archive(host: str) -> list[Event]:
    return [
        _post(f"archive-{name}", text, f"{host}/{name}.jpg") | {"created_at": day}
        for name, text, day in _ARCHIVE
    ]


def posts(host: str, for_the_desk: bool) -> list[Event]:
    """They come faster and faster, up to now."""
    chosen, now = _POSTS + _FOR_THE_DESK * for_the_desk, datetime.now(UTC)
    return [
        _post(f"{number}-{name}", text, f"{host}/{name}.jpg")
        | {
            "author_id": f"@user{number}",
            "created_at": (now - timedelta(minutes=2 * (len(chosen) - number) ** 2)).isoformat(),
        }
        for number, (name, text) in enumerate(chosen, 1)
    ]


def _post(post_id: str, text: str, url: str) -> Event:
    return {"id": post_id, "text": text, "images": [{"url": url}]}


def _screenshot(photo: Image.Image, words: str) -> Image.Image:
    """A phone's screen that shows the photo in a post."""
    screen = Image.new("RGB", (720, 1480), "white")
    draw = ImageDraw.Draw(screen)
    large, small = ImageFont.load_default(36), ImageFont.load_default(26)
    draw.text((40, 24), "9:41", "black", small)
    draw.rounded_rectangle((630, 28, 680, 52), 6, "black")
    draw.line((0, 150, 720, 150), "#ddd", 2)
    draw.ellipse((32, 190, 112, 270), "teal")
    draw.text((132, 214), "@breaking_24", "#667", small)
    draw.multiline_text((32, 300), textwrap.fill(words, 36), "black", large, spacing=12)
    shown = ImageOps.contain(photo, (656, 656))
    screen.paste(shown, (32, 480))
    draw.text((32, 510 + shown.height), "1.2K reposts    4.8K likes", "#667", small)
    draw.rounded_rectangle((250, 1450, 470, 1460), 5, "black")
    return screen
