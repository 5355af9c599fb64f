import json
import re
import sys
import urllib.error
import urllib.request

import pytest
from confluent_kafka import Producer
from playwright.sync_api import expect, sync_playwright

from tests.support.cluster import eventually
from tests.support.programs import chromium

CUTLINE = [sys.executable, "-m", "cutline"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium(), args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page in a browser profile of its own. It may run or load nothing but its own."""
    contexts, surprises = [], []

    def open_page(url, **options):
        home = url.partition("?")[0].partition("#")[0]
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("dialog", lambda dialog: surprises.append(dialog.message))
        page.on("pageerror", surprises.append)
        page.on("console", lambda m: "Security Policy" in m.text and surprises.append(m.text))
        own = home, "blob:", "data:"
        page.on("request", lambda r: r.url.startswith(own) or surprises.append(r.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert surprises == []


def publish(cluster, topic, *events):
    cluster.create_all()
    producer = Producer(cluster.client)
    for event in events:
        producer.produce(cluster.topic(topic), event.model_dump_json(), event.post_id)
    assert producer.flush(60) == 0


def address_of(process):
    """The address that a desk prints once it is ready."""

    def printed():
        assert process.poll() is None, process.log.read_text()
        return re.search(r"The desk is at (\S+)\n", process.log.read_text())

    return eventually(printed, 500)[1]


def start_desk(cluster, *arguments, **environment):
    given = "--listen", "127.0.0.1:0", "--moderator", "Ana", *arguments
    return address_of(cluster.start("desk", *given, command=CUTLINE, **environment))


def call(url, body=None, **headers):
    """The status and the text of the answer to a GET, or with a body to a POST."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, response.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
