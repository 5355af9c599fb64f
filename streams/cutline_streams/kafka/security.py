"""One set of security settings, as each of the two Kafka clients wants it."""

import base64
import json
import time
import urllib.request
from functools import cache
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
        "sasl.mechanism": settings.sasl_mechanism,
    }
    if settings.oauth_token_url:
        tokens = tokens_of(settings)
        tokens.current()  # A refusal inside the callback would surface only as a timeout.
        config["oauth_cb"] = lambda _: tokens.current()
    else:
        config |= {"sasl.username": settings.sasl_username, "sasl.password": password(settings)}
    return {name: value for name, value in config.items() if value}


def protocol(settings: SecuritySettings) -> str:
    implied = settings.tls_ca or settings.tls_cert or settings.sasl_mechanism
    transport = "SSL" if (implied if settings.tls is None else settings.tls) else "PLAINTEXT"
    return f"SASL_{transport}" if settings.sasl_mechanism else transport


def password(settings: SecuritySettings) -> str:
    return settings.sasl_password.get_secret_value() if settings.sasl_password else ""


class _Tokens:
    """OAuth 2's client credentials grant. A token serves for half of its life."""

    def __init__(self, url: str, client: str, secret: str, scope: str | None) -> None:
        login = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
        form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
        self._request = urllib.request.Request(url, urlencode(form).encode())
        self._request.add_unredirected_header("Authorization", f"Basic {login}")
        self._renew_at = 0.0

    def current(self) -> tuple[str, float]:
        """The token, and when it expires."""
        now = time.time()
        if now >= self._renew_at:
            try:
                with urllib.request.urlopen(self._request, timeout=10) as response:
                    grant = json.load(response)
                life = float(grant.get("expires_in", 300))
                self._token, self._renew_at = (
                    (str(grant["access_token"]), now + life),
                    now + life / 2,
                )
            except (OSError, ValueError, KeyError) as error:
                raise SetupError(f"--oauth-token-url gave no token: {error}") from None
        return self._token


def tokens_of(settings: SecuritySettings) -> _Tokens:
    url, client = settings.oauth_token_url, settings.sasl_username
    return _shared(url, client, password(settings), settings.oauth_scope)


_shared = cache(_Tokens)
