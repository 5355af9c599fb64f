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


EDITS = [recompress, resize, crop, mirror, border, banner, screenshot]


def jpeg(image, quality=80):
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=quality)
    return file.getvalue()


def _write(draw, place, size, colour, chance):
    text = " ".join(chance.sample(WORDS.split(), 6))
    draw.text(place, text, colour, ImageFont.load_default(max(size, 6)))
