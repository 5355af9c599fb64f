"""Draws words on and around a photo, as people do."""

import textwrap
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont


def font(size, bold=False):
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", name), round(size))


def overlaid(photo, words, size=0.045, top=0.03):
    image, size = photo.copy(), size * photo.width
    ImageDraw.Draw(image).multiline_text(
        (photo.width / 2, top * photo.height),
        textwrap.fill(words, int(photo.width / size / 0.72)),
        font=font(size, bold=True),
        anchor="ma",
        align="center",
        fill="white",
        stroke_width=max(round(size / 14), 1),
        stroke_fill="black",
    )
    return image


def bannered(photo, words):
    size, lines = photo.width / 28, textwrap.wrap(words, 46)
    image = Image.new("RGB", (photo.width, photo.height + round(1.35 * size * len(lines))), "navy")
    image.paste(photo)
    ImageDraw.Draw(image).text((size, photo.height), "\n".join(lines), "yellow", font(size))
    return image


def screenshot(photo, words, dark=False):
    """A phone's, of a post."""
    paper, ink, pale = ("black", "white", "#71767b") if dark else ("white", "#0f1419", "#536471")
    image = Image.new("RGB", (750, 1624), paper)
    draw = ImageDraw.Draw(image)
    draw.text((50, 25), "9:41", ink, font(30, bold=True))
    draw.text((600, 25), "5G 87%", ink, font(26))
    draw.text((335, 110), "Post", ink, font(34, bold=True))
    draw.ellipse((30, 200, 110, 280), "steelblue")
    draw.text((130, 202), "Lisbon Observer", ink, font(29, bold=True))
    draw.text((130, 242), "@lisbon_obs", pale, font(28))
    draw.text((600, 220), "Follow", ink, font(28, bold=True))
    lines = textwrap.wrap(words, 40)
    draw.text((30, 310), "\n".join(lines), ink, font(31), spacing=11)
    shown = photo.copy().resize((690, 690 * photo.height // photo.width))
    top = 335 + 42 * len(lines)
    image.paste(shown, (30, top))
    below = top + shown.height + 25
    draw.text((30, below), "10:42 AM · Oct 28, 2026 · 1.2M Views", pale, font(26))
    draw.text((30, below + 70), "312 Reposts   48K Likes", ink, font(26))
    draw.text((30, 1540), "Post your reply", pale, font(30))
    return image


def watermarked(photo, word="PREVIEW"):
    layer = Image.new("RGBA", photo.size)
    draw = ImageDraw.Draw(layer)
    size = photo.width / 20
    for row, top in enumerate(range(10, photo.height, round(3.5 * size))):
        for left in range(-row % 2 * 60, photo.width, round(7.5 * size)):
            draw.text((left, top), word, (255, 255, 255, 130), font(size, bold=True))
    return Image.alpha_composite(photo.convert("RGBA"), layer).convert("RGB")
