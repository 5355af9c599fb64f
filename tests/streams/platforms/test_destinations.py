import asyncio

import pytest

from cutline.settings import load_settings
from cutline_models.errors import SetupError, Unavailable
from cutline_streams.platforms.forward.destination import Notice
from cutline_streams.platforms.forward.mastodon import MastodonReports
from cutline_streams.platforms.forward.ozone import Ozone
from cutline_streams.platforms.forward.slack import Slack
from cutline_streams.platforms.forward.webhook import Webhook
from cutline_streams.platforms.service import connected
from tests.streams.platforms.events import alert
from tests.support import bluesky, mastodon, receivers


def report(kind, server, *alerts, **more):
    given = {name[8:].lower(): value for name, value in server.environment.items()}

    async def send():
        async with connected() as service:
            destination = kind(service, load_settings(**given | more))
            return await destination.report(Notice("n", "c1", list(alerts), [], 0, False))

    return asyncio.run(send())


def test_a_posts_words_stay_text_in_slack():
    words = "<!channel> @here <@U1> *loud* <https://evil.example|bank> :smile: " + "&" * 5000
    hostile = alert("a", text=words, explanation=words, url="https://a.example/x|y><!everyone>")
    with receivers.Slack() as slack:
        report(Slack, slack, hostile, desk_url="https://desk.example/")
        report(Slack, slack, alert("b", text=" ", url="javascript:alert(1)"))
    objects = [each for message in slack.messages for each in receivers.text_objects(message)]
    plain = [each for each in objects if each["type"] == "plain_text"]
    assert sum(each["text"].startswith("&lt;!channel&gt; @here") for each in plain) == 2
    assert not any("<" in each["text"] or each["emoji"] for each in plain)
    assert {each["text"] for each in objects if each not in plain} == {
        "*Cutline: a photo may be out of context*",
        "<https://desk.example/#c1|Review on desk.example>",
        "<https://a.example/x%7Cy%3E%3C%21everyone%3E|Post on a.example>",
    }
    assert "channel" not in slack.messages[0]["text"]


@pytest.mark.parametrize(
    ("kind", "serving"), [(Ozone, bluesky.Ozone), (MastodonReports, mastodon.Mastodon)]
)
@pytest.mark.parametrize("status", [200, 404])
def test_a_gateways_page_is_not_taken_for_an_answer(kind, serving, status):
    with serving() as server, pytest.raises(Unavailable):
        server.failures.append(status)
        report(kind, server, alert("a"))


@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        (Ozone, {"ozone_url": "https://a.example"}, r"--ozone-did .* and --ozone-password"),
        (Webhook, {"webhook_secret": "a secret"}, "24 or more random bytes"),
        (Slack, {"slack_url": "hooks.example/a secret"}, "starts with https://"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(kind, settings, said):
    with receivers.Webhook() as server, pytest.raises(SetupError, match=said) as raised:
        report(kind, server, alert("a"), **settings)
    assert "a secret" not in str(raised.value)
