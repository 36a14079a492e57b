"""Setting a page with Typst, as tagged PDF (PDF/UA-1).

Words reach a template only as strings in a JSON file, so nothing that a user wrote is read as markup. The templates
import no package, which is all that Typst would use a network for.
"""

import base64
import io
import json
import re
import unicodedata
from collections.abc import Mapping, Set
from functools import cache
from pathlib import Path
from typing import Any

import typst
from PIL import Image

_HERE = Path(__file__).parent
# Pasted text often has these. They would turn the words around them, and each text finds its own direction.
_DIRECTIONS_AND_BYTE_ORDER = re.compile("[\u202a-\u202e\u2066-\u2069\ufeff]")
_NO_CHARACTERS = ("Cc", "Cs")
_QUOTED = re.compile('`"(.+?)"`')
_ESCAPED = re.compile(r"\\u\{([0-9a-f]+)\}")


def typeset(template: str, words: Mapping[str, Any], pictures: Mapping[str, bytes]) -> bytes:
    """The same input gives the same bytes. A character that no font has is printed as its Unicode number.

    `pictures` are JPEG or PNG files. The template finds each as `NAME.svg`.
    """
    drawings = {f"{name}.svg": _as_svg(picture) for name, picture in pictures.items()}
    unprintable: set[str] = set()
    while True:
        spelled: set[str] = set()
        page = _printable(words, unprintable, spelled) | {"has_spelling": bool(spelled)}
        files: Any = {
            "main.typ": _HERE / "templates" / template,
            "house.typ": _HERE / "templates" / "house.typ",
            "words.json": json.dumps(page).encode(),
            **drawings,
        }
        try:
            pdf: bytes = typst.compile(files, font_paths=_fonts(), pdf_standards="ua-1")  # type: ignore[call-overload]
        except typst.TypstError as error:
            # Only shaping shows what the fonts cannot do, and PDF/UA then has Typst refuse it by name.
            if not (refused := _characters_in(error.diagnostic) - unprintable):
                raise
            unprintable |= refused
        else:
            return pdf


@cache
def _fonts() -> typst.Fonts:
    """The product's own alone, so that every machine prints alike."""
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[_HERE / "fonts"])


def _as_svg(picture: bytes) -> bytes:
    """Typst takes only text from memory, and a patient's photograph should not be left in a temporary file."""
    image = Image.open(io.BytesIO(picture))
    size = f'width="{image.width}" height="{image.height}"'
    data = f"data:{image.get_format_mimetype()};base64,{base64.b64encode(picture).decode()}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{data}"/></svg>'.encode()


def _characters_in(diagnostic: str) -> set[str]:
    quoted = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), "".join(_QUOTED.findall(diagnostic)))
    return {character for character in quoted if not character.isascii()}


def _printable(value: Any, unprintable: Set[str], spelled: set[str]) -> Any:
    """A copy with each unprintable character replaced by its Unicode number. `spelled` collects those characters."""
    if isinstance(value, Mapping):
        return {key: _printable(each, unprintable, spelled) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each, unprintable, spelled) for each in value]
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFC", re.sub(r"\s", " ", _DIRECTIONS_AND_BYTE_ORDER.sub("", value)))
    lacking = {each for each in set(text) if each in unprintable or unicodedata.category(each) in _NO_CHARACTERS}
    spelled |= lacking
    return text.translate({ord(each): f"[U+{ord(each):04X}]" for each in lacking})
