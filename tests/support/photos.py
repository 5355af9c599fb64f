import io

from PIL import Image

from cutline.commands.demo import bundled_photo


def photo(name):
    return Image.open(bundled_photo(name)).convert("RGB")


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
