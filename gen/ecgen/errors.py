"""The failures that users see, each with its exit status."""


class EcgenError(Exception):
    """A failure whose message names the cause and the fix."""

    exit_status = 2


class InputError(EcgenError):
    """An argument or a file is not acceptable."""


class MissingToolError(EcgenError):
    """A program that this command needs is not installed."""


class CheckError(EcgenError):
    """A check or a proof failed."""

    exit_status = 1


def excerpt(text: str, limit: int = 60) -> str:
    """User text as it may stand in a one-line message."""
    return repr(text if len(text) <= limit else f"{text[: limit - 13]}...{text[-10:]}")
