"""The settings for the moderator's desk."""

from pydantic import BaseModel


class DeskSettings(BaseModel):
    pass
