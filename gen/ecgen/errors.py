"""The failures that users see, each with its exit status."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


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


@contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Puts the subject, such as an option, before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def excerpt(text: str, limit: int = 60) -> str:
    """Quotes a user's text, shortened so that it fits a message of one line."""
    return repr(text if len(text) <= limit else f"{text[: limit - 13]}...{text[-10:]}")


def did_you_mean(text: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    """A question to put before further advice, if one of the names is close to the text."""
    close = difflib.get_close_matches(text[:100], list(names), n=1, cutoff=cutoff)
    return f"did you mean {close[0]}? " if close else ""
