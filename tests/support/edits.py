"""What happens to a photo as it is passed on. Each edit draws its strength from `chance`."""

import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

WORDS = "BREAKING SHARE THIS NOW they will not show you the truth look what happened LIVE news"


def recompress(image, chance):
    return Image.open(io.BytesIO(jpeg(image, chance.randint(15, 40))))


def resize(image, chance):
    return ImageOps.scale(image, chance.uniform(0.4, 0.7))


def crop(image, chance):
    """Keeps 70% to 90% of each side."""
    width, height = (round(side * chance.uniform(0.7, 0.9)) for side in image.size)
    left, top = chance.randint(0, image.width - width), chance.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def mirror(image, chance):
    return ImageOps.mirror(image)


def border(image, chance):
    margins = [round(side * chance.uniform(0.03, 0.2)) for side in image.size]
    return ImageOps.expand(image, tuple(margins), chance.choice(["black", "white", "navy"]))


def banner(image, chance):
    """Covers 15% to 25% of the photo."""
    image, height = image.copy(), round(image.height * chance.uniform(0.15, 0.25))
    top = chance.choice([0, image.height - height])
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, top, image.width, top + height), chance.choice(["darkred", "black", "blue"]))
    _write(draw, (5, top + height // 4), height // 2, "white", chance)
    return image


def screenshot(image, chance):
    """A post in an app: a name and text above the photo, and a line of counts below."""
    paper, ink = chance.choice([("white", "black"), ("#15202b", "white")])
    line = max(image.width // 24, 8)
    page = Image.new("RGB", (image.width + 3 * line, image.height + 10 * line), paper)
    page.paste(image, (2 * line, 7 * line))
    draw = ImageDraw.Draw(page)
    draw.ellipse((line, line, 3 * line, 3 * line), "steelblue")
    for place in [(4, 1.5), (2, 3.7), (2, 5.1), (2, 8 + image.height / line)]:
        _write(draw, (place[0] * line, place[1] * line), line, ink, chance)
    return ImageOps.scale(page, chance.uniform(0.8, 1.2))


def phone(image, chance):
    """A phone's whole screen, light or dark: bars, a post with the photo, and replies below."""
    width, line = 540, chance.randint(17, 23)
    height = round(width * chance.uniform(1.78, 2.22))
    paper, ink = chance.choice([("white", "black"), ("black", "white"), ("#15202b", "#e7e9ea")])
    page = Image.new("RGB", (width, height), paper)
    draw = ImageDraw.Draw(page)
    margin = chance.choice([0, 16, 80])
    shown = ImageOps.contain(image, (width - margin - min(margin, 16), height // 2))
    top = chance.randint(8 * line, height - shown.height - 6 * line)
    for y in range(5 * line, height, 3 * line // 2):
        if top - 3 * line // 2 < y < top + shown.height + line // 2:
            continue
        if chance.random() < 0.25 and not top - 3 * line < y < top:
            draw.ellipse((14, y, 14 + 2 * line, y + 2 * line), chance.choice(["teal", "tan"]))
        if chance.random() < 0.8:
            _write(draw, (80, y), line, chance.choice([ink, ink, "grey"]), chance)
    corners = Image.new("L", shown.size)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *shown.size), min(margin, 16), 255)
    page.paste(shown, (margin, top), corners)
    bars = chance.choice([paper, "#3b5998", "#808080"])
    for y in (0, height - 4 * line):
        draw.rectangle((0, y, width, y + 4 * line), bars)
        _write(draw, (20, y + line), line, ink, chance)
    return ImageOps.scale(page, chance.uniform(0.8, 1.6))


def watermark(image, chance):
    """Half-clear words: once across the middle, or in rows all over, level or slanted."""
    side = 2 * max(image.size)
    layer = Image.new("L", (side, side))
    draw, strength = ImageDraw.Draw(layer), chance.randint(70, 150)
    word = chance.choice(["SAMPLE", "stockphoto", "(c) Agency", "@newsdesk"])
    if chance.random() < 0.3:
        font = ImageFont.load_default(image.width // 7)
        draw.text((side / 2, side / 2), word, strength, font, "mm", stroke_width=font.size // 25)
    else:
        font = ImageFont.load_default(max(round(image.width * chance.uniform(0.04, 0.07)), 6))
        for row, y in enumerate(range(0, side, round(font.size * chance.uniform(2.3, 4)))):
            start = (-2 * font.size * (row % 3), y)
            draw.text(start, f"{word}     " * 12, strength, font, stroke_width=font.size // 25)
    layer = layer.rotate(chance.choice([0, 30]), Image.Resampling.BILINEAR)
    left, top = (side - image.width) // 2, (side - image.height) // 2
    marked = image.copy()
    marked.paste("white", mask=layer.crop((left, top, left + image.width, top + image.height)))
    return marked


def overlay(image, chance):
    """A meme's outlined capitals, in two or three lines."""
    image, size = image.copy(), max(min(image.width // 13, image.height // 8), 6)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    heights = [0.7 * size, image.height - 0.8 * size, 1.9 * size]
    for y in heights[: chance.randint(2, 3)]:
        text = " ".join(chance.sample(WORDS.upper().split(), 4))
        outline = {"stroke_width": size // 12 + 1, "stroke_fill": "black"}
        draw.text((image.width / 2, y), text, "white", font, "mm", **outline)
    return image


EDITS = [recompress, resize, crop, mirror, border, banner, screenshot, phone, watermark, overlay]


def jpeg(image, quality=80):
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=quality)
    return file.getvalue()


def _write(draw, place, size, colour, chance):
    text = " ".join(chance.sample(WORDS.split(), 6))
    draw.text(place, text, colour, ImageFont.load_default(max(size, 6)))
