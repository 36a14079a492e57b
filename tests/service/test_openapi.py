import json
from pathlib import Path

import jsonschema_rs
import pytest

from service.app import create_app
from store.settings import Settings


@pytest.fixture(scope="module")
def document():
    return create_app(Settings()).openapi()


def test_the_committed_file_is_current(document):
    committed = json.loads((Path(__file__).parents[2] / "openapi" / "openapi.json").read_text())
    assert committed == document, "Run `make openapi`."


def test_every_example_fits_its_schema(document):
    schemas = document["components"]["schemas"]
    assert schemas["Job"]["examples"]
    for name, schema in schemas.items():
        for example in schema.get("examples", []):
            jsonschema_rs.validate(
                {"$ref": f"#/components/schemas/{name}", "components": document["components"]}, example
            )


def test_only_health_and_the_sign_in_page_go_without_a_key(document):
    operations = [(path, operation) for path, methods in document["paths"].items() for operation in methods.values()]
    assert {path for path, operation in operations if "security" not in operation} == {
        "/healthz",
        "/readyz",
        "/v1/sign-in",
    }
    assert len({operation["operationId"] for _, operation in operations}) == len(operations)
