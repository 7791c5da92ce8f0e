"""What the parts of `momentfinder check` share."""

from collections.abc import Callable

Check = tuple[str, Callable[[], str]]  # its name, and what runs it and says what it saw


class CheckError(Exception):
    pass


def expect(holds: object, seen: str) -> str:
    if not holds:
        raise CheckError(seen)
    return seen
