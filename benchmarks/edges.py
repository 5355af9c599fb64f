"""The fault run's parts on image hosts, a recreated topic and the largest legal posts.

One worker with default settings meets each in turn. Every photo comes back in the end, so every
post must get a verdict.
"""

import base64
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress
from itertools import count

import psutil

from cutline_schemas.post import MAX_IMAGES, MAX_TEXT
from tests.support.cluster import eventually, post
from tests.support.image_host import ImageHost

OUTAGE, RETRY_AFTER = 120, 10
GROWTH = 1.25
"""How much more RAM three times as many posts of one kind may take."""


def outages(cluster, _):
    run = Run(cluster)
    cdn_outage(run)
    slow_urls(run)
    recreated_topic(run)
    run.conclude({})


def sizes(cluster, _):
    run = Run(cluster)
    few_albums, many_albums = (failing_albums(run, albums) for albums in (30, 90))
    few_posts, many_posts = (largest_posts(run, times) for times in (12, 36))
    grew = many_albums > GROWTH * few_albums or many_posts > GROWTH * few_posts
    run.conclude({"RAM grew": grew})


def cdn_outage(run):
    """Half of the posts are on a public CDN that answers 503. The worker is killed midway."""
    with hosting(b"photo") as cdn, hosting(b"photo") as other:
        cdn.default = lambda request: request.answer(503, **{"Retry-After": RETRY_AFTER})
        started, healthy = time.monotonic(), set()
        for step in range(20):
            run.send(run.numbered(23, lambda n: [cdn.url(f"/{n}")]))
            healthy |= run.send(run.numbered(23, lambda n: [other.url(f"/{n}")]))
            if step == 10:
                run.restart()
            time.sleep(max(0, started + OUTAGE * (step + 1) / 20 - time.monotonic()))
        eventually(lambda: healthy <= run.judged(), 300)
        seconds, requests, cdn.default = time.monotonic() - started, len(cdn.requests), b"photo"
        print(f"{requests} requests for 460 posts in {seconds:.0f} s of 503; 460 others judged")
        run.finish("a CDN's outage, with a kill -9")


def slow_urls(run):
    with hosting(b"photo") as host:
        host.routes["/slow"] = host.stall
        run.send(run.numbered(200, lambda n: [host.url(f"/slow?{n}")]))
        healthy = run.send(run.numbered(20, lambda n: [host.url(f"/{n}")]))
        eventually(lambda: healthy <= run.judged(), 300)
        host.released.set()
        run.finish("healthy URLs behind 200 slow ones")


def recreated_topic(run):
    """The new topic is longer than the old one, so the old offsets are valid in it."""
    longer = run.cluster.count("posts") + 600
    run.worker.send_signal(signal.SIGSTOP)
    run.cluster.recreate("posts")
    run.send(run.numbered(longer))
    run.worker.send_signal(signal.SIGCONT)
    run.finish("a topic made again")


def failing_albums(run, albums):
    """Each has 19 photos of 1 MB, and one that fails or stalls on a host of its own."""
    with hosting(b"x" * 1_000_000) as good, hosting(500) as failing, hosting(404) as stalling:
        stalling.default = stalling.stall

        def urls(number):
            last = (failing if number % 2 else stalling).url(f"/{number}")
            return [*(good.url(f"/{number}/{n}") for n in range(MAX_IMAGES - 1)), last]

        run.send(run.numbered(albums, urls))
        healthy = run.send(run.numbered(50, lambda n: [good.url(f"/{n}")]))
        eventually(lambda: healthy <= run.judged(), 300)
        time.sleep(20)
        peak = run.mark(f"{albums} failing albums of 19 MB")
        failing.default = b"photo"
        stalling.released.set()
        run.finish(None)
    return peak


def largest_posts(run, times):
    """The longest caption, with an event of 24 MB, and with an album of 200 MB."""
    text = ("Floods hit Valencia today. " * 3000)[:MAX_TEXT]
    inline = [{"data": base64.b64encode(b"x" * 890_000).decode()}] * MAX_IMAGES
    with hosting(b"x" * 10_000_000) as host:
        albums = run.numbered(times // 4, lambda _: [host.url(f"/{n}") for n in range(MAX_IMAGES)])
        run.send([{**each, "text": text} for each in albums])
        for _ in range(times):
            run.send([{**each, "text": text, "images": inline} for each in run.numbered(1)])
        return run.finish(f"{times} events of 24 MB and {times // 4} albums of 200 MB")


class Run:
    """The worker, the posts that it was sent, and its peak RAM since the last mark."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.sent, self._peak, self._numbers = set(), 0, count()
        self.worker = cluster.worker()
        threading.Thread(target=self._watch, daemon=True).start()
        self.send(self.numbered(100))
        self.finish("ordinary posts")

    def numbered(self, how_many, urls=None):
        numbers = [next(self._numbers) for _ in range(how_many)]
        if not urls:
            return [post(number) for number in numbers]
        return [post(n, images=[{"url": url} for url in urls(n)]) for n in numbers]

    def send(self, posts):
        self.cluster.produce(posts)
        ids = {each["id"] for each in posts}
        self.sent |= ids
        return ids

    def judged(self):
        time.sleep(2)
        return self.cluster.ids("verdicts")

    def restart(self):
        self.worker.kill()
        self.worker = self.cluster.worker()

    def finish(self, phase):
        self.cluster.caught_up(600)
        peak, self._peak = phase and self.mark(phase), 0
        return peak

    def mark(self, phase):
        print(f"{self._peak:6,.0f} MB at the peak: {phase}", flush=True)
        return self._peak

    def conclude(self, wrongs):
        wrongs["lost"] = len(self.sent - self.judged())
        wrongs["dead letters"] = self.cluster.count("dead_letters")
        print(f"{len(self.sent):,} posts", wrongs)
        if any(wrongs.values()):
            sys.exit(1)

    def _watch(self):
        while True:
            with suppress(psutil.Error):
                self._peak = max(self._peak, megabytes(self.worker))
            time.sleep(0.25)


def megabytes(worker):
    """With its child processes."""
    process = psutil.Process(worker.pid)
    return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6


@contextmanager
def hosting(answer):
    """A host that the stand-in takes for a stranger's."""
    host = ImageHost("127.0.0.2")
    host.default = answer
    try:
        yield host
    finally:
        host.close()
