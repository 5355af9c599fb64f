"""`cutline demo`: on real weights, and with its desk on the stand-ins."""

import os
import subprocess

from playwright.sync_api import expect

from tests.streams.desk.conftest import CUTLINE, address_of
from tests.support import stand_in
from tests.support.cluster import ROOT


def test_the_demo_catches_lies_in_another_language_and_in_a_screenshot(tmp_path):
    environment = {**os.environ, "COLUMNS": "100"}
    result = subprocess.run(
        [*CUTLINE, "demo"], capture_output=True, text=True, cwd=tmp_path, env=environment
    )
    assert result.returncode == 0, result.stderr
    unwrapped = " ".join(result.stdout.replace("│", " ").split())
    passed, _, alerts = unwrapped.partition("On the alerts topic")
    for shown in ("Valencia", "North Korea", "Kazajistán", "Eileen Collins", "Bangkok"):
        assert shown in alerts
    assert "Let through: 3 of 7" in passed
    assert "OUT OF CONTEXT" not in passed
    assert list(tmp_path.iterdir()) == []


def test_the_demos_desk_takes_decisions_and_leaves_nothing_behind(visit, tmp_path):
    scratch, log = tmp_path / "scratch", tmp_path / "log"
    scratch.mkdir()
    command = [*stand_in.COMMAND, "demo", "--desk", "--listen", "127.0.0.1:0"]
    environment = {**os.environ, "TMPDIR": str(scratch), "PYTHONPATH": str(ROOT)}
    with log.open("w") as file:
        demo = subprocess.Popen(command, stdout=file, stderr=file, env=environment)
    demo.log = log
    try:
        page = visit(address_of(demo))
        expect(page.locator(".post img[src]")).to_be_visible(timeout=120_000)
        page.keyboard.press("u")
        expect(page.locator("nav [data-view=decided]")).to_have_text("Decided 1")
        demo.terminate()
        assert demo.wait(60) == 0, log.read_text()
    finally:
        demo.kill()
    assert list(scratch.iterdir()) == []
