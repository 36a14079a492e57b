"""An HTTP service of a clinic's, with the credentials that it asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from store.clinics import OAuthClient
from worker.remote.oauth import access_token, forget_token
from worker.remote.outbound import exchange


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    authorization: str | None
    oauth: OAuthClient | None
    authority: str | None = None

    @contextmanager
    def request(
        self, method: str, url: str, accept: str, content_type: str | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        authorization = f"Bearer {access_token(self.oauth)}" if self.oauth else self.authorization
        given = {"Accept": accept, "Authorization": authorization, "Content-Type": content_type}
        headers = {name: value for name, value in given.items() if value}
        with exchange(method, url, authority=self.authority, headers=headers, **request) as response:
            if self.oauth and response.status_code == 401:
                forget_token(self.oauth)
            yield response
