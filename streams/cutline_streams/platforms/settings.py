"""The settings for following a platform and forwarding alerts."""

from pydantic import BaseModel


class PlatformSettings(BaseModel):
    pass
