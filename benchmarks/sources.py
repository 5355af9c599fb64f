"""The RAM and CPU time of importing a large ClaimReview feed from a loopback server, twice.

    python -m benchmarks.sources [MEGABYTES]

The feed is made up, in the layout of Data Commons'. One review in 100 is rated false, and one in
2,000 has a photo, so that the feed's size is what is measured, and not the crawl.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from aiohttp import web

from tests.support.broker import free_port
from tests.support.sources import claim_review, page, scene

WITH_PHOTO = 2000


def write_feed(path: Path, site: str, size: int) -> int:
    with path.open("w") as file:
        file.write('{"@type": "DataFeed", "dataFeedElement": [{"item": null}')
        count = 0
        while file.tell() < size:
            count += 1
            claim = f"Claim {count}: " + "a photo shows a crowd in the square this week. " * 6
            shared = [{"url": f"{site}/post/{count}/{each}/{'x' * 90}"} for each in range(8)]
            rating = "False" if count % 100 == 0 else "Half true"
            review = claim_review(
                f"{site}/check/{count}", claim, rating, itemReviewed={"appearance": shared}
            )
            file.write("," + json.dumps({"@type": "DataFeedItem", "item": [review]}, indent=1))
        file.write("]}")
    return count


async def measured(*arguments: str) -> None:
    process = psutil.Popen([sys.executable, "-m", "cutline", *arguments], stderr=subprocess.PIPE)
    own = together = seconds = 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            own = max(own, process.memory_info().rss)
            together = max(together, sum(each.memory_full_info().pss for each in family))
            seconds = sum(process.cpu_times()[:2])
        await asyncio.sleep(1)
    print(process.stderr.read().decode().splitlines()[-1])
    print(f"  {own / 1e6:.0f} MB, {together / 1e6:.0f} MB with the models, {seconds:.0f} CPU s")


async def main(folder: Path, megabytes: float) -> None:
    host, photos = f"127.0.0.1:{free_port()}", []
    count = write_feed(folder / "feed", f"http://{host}", int(megabytes * 1e6))
    print(f"{count:,} reviews")

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        kind, _, number = request.path[1:].partition("/")
        if kind == "feed":
            response = web.StreamResponse()
            await response.prepare(request)
            with (folder / "feed").open("rb") as file:
                while chunk := file.read(1 << 20):
                    await response.write(chunk)
            return response
        if kind == "photo":
            photos.append(number)
            return web.Response(body=scene(int(number)))
        has_photo = number and int(number) % WITH_PHOTO == 0
        return web.Response(body=page(has_photo and f"/photo/{number}"))

    server = web.ServerRunner(web.Server(answer))
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", int(host.rpartition(":")[2])).start()
    flags = ["--own-hosts", host, "--memory", str(folder / "memory")]
    for _ in range(2):
        photos.clear()
        await measured("memory", "import", f"http://{host}/feed", *flags)
        print(f"  {len(photos)} photos fetched")
    await server.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        asyncio.run(main(Path(made), float(sys.argv[1]) if sys.argv[1:] else 200))
