"""The names that an operator gives to sites and people."""

import unicodedata

from store.errors import RefusedError


def checked(text: str, what: str, *, longest: int = 100) -> str:
    """The text without its outer spaces. `what` names it in the error, if it is refused."""
    # Persian and Indic names need the joiners, which Python does not count as printable.
    visible = text.strip().replace("\N{ZERO WIDTH NON-JOINER}", "").replace("\N{ZERO WIDTH JOINER}", "")
    if not (0 < len(visible) <= len(text.strip()) <= longest and visible.isprintable()):
        raise RefusedError("invalid_name", f"{what} is 1 to {longest} printable characters.")
    return text.strip()


def same_name(first: str, second: str) -> bool:
    """Whether they differ only in case, spacing or the encoding of accents."""
    return _plain(first) == _plain(second)


def _plain(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()
