"""The TLS and SASL settings, as aiokafka's consumer takes them."""

import asyncio
import ssl
from typing import Any

from aiokafka.abc import AbstractTokenProvider

from cutline_models.errors import SetupError
from cutline_streams.kafka.security import extensions, mechanism, password, protocol, tokens_of
from cutline_streams.kafka.settings import SecuritySettings


def aiokafka_security(settings: SecuritySettings) -> dict[str, Any]:
    class Provider(AbstractTokenProvider):  # type: ignore[misc]
        async def token(self) -> str:
            try:
                return (await asyncio.to_thread(tokens_of(settings).current))[0]
            except SetupError as error:  # aiokafka tries again after an OSError alone.
                raise ConnectionError(str(error)) from None

        def extensions(self) -> dict[str, str]:
            return extensions(settings)

    options: dict[str, Any] = {"security_protocol": protocol(settings)}
    if "SSL" in options["security_protocol"]:
        options["ssl_context"] = ssl.create_default_context(cafile=settings.tls_ca)
        if settings.tls_cert:
            options["ssl_context"].load_cert_chain(settings.tls_cert, settings.tls_key)
    if settings.sasl_mechanism:
        options |= {
            "sasl_mechanism": mechanism(settings),
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": password(settings),
            "sasl_oauth_token_provider": Provider(),
        }
    return options
