"""The cookies of people who sign in. No script can read them, and over TLS no other host can set them."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request, Response

SESSION_HEADER = "X-Fundusight-Session"


@dataclass(frozen=True)
class Cookie:
    name: str
    same_site: Literal["strict", "lax"]
    max_age_s: int | None = None
    """None ends it with the browser."""

    def read(self, request: Request) -> str | None:
        return request.cookies.get(self._name_for(request))

    def write(self, request: Request, response: Response, value: str | None) -> None:
        """None removes it."""
        response.set_cookie(
            self._name_for(request),
            value or "",
            max_age=self.max_age_s if value else 0,
            secure=request.url.scheme == "https",
            httponly=True,
            samesite=self.same_site,
        )

    def _name_for(self, request: Request) -> str:
        return f"__Host-{self.name}" if request.url.scheme == "https" else self.name


SESSION = Cookie("fundusight_session", "strict")
# Lax, since it has to come with the provider's redirect.
ATTEMPT = Cookie("fundusight_sign_in", "lax", max_age_s=600)


def session_secret(request: Request) -> str | None:
    """The cookie counts only beside the header, which a browser lets no other origin's page send."""
    return SESSION.read(request) if SESSION_HEADER in request.headers else None
