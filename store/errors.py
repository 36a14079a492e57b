"""Why the store would not, or could not, do something."""

import errno

from sqlalchemy import exc


class RefusedError(Exception):
    """A request that cannot be met. The message names the cause and never quotes patient data.

    `values` are what the message says beyond its code, for a client that words it in another language.
    """

    def __init__(self, code: str, message: str, **values: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.values = values


class StorageError(Exception):
    """The file storage is away or full. Trying again later may work."""


OUTAGES = (StorageError, exc.OperationalError, exc.InterfaceError, exc.TimeoutError)


def is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__ or error
    full_database = getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "sqlstate", "") == "53100"
    return full_database or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
