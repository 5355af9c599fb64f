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
@click.option("--entry", "entries", metavar="ID", multiple=True, help="An archive entry's id.")
@click.option(
    "--source", "names", metavar="NAME", multiple=True, help="As `memory stats` lists it."
)
async def forget(
    settings: Settings, posts: list[str], authors: list[str], entries: list[str], names: list[str]
) -> None:
    """Erase posts, archive entries, or all of an author's or a source's, with their photos.

    Files in a photo store go now if --photo-store is given, or else within an hour of a worker's
    running. A source can be imported again; the others stay erased.
    """

    from cutline_models.memory import archive, erasure
    from cutline_models.memory.keys import FILES
    from cutline_streams.fetch.photo_store import PhotoStore
    from cutline_streams.pipeline.memory import Memory
    from cutline_streams.sources.names import source_name

    if not (posts or authors or entries or names):
        raise SetupError("Name what to forget with --post, --author, --entry or --source")
    photos = PhotoStore(settings.photo_store) if settings.photo_store else None
    async with _existing(settings, read_only=False) as store:
        count = await store.run(erasure.forget, posts, authors, entries)
        for name in names:
            known = name if name == FILES else source_name(name)
            while withdrawn := await store.run(archive.forget_source, known, erasure.STEP):
                count += withdrawn
        await Memory(store, None, photos).sweep_files()
        click.echo(f"Erased {count:,} post{'s' * (count != 1)}")
        await store.until_scrubbed()


@command(MemorySettings)
async def stats(settings: Settings) -> None:
    """Print what the memory holds, as JSON."""
    from cutline_models.memory.stats import stats as count

    async with _existing(settings, read_only=True) as store:
        print_json(await store.run(count))


@asynccontextmanager
async def _existing(settings: Settings, read_only: bool) -> AsyncIterator["Store"]:
    from cutline_streams.pipeline.store import Store

    async with Store(settings.memory_location, read_only=read_only) as store:
        if not await store.open():
            raise SetupError(
                "There is no photo memory in that place. A worker or `cutline memory import` makes "
                "one, and --memory names it."
            )
        yield store


memory = click.Group(
    "memory",
    {"import": sources.import_, "follow": sources.follow, "forget": forget, "stats": stats},
    help="Import trusted captions, erase posts, or see what is remembered.",
)
