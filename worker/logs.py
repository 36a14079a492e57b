"""Logs as JSON lines on standard error, free of patient data."""

import json
import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

_context: ContextVar[Mapping[str, str]] = ContextVar("log_context", default=MappingProxyType({}))
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message"}
_OWN_LOGGERS = ("core", "store", "clinical", "worker", "service")
# These quote the files, headers and addresses that they handle.
_SILENCED_LOGGERS = ("py.warnings", "pydicom", "highdicom", "dicomweb_client", "python_multipart", "tifffile", "PIL")


@contextmanager
def log_context(**fields: str) -> Iterator[None]:
    """Add fields to every line logged within the block."""
    token = _context.set({**_context.get(), **fields})
    try:
        yield
    finally:
        _context.reset(token)


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(with_error_messages=level == "DEBUG"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _OWN_LOGGERS:
        logging.getLogger(name).setLevel(level)
    for name in _SILENCED_LOGGERS:
        logging.getLogger(name).handlers = [logging.NullHandler()]
        logging.getLogger(name).propagate = False


class _JsonFormatter(logging.Formatter):
    """An exception's message may quote anything, so by default only its type and place are logged."""

    def __init__(self, *, with_error_messages: bool) -> None:
        super().__init__()
        self._with_error_messages = with_error_messages

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **_context.get(),
        }
        if record.name.startswith(_OWN_LOGGERS):
            line |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = [type(link).__name__ for link in (error, error.__cause__) if link]
            line["stack"] = [f"{at.filename}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)]
            if self._with_error_messages:
                line["error_message"] = str(error)
        return json.dumps(line, default=str)
