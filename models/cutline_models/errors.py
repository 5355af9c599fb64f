"""The kinds of failure, by whose fault each is: the post's, the operator's or a dependency's."""

from cutline_schemas.dead_letter import Cause


class BadInput(Exception):
    """The post's fault: it becomes a dead letter, and its neighbours go on."""

    def __init__(self, cause: Cause, message: str, post_id: object = None) -> None:
        super().__init__(cause, message, post_id)
        self.post_id = post_id
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message


class SetupError(Exception):
    """The operator's to fix. The message says what is wrong and how to go on."""


class Unavailable(Exception):
    """A dependency's failure that may pass. Its message is safe to log."""
