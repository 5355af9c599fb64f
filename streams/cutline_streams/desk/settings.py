"""The settings for the moderator's desk."""

import getpass
from contextlib import suppress

from pydantic import BaseModel, Field, SecretStr

DEFAULT_LISTEN = "127.0.0.1:8470"


class ModeratorSettings(BaseModel):
    moderator: str | None = Field(
        None,
        max_length=200,
        description="The name that decisions carry. Default: the user's login name.",
    )

    @property
    def moderator_name(self) -> str:
        """Empty for a user who has no login name, as in a container."""
        with suppress(KeyError, OSError):
            return self.moderator or getpass.getuser()
        return ""


class DeskSettings(ModeratorSettings):
    desk_token: SecretStr | None = Field(
        None,
        min_length=16,
        description="The secret that opens the desk. Give it as a variable. Default: on loopback, "
        "a new one at each start.",
    )
    desk_user_header: str | None = Field(
        None,
        pattern="^[A-Za-z0-9-]+$",
        description="The header in which your login proxy names the moderator, such as "
        "X-Forwarded-Email. Only that proxy may be able to reach the desk.",
    )
