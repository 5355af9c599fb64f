"""One set of security settings, as each of the two Kafka clients wants it."""

import base64
import json
import time
import urllib.request
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from urllib.parse import quote_plus, urlencode

from cutline_models.errors import SetupError
from cutline_streams.kafka.settings import SecuritySettings


def librdkafka_security(settings: SecuritySettings) -> dict[str, Any]:
    config: dict[str, Any] = {
        "security.protocol": protocol(settings),
        "ssl.ca.location": settings.tls_ca and str(settings.tls_ca),
        "ssl.certificate.location": settings.tls_cert and str(settings.tls_cert),
        "ssl.key.location": settings.tls_key and str(settings.tls_key),
        "sasl.mechanism": mechanism(settings),
    }
    if mechanism(settings) == "OAUTHBEARER":
        tokens = tokens_of(settings)
        tokens.current()  # A refusal inside the callback would surface only as a timeout.
        config["oauth_cb"] = lambda _: (*tokens.current(), "", extensions(settings))
    else:
        config |= {"sasl.username": settings.sasl_username, "sasl.password": password(settings)}
    return {name: value for name, value in config.items() if value}


def protocol(settings: SecuritySettings) -> str:
    implied = settings.tls_ca or settings.tls_cert or settings.sasl_mechanism
    transport = "SSL" if (implied if settings.tls is None else settings.tls) else "PLAINTEXT"
    return f"SASL_{transport}" if settings.sasl_mechanism else transport


def password(settings: SecuritySettings) -> str:
    return settings.sasl_password.get_secret_value() if settings.sasl_password else ""


def mechanism(settings: SecuritySettings) -> str | None:
    """As the brokers know it. MSK takes a signed IAM request as an OAuth token."""
    return "OAUTHBEARER" if settings.sasl_mechanism == "AWS_MSK_IAM" else settings.sasl_mechanism


def extensions(settings: SecuritySettings) -> dict[str, str]:
    return dict(each.split("=", 1) for each in settings.oauth_extensions)


Token = tuple[str, float]
"""A token, and when it expires."""


class _Tokens:
    """A token serves for half of its life."""

    def __init__(self, issue: Callable[..., Token], *arguments: str | None) -> None:
        self._issue = partial(issue, *arguments)
        self._renew_at = 0.0

    def current(self) -> Token:
        now = time.time()
        if now >= self._renew_at:
            self._token = self._issue()
            self._renew_at = (now + self._token[1]) / 2
        return self._token


def tokens_of(settings: SecuritySettings) -> _Tokens:
    if settings.sasl_mechanism == "AWS_MSK_IAM":
        return _shared(_signed_by_aws, settings.aws_region)
    url, client = settings.oauth_token_url, settings.sasl_username
    return _shared(_granted, url, client, password(settings), settings.oauth_scope)


def _granted(url: str, client: str, secret: str, scope: str | None) -> Token:
    """OAuth 2's client credentials grant."""
    login = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
    form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
    request = urllib.request.Request(url, urlencode(form).encode())
    request.add_unredirected_header("Authorization", f"Basic {login}")
    now = time.time()
    try:
        with urllib.request.urlopen(request, timeout=10) as response:
            grant = json.load(response)
        return str(grant["access_token"]), now + float(grant.get("expires_in", 300))
    except (OSError, ValueError, KeyError) as error:
        raise SetupError(f"--oauth-token-url gave no token: {error}") from None


def _signed_by_aws(region: str) -> Token:
    """With the credentials that any AWS client would find."""
    from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

    try:
        token, expiry_ms = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # Without credentials it is an AttributeError.
        why = type(error).__name__
        raise SetupError(f"AWS_MSK_IAM found no AWS credentials that it can use ({why})") from None
    return token, expiry_ms / 1000


_shared = cache(_Tokens)
