"""Splits a multipart body into files as it arrives, holding each part to its limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from store.errors import RefusedError


@dataclass(frozen=True)
class Part:
    """`name` is the form field's, or empty. The client's file name is dropped, since it may name a patient."""

    name: str
    media_type: str
    path: Path


class PartSplitter:
    """With `cut_oversize`, a part past its limit is no error: it is cut off one byte past the limit."""

    def __init__(
        self, boundary: bytes, folder: Path, limit_of: Callable[[str], int], *, cut_oversize: bool = False
    ) -> None:
        if not boundary:
            raise RefusedError("malformed_body", "The Content-Type names no multipart boundary.")
        self.complete = False
        self._folder = folder
        self._cut_oversize = cut_oversize
        self._limit_of = limit_of
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._whole: list[Part] = []
        self._count = 0
        self._file: BinaryIO | None = None
        with _refusing_malformed():
            self._parser = MultipartParser(
                boundary,
                {
                    "on_part_begin": self._headers.clear,
                    "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                    "on_header_field": lambda data, start, end: self._headers[-1][0].extend(data[start:end]),
                    "on_header_value": lambda data, start, end: self._headers[-1][1].extend(data[start:end]),
                    "on_headers_finished": self._open,
                    "on_part_data": lambda data, start, end: self._write(memoryview(data)[start:end]),
                    "on_part_end": self._finish,
                    "on_end": lambda: setattr(self, "complete", True),
                },
            )

    def feed(self, chunk: bytes) -> Iterator[Part]:
        """The parts that this chunk completes, even when a refusal follows them."""
        try:
            with _refusing_malformed():
                self._parser.write(chunk)
        finally:
            whole, self._whole = self._whole, []
            yield from whole

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self) -> None:
        headers = {bytes(name).lower(): bytes(value) for name, value in self._headers}
        name = parse_options_header(headers.get(b"content-disposition"))[1].get(b"name", b"").decode(errors="replace")
        media_type = parse_options_header(headers.get(b"content-type"))[0].decode("latin-1").lower()
        self._count += 1
        self._limit = self._room = self._limit_of(name)
        self._part = Part(name, media_type, self._folder / str(self._count))
        self._file = self._part.path.open("wb")

    def _write(self, data: memoryview) -> None:
        if len(data) > self._room and not self._cut_oversize:
            what = f"`{self._part.name}`" if self._part.name else "A part"
            raise RefusedError("upload_too_large", f"{what} is too large: the limit is {self._limit / 1e6:g} MB.")
        assert self._file
        self._file.write(data[: max(self._room + 1, 0)])
        self._room -= len(data)

    def _finish(self) -> None:
        self.close()
        self._whole.append(self._part)


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    try:
        yield
    except FormParserError as error:
        raise RefusedError("malformed_body", "The body is not valid multipart data.") from error
