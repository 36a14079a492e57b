"""The error that users are shown."""


class AnalysisError(Exception):
    """Input that cannot be analysed. The message names the cause and never quotes patient data."""

    def __init__(self, code: str, message: str, **values: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.values = values

    def __str__(self) -> str:
        return self.message
