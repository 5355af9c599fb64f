"""From each kind of source to an alert: the real commands and Kafka, with stand-in models."""

import json
import time

from tests.support.broker import free_port
from tests.support.cluster import eventually, get, post
from tests.support.sources import (
    claim_review,
    data_feed,
    encoded,
    fact_check_api,
    item,
    media_review,
    ninjs,
    page,
    rss,
    scene,
    tineye_api,
    xmp,
)

TRUE = "A ferry leaves the harbour of Split"
# The stand-in models find no fault with the pixels of a post that says "honest".
MOVED, LIE, DATED = "An honest ferry elsewhere", "honest refugees flee Athens", "honest ferry today"
CHECK = "https://www.snopes.com/fact-check/ferry"


def test_a_lie_is_caught_from_each_kind_of_source_also_before_its_fact_check(
    cluster, stranger, host
):
    kinds = {
        "rss": MOVED,
        "atom": DATED,
        "ninjs": MOVED,
        "embedded": MOVED,
        "claim-feed": LIE,
        "claim-page": LIE,
        "media-review": MOVED,
        "mapping": LIE,
        "late": LIE,
        "google": LIE,
        "tineye": DATED,
    }
    url = {kind: stranger.url(f"/{kind}.jpg") for kind in kinds}
    stranger.routes |= {f"/{kind}.jpg": scene(number) for number, kind in enumerate(kinds)}
    atom = f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>urn:1</id><title>Fares</title>
    <updated>2019-03-05T10:00:00Z</updated>
    <link rel="enclosure" href="{url["atom"]}"/></entry></feed>"""
    checked = claim_review(stranger.url("/check"), LIE)
    followed = {
        "/rss": rss(item("1", url["rss"], TRUE)),
        "/atom": atom.encode(),
        "/ninjs": encoded(ninjs("1", url["ninjs"], TRUE)),
        "/claims": data_feed(checked),
        "/page": page(url["claim-page"], claim_review(stranger.url("/page"), LIE)),
        "/media": encoded(media_review(stranger.url("/gone"), url["media-review"], TRUE)),
    }
    stranger.routes |= {**followed, "/check": page(url["claim-feed"]), "/late": page(url["late"])}
    (cluster.folder / "photos").mkdir()
    (cluster.folder / "photos/1.jpg").write_bytes(scene(list(kinds).index("embedded"), xmp(TRUE)))
    lines = [f"{stranger.url(path)} every=0.01" for path in followed]
    (cluster.folder / "feeds.txt").write_text("\n".join([*lines, "photos"]))
    fact_check_api(host, "k", {url["google"]: [(LIE, "False", CHECK)]})
    tineye_api(host, "k", {url["tineye"]: [{"backlinks": [{"crawl_date": "2015-04-27"}]}]})

    rows = {"rows": [{"n": 1, "says": LIE, "src": url["mapping"], "lie": True}]}
    stranger.routes["/rows"] = encoded(rows)
    label = "lie && 'out_of_context' || 'consistent'"
    paths = json.dumps({"id": "n", "text": "says", "images": "src", "label": label})
    mapped = cluster.run("memory", "import", stranger.url("/rows"), "--field-map", paths)
    assert mapped.returncode == 0, mapped.stderr
    listen = f"127.0.0.1:{free_port()}"
    pace = ["--listen", listen, "--requests-per-second", 100]
    follower = cluster.start("memory", "follow", cluster.folder / "feeds.txt", *pace)
    services = ["--fact-check-url", host.url(""), "--tineye-url", host.url("")]
    cluster.worker(*services, CUTLINE_FACT_CHECK_KEY="k", CUTLINE_TINEYE_KEY="k")
    added = 'cutline_source_items_total{outcome="added"'
    eventually(lambda: get(f"http://{listen}/metrics")[1].count(added) == len(lines) + 1)

    def showing(name, kind, text):
        return post(f"-{name}", text, images=[{"url": url[kind]}], author_id=name)

    lies = [showing(kind, kind, text) for kind, text in kinds.items()]
    honest = [showing(f"honest-{kind}", kind, "An honest ferry") for kind in kinds]
    sharers = [showing(f"third-{kind}", kind, "honest share") for kind in ("google", "tineye")]
    cluster.produce([*lies, *honest, *sharers], timestamp=int(time.time() * 1000))
    cluster.caught_up()
    early = {lie["id"] for lie in lies} - {"p-late"}
    eventually(lambda: cluster.ids("alerts") == early)

    stranger.routes["/claims"] = data_feed(claim_review(stranger.url("/late"), LIE), checked)
    eventually(lambda: cluster.ids("alerts") == {*early, "p-late"})
    (late,) = (alert for alert in cluster.read("alerts") if alert["post_id"] == "p-late")
    cited = [(use["publisher"], use["url"], use["photo_url"]) for use in late["earlier_uses"]]
    assert ("Second Look", stranger.url("/late"), url["late"]) in cited
    follower.terminate()
    assert follower.wait(60) == 0
