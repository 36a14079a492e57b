"""The API's own page, at /docs."""

from playwright.sync_api import expect


def test_every_body_says_what_to_fill_it_with(client):
    document = client.get("/openapi.json").json()
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        bodies = operation.get("requestBody", {}).get("content", {})
        if body := bodies.get("application/json"):
            # An optional body is a choice between its schema and null.
            given = body["schema"].get("anyOf", [body["schema"]])[0]
            schema = document["components"]["schemas"].get(given.get("$ref", "").rpartition("/")[2], {})
            fields = schema.get("properties", {"": {}}).values()
            assert "example" in body or "examples" in schema or all("examples" in each for each in fields), operation


def test_no_request_is_filled_with_made_up_values(browser, service):
    page = browser.new_page(base_url=service.url)
    page.goto("/docs")
    block = page.locator('.opblock[id$="-rerun_job"]')
    block.locator(".opblock-summary-control").click()
    block.locator(".try-out__btn").click()
    expect(block.locator("textarea")).to_have_value("{}")
    block.locator("select.content-type").first.select_option("multipart/form-data")
    for name in ("spectral_model", "reference"):
        expect(block.locator(f'[data-property-name="{name}"] input[type=text]')).to_have_value("")
