"""Commands on the lasting photo memory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import click

from cutline.commands import sources
from cutline.commands.base import command
from cutline.settings import Settings
from cutline.terminal import print_json
from cutline_models.errors import SetupError
from cutline_streams.fetch.settings import StoreSettings
from cutline_streams.pipeline.settings import MemorySettings

if TYPE_CHECKING:
    from cutline_streams.pipeline.store import Store


@command(MemorySettings, StoreSettings)
@click.option("--post", "--post-id", "posts", metavar="ID", multiple=True, help="May be repeated.")
@click.option(
    "--author", "--author-id", "authors", metavar="ID", multiple=True, help="May be repeated."
)
async def forget(settings: Settings, posts: list[str], authors: list[str]) -> None:
    """Erase posts, or all of an author's, with their photos.

    Files in a photo store go now if --photo-store is given, or else within an hour of a worker's
    running.
    """
    import time

    from cutline_streams.fetch.photo_store import PhotoStore
    from cutline_streams.pipeline.memory import Memory

    if not (posts or authors):
        raise SetupError("Name what to forget with --post or --author")
    photos = PhotoStore(settings.photo_store) if settings.photo_store else None
    async with _existing(settings, read_only=False) as store:
        count = await Memory([store], photos).erase(posts, authors, time.time())
    click.echo(f"Erased {count:,} post{'s' * (count != 1)}")


@command(MemorySettings)
async def stats(settings: Settings) -> None:
    """Print what the memory holds, as JSON."""
    from cutline_models.memory.stats import stats as count

    async with _existing(settings, read_only=True) as store:
        print_json(await store.run(count))


@asynccontextmanager
async def _existing(settings: Settings, read_only: bool) -> AsyncIterator["Store"]:
    from cutline_models.memory.opening import connect
    from cutline_streams.pipeline.store import Store

    async with Store(connect(settings.memory_location, read_only=read_only)) as store:
        if not await store.open(None):
            raise SetupError(
                "There is no photo memory in that place. A worker or `cutline memory import` makes "
                "one, and --memory names it."
            )
        yield store


memory = click.Group(
    "memory",
    {**sources.COMMANDS, "forget": forget, "stats": stats},
    help="Import trusted captions, erase posts, or see what is remembered.",
)
