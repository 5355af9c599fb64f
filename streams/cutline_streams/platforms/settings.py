"""The settings for following a platform and forwarding alerts."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr
from yarl import URL

from cutline_streams.formats.bluesky import CDN


def _address(*schemes: str) -> AfterValidator:
    """Checks a URL. The message leaves it out, since a URL can be a secret."""

    def check(value: str | SecretStr) -> str | SecretStr:
        try:
            url = URL(value if isinstance(value, str) else value.get_secret_value())
        except ValueError:
            url = URL()
        if url.scheme not in schemes or not url.host:
            raise ValueError(f"must be a URL that starts with {schemes[0]}:// or {schemes[1]}://")
        return value

    return AfterValidator(check)


# A value that was read from a file often ends with a line break.
_STRIPPED = BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)
Secret = Annotated[SecretStr, _STRIPPED]
SecretUrl = Annotated[Secret, _address("https", "http")]
Url = Annotated[str, _STRIPPED, _address("https", "http")]
SocketUrl = Annotated[str, _STRIPPED, _address("wss", "ws")]


class _Shared(BaseModel):
    mastodon_url: Url | None = Field(None, description="A Mastodon server's address.")
    mastodon_token: Secret | None = Field(
        None, description="A user's access token for it. Give it as a variable."
    )
    listen: str | None = None
    """The worker's setting, which these commands take too."""


class FollowSettings(_Shared):
    jetstream_url: SocketUrl | None = Field(
        None, description="Such as wss://jetstream2.us-east.bsky.network/subscribe."
    )
    bluesky_cdn: Url = Field(CDN, description="Where workers will fetch Bluesky's photos.")
    mastodon_timeline: Literal["public", "local", "remote"] = Field(
        "public", description="Follow all that the server sees, its own users, or the others."
    )


class ForwardSettings(_Shared):
    webhook_url: SecretUrl | None = Field(None, description="Where signed requests go.")
    webhook_secret: Secret | None = Field(
        None, description="Their key: whsec_ and 24 or more random bytes in base64."
    )
    slack_url: SecretUrl | None = Field(
        None, description="A Slack incoming webhook. Give it as a variable."
    )
    ozone_url: Url | None = Field(None, description="Your Ozone server's address.")
    ozone_did: str | None = Field(
        None, pattern=r"^did:\S+$", description="The account in whose name reports are made."
    )
    ozone_password: Secret | None = Field(
        None, description="Ozone's admin password. Give it as a variable."
    )
    desk_url: Url | None = Field(None, description="The desk's address, for a link to each case.")
    fold_seconds: float = Field(
        60, ge=0, description="How long to gather a case's reposts after its first message."
    )
    include_private: bool = Field(
        False,
        description="The webhook or Mastodon server is the platform's own, so it also gets posts "
        "that are not public. Slack and Ozone never do.",
    )


class PlatformSettings(FollowSettings, ForwardSettings):
    pass
