"""`cutline review`, on real Kafka."""

import json
import os
import pty
import select
import subprocess
import termios

from tests.streams.desk.conftest import CUTLINE, publish
from tests.streams.desk.events import alert, use
from tests.support.cluster import eventually


def test_a_script_lists_and_decides_cases(cluster):
    lies = [alert(f"p{n}", "A \x1b[2Jlie", earlier_uses=[use(publisher="Wire")]) for n in range(2)]
    publish(cluster, "alerts", *lies, alert("other", "Another"))

    def review(*arguments):
        return cluster.run("review", *arguments, command=CUTLINE, CUTLINE_MODERATOR="Ana")

    first, second = review("list").stdout.splitlines()
    assert first.split() == [lies[0].case_id[:12], "archive", "2", "posts", "A", "[2Jlie"]
    assert second.endswith("Another")
    assert review("overturn", first.split()[0], "--reason", "A joke").returncode == 0
    refused = review("uphold", "p1")
    assert (refused.returncode, "Ana overturned this case already" in refused.stderr) == (1, True)
    (written,) = cluster.read("reviews")
    assert (written["post_id"], written["moderator"], written["reason"]) == ("p0", "Ana", "A joke")
    rates = [json.loads(line) for line in review("summary", "--json").stdout.splitlines()]
    assert {"by": "source", "name": "Wire", "upheld": 0, "overturned": 1} in rates
    unknown = review("uphold", "missed")
    assert (unknown.returncode, "--no-alert" in unknown.stderr) == (2, True)
    assert review("uphold", "missed", "--no-alert").returncode == 0
    assert cluster.ids("reviews") == {"p0", "missed"}


def test_a_terminal_takes_one_key_for_each_case(cluster):
    publish(cluster, "alerts", alert("a", "First", priority=1), alert("b", "Second", priority=0.1))
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen([*CUTLINE, "review"], env=cluster.environment, **streams)
    try:
        for shown, key in [
            ("First", "u"),
            ("Second", "z"),
            ("First", "j"),
            ("Second", "4"),
            ("No open", "q"),
        ]:
            screen = ""
            while "q quit" not in screen.partition(shown)[2]:
                assert select.select([ours], [], [], 60)[0], screen
                screen += os.read(ours, 65_536).decode(errors="replace")
            eventually(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON)
            os.write(ours, key.encode())
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    made = sorted((r["post_id"], r["decision"], r.get("reason")) for r in cluster.read("reviews"))
    assert made == [
        ("a", "undone", None),
        ("a", "upheld", None),
        ("b", "overturned", "Caption is accurate"),
    ]
