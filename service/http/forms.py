"""Requests made of files and fields: receiving them, and describing them in OpenAPI."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_origin
from urllib.parse import parse_qsl

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from service.http.access import Caller
from service.http.gateway import SMALL_BODY_BYTES
from service.http.multipart import media_type_of, stream_parts, upload_folder
from store.errors import RefusedError
from store.settings import Settings

F = TypeVar("F", bound=BaseModel)

_MULTIPART = "multipart/form-data"
_URL_ENCODED = "application/x-www-form-urlencoded"
_JSON = "application/json"
_FIELD_BYTES = 65_536
_MAX_FIELDS = 64


@dataclass(frozen=True)
class FileField:
    description: str
    required: bool = True
    many: bool = False
    max_count: int | None = None
    """With `many`. By default, the most photographs in an exam."""
    max_bytes: int | None = None
    """By default, the most for a photograph."""

    def limits(self, settings: Settings) -> tuple[int, int]:
        count = (self.max_count or settings.max_exam_images) if self.many else 1
        return count, self.max_bytes or settings.max_upload_bytes


@dataclass(frozen=True)
class Received(Generic[F]):
    fields: F
    files: Mapping[str, list[Path]]

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.files.values() for path in paths]


class Form(Generic[F]):
    """A form without files may also come URL-encoded, as JSON, or not at all."""

    def __init__(self, fields: type[F], **files: FileField) -> None:
        self._fields = fields
        self._files = files

    @asynccontextmanager
    async def receive(self, caller: Caller) -> AsyncIterator[Received[F]]:
        """The files last as long as the block."""
        with upload_folder(caller) as folder:
            files: dict[str, list[Path]] = {name: [] for name in self._files}
            if media_type_of(caller.request) == _MULTIPART:
                values = await self._receive_parts(caller, folder, files)
            elif self._files:
                raise RefusedError("unsupported_media_type", f"Send {_MULTIPART}, with `{next(iter(files))}` a file.")
            else:
                values = await self._receive_values(caller)
            yield Received(self._validate(values, files), files)

    @property
    def openapi(self) -> dict[str, Any]:
        """For a route's `openapi_extra`. The fields' model must not nest other models."""
        as_json = self._fields.model_json_schema()
        schema: dict[str, Any] = as_json | {
            "properties": {name: _as_input(each) for name, each in as_json["properties"].items()}
        }
        for name, rule in self._files.items():
            file = {"type": "string", "format": "binary"}
            shape = {"type": "array", "items": file, "minItems": 1} if rule.many else file
            schema["properties"] = {name: {**shape, "description": rule.description}} | schema["properties"]
            if rule.required:
                schema.setdefault("required", []).append(name)
        content: dict[str, Any] = {_MULTIPART: {"schema": schema}}
        if not self._files:
            # Without an example, the docs page would make up a value for every field.
            least = {name: as_json["properties"][name]["examples"][0] for name in as_json.get("required", ())}
            content = {_JSON: {"schema": as_json, "example": least}} | content
        return {"requestBody": {"required": bool(self._files), "content": content}}

    async def _receive_parts(self, caller: Caller, folder: Path, files: dict[str, list[Path]]) -> dict[str, str]:
        limits = {name: rule.limits(caller.store.settings) for name, rule in self._files.items()}
        seen = Counter[str]()

        def limit_of(name: str) -> int:
            seen[name] += 1
            if name in limits:
                if seen[name] > limits[name][0]:
                    raise RefusedError("too_many_files", f"`{name}` takes at most {limits[name][0]} file(s).")
                return limits[name][1]
            if name not in self._fields.model_fields:
                known = ", ".join([*self._files, *self._fields.model_fields])
                raise _invalid(name, "extra_forbidden", f"Unknown field. The fields are {known}")
            if seen[name] > _MAX_FIELDS:
                raise _invalid(name, "repeated", "Given too many times")
            return _FIELD_BYTES

        most = SMALL_BODY_BYTES + sum(count * size for count, size in limits.values())
        pairs = []
        async for part in stream_parts(caller.request, folder, limit_of, max_body_bytes=most):
            if part.name in files:
                files[part.name].append(part.path)
            else:
                with _refusing_undecodable():
                    pairs.append((part.name, part.path.read_bytes().decode()))
        return self._gathered(pairs)

    async def _receive_values(self, caller: Caller) -> Any:
        body, media_type = await caller.request.body(), media_type_of(caller.request)
        if body and media_type not in (_JSON, _URL_ENCODED):
            raise RefusedError("unsupported_media_type", f"Send {_JSON} or {_MULTIPART}.")
        with _refusing_undecodable():
            if body and media_type == _JSON:
                return json.loads(body)
            pairs = parse_qsl(body.decode(), strict_parsing=True, errors="strict", max_num_fields=_MAX_FIELDS)
        return self._gathered(pairs)

    def _gathered(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        """Only a list may be given in parts. An empty field, as browsers send an untouched input, is left out."""
        lists = {name for name, field in self._fields.model_fields.items() if get_origin(field.annotation) is tuple}
        values: dict[str, str] = {}
        for name, value in (pair for pair in pairs if pair[1]):
            if name in values and name in lists:
                values[name] += f",{value}"
            elif values.setdefault(name, value) != value:
                raise _invalid(name, "repeated", "Given twice, with different values")
        return values

    def _validate(self, values: Any, files: Mapping[str, list[Path]]) -> F:
        for name, rule in self._files.items():
            if rule.required and not files[name]:
                raise _invalid(name, "missing", "A file is required")
        try:
            return self._fields.model_validate(values)
        except ValidationError as error:
            errors = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
            raise RequestValidationError(errors) from error


def _as_input(field: dict[str, Any]) -> dict[str, Any]:
    """A form says "none" with an empty field. Told so, the docs page does not fill in made-up values."""
    if field.get("default", ...) is not None:
        return field
    options = [option for option in field["anyOf"] if option.get("type") != "null"]
    choices = [choice for option in options for choice in option.get("enum", [option.get("const")])]
    shape = {"type": "string", "enum": ["", *choices]} if all(choices) else {"anyOf": [*options, {"const": ""}]}
    return {name: value for name, value in field.items() if name != "anyOf"} | shape | {"default": ""}


def _invalid(name: str, code: str, message: str) -> RequestValidationError:
    return RequestValidationError([{"loc": ("body", name), "msg": message, "type": code}])


@contextmanager
def _refusing_undecodable() -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise RefusedError("malformed_body", "A field is not valid UTF-8, or the body is not of its type.") from error
