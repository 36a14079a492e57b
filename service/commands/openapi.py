"""`fundusight openapi`."""

import json

from store.settings import Settings


def openapi() -> None:
    """Print the API's OpenAPI document."""
    from service.app import create_app

    print(json.dumps(create_app(Settings()).openapi(), indent=2))
