import asyncio
import uuid
from contextlib import AsyncExitStack

import pytest

from cutline.settings import load_settings
from cutline_schemas.post import Image, Post
from cutline_streams.fetch.download import Network
from cutline_streams.formats.inputs import Input
from cutline_streams.pipeline.memory import open_memory
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.archive import import_source
from cutline_streams.sources.source import Source
from tests.support.sources import scene
from tests.support.stand_in import StandIn


class World:
    """A runner with the stand-in models, in this process. 127.0.0.2 is its only public address."""

    def __init__(self, loop, runner, settings):
        self.wait, self.runner, self.settings = loop.run, runner, settings
        self.letters = []

    def source(self, address, **options):
        return Source.of(str(address), self.settings, **options)

    def imported(self, address, **options):
        def report(_, letter):
            self.letters += filter(None, [letter])

        return self.wait(import_source(self.runner, self.source(address, **options), report))

    def uses(self, number):
        """What a post that shows this scene would be told."""
        post = Post(id=uuid.uuid4().hex, text="Look", images=[Image(data=scene(number))])
        return self.wait(self.runner.verdict(post, Input(b""), remember=False)).earlier_uses

    def said(self, number):
        return sorted((use.standing, use.text) for use in self.uses(number))


@pytest.fixture(scope="package")
def started(tmp_path_factory):
    settings = load_settings(
        memory=str(tmp_path_factory.mktemp("memory")), requests_per_second=1000, fetch_deadline=0.1
    )
    network = Network(is_public=lambda address: address == "127.0.0.2")
    with asyncio.Runner() as loop:
        runner = Runner(StandIn(settings), settings, network, "live")
        loop.run(runner.__aenter__())
        yield World(loop, runner, settings)
        loop.run(runner.__aexit__())


@pytest.fixture
def world(started, request, tmp_path):
    """With an empty memory: in SQLite, or in each store for a test that asks for `location`."""
    in_each = "location" in request.fixturenames
    where = request.getfixturevalue("location") if in_each else str(tmp_path / "memory")
    stack, runner = AsyncExitStack(), started.runner
    opening = open_memory(stack, load_settings(memory=where), "import")
    runner.memory, started.letters = started.wait(opening), []
    if "://" in where:  # As on a large machine.
        started.wait(runner.memory.lasting.move_to_child())
    yield started
    started.wait(stack.aclose())
