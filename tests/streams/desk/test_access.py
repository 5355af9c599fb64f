"""Who gets in: by token, through a login proxy, and never from another site."""

import json

import pytest
from playwright.sync_api import expect

from cutline_models.errors import SetupError
from cutline_streams.desk.access import Access
from cutline_streams.desk.settings import DeskSettings
from tests.streams.desk.conftest import call, publish, start_desk
from tests.streams.desk.events import alert

TOKEN = "a long and private token"
LIE = alert("p", "A lie")
UPHOLD = {"case_id": LIE.case_id, "decision": "upheld", "seen": 0, "name": "Eve"}


@pytest.mark.parametrize("host", ["", "0.0.0.0", "::", "192.0.2.7", "desk.example"])
def test_an_address_that_others_reach_needs_a_token_or_a_proxy(host):
    with pytest.raises(SetupError, match="CUTLINE_DESK_TOKEN"):
        Access(DeskSettings(), host)
    assert Access(DeskSettings(desk_token=TOKEN), host).new_token is None
    assert Access(DeskSettings(desk_user_header="X-User"), host).new_token is None


def test_nothing_is_served_without_the_token_or_to_another_site(visit, cluster, host):
    publish(cluster, "alerts", LIE)
    url = start_desk(cluster, CUTLINE_DESK_TOKEN=TOKEN)
    assert [call(url + probe)[0] for probe in ("alive", "ready")] == [200, 200]
    for path in ("", "?token=wrong", f"photos/{LIE.id}/post/0/large", "nothing"):
        assert call(url + path)[0] == 401
    for path in ("cases", "case", "pulse", "review", "summary"):
        assert call(f"{url}api/{path}", UPHOLD, Authorization="Bearer wrong")[0] == 401

    def review(body=UPHOLD, **headers):
        return call(f"{url}api/review", body, Authorization=f"Bearer {TOKEN}", **headers)

    assert review(Origin="http://127.0.0.1:1")[0] == 403
    assert review(Sec_Fetch_Site="same-site")[0] == 403
    assert review(Content_Type="text/plain")[0] == 415
    assert review(UPHOLD | {"name": " "})[0] == 400
    assert review(UPHOLD | {"decision": "maybe"})[1].startswith("decision: ")
    assert review(UPHOLD | {"case_id": "unknown"})[0] == 404

    page = visit(url)
    page.get_by_label("token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#case blockquote")).to_have_text("A lie")
    # A page on another port of this machine is sent the moderator's cookie, and is still refused.
    host.routes["/"] = b"<!doctype html>"
    other = page.context.new_page()
    other.goto(host.url("/"))
    options = {"method": "POST", "mode": "no-cors", "credentials": "include"}
    other.evaluate(
        "([url, options]) => fetch(url, options).then(() => {}, () => {})",
        [f"{url}api/review", options | {"body": json.dumps(UPHOLD)}],
    )
    assert cluster.count("reviews") == 0
    assert review()[0] == 200
    assert TOKEN not in cluster.processes[0].log.read_text()


def test_behind_a_login_proxy_a_decision_carries_the_proxys_name(cluster):
    publish(cluster, "alerts", LIE)
    url = start_desk(cluster, "--desk-user-header", "X-Forwarded-Email")
    assert call(url)[0] == call(f"{url}api/review", UPHOLD)[0] == 401
    assert call(f"{url}api/review", UPHOLD, X_Forwarded_Email="ben@example.org")[0] == 200
    assert [each["moderator"] for each in cluster.read("reviews")] == ["ben@example.org"]
