"""Watching a camera's folder. The browser's own private folder stands in for the one that a user would pick."""

import pytest
from playwright.sync_api import expect

from testkit.browsers import CHROMIUM_FLAGS, PATIENCE_MS
from testkit.support import require_program
from tests.console.driving import (
    blurred_jpeg,
    button,
    grey_jpeg,
    instruction,
    next_patient,
    patient_box,
    region,
    sign_in,
    stored_visits,
)

_WRITE = """async ([path, bytes]) => {
    let folder = await showDirectoryPicker();
    for (const name of path.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create: true });
    const writing = await (await folder.getFileHandle(path.at(-1), { create: true })).createWritable();
    await writing.write(new Uint8Array(bytes));
    await writing.close();
}"""


@pytest.fixture
def page(browser, service, client, tmp_path):
    """With a profile on disk, since a private window keeps no folder."""
    with browser.browser_type.launch_persistent_context(
        tmp_path, executable_path=require_program("chromium"), args=CHROMIUM_FLAGS, base_url=service.url
    ) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(
            "showDirectoryPicker = async () =>"
            " (await navigator.storage.getDirectory()).getDirectoryHandle('Camera', { create: true })"
        )
        yield sign_in(context.new_page(), client)


def scanned(page):
    """Waits for the next scan. A file that appears sooner could be the last patient's, and waits for a choice."""
    page.evaluate("""() => new Promise((done) => {
        const { prototype } = FileSystemDirectoryHandle;
        const { entries } = prototype;
        prototype.entries = function () {
            prototype.entries = entries;
            const listed = Array.fromAsync(this.entries());
            return (async function* () { yield* await listed.finally(done); })();
        };
    })""")


def write(page, path, content):
    page.evaluate(_WRITE, [path.split("/"), list(content)])


def test_each_new_and_whole_file_goes_to_the_open_patient_and_no_other_does(page, client):
    write(page, "old.jpg", grey_jpeg())
    button(page, "Watch the camera's folder").click()
    expect(page.locator(".folder")).to_contain_text("Watching Camera")
    patient_box(page).fill("P-")
    write(page, "early.jpg", grey_jpeg())
    waiting = region(page, "Waiting files").locator("strong")
    expect(waiting).to_have_text(["early.jpg"])

    patient_box(page).fill("P-1")
    patient_box(page).press("Enter")
    button(page, "Add all to P-1").click()
    expect(instruction(page)).to_have_text("Retake")
    photographs = page.get_by_role("list", name="Photographs").locator(".hint")
    scanned(page)
    write(page, "today/slow.jpg", blurred_jpeg()[:2000])
    write(page, "notes.xml", b"<camera/>")
    write(page, "quick.jpg", grey_jpeg())
    expect(photographs).to_have_text(["quick.jpg", "early.jpg"])
    write(page, "today/slow.jpg", blurred_jpeg())
    expect(photographs).to_have_text(["slow.jpg", "quick.jpg", "early.jpg"])
    newest = client.get("/v1/jobs").json()["data"][0]
    assert client.get(f"/v1/jobs/{newest['id']}/artifacts/original").content == blurred_jpeg()

    next_patient(page)
    write(page, "between.jpg", grey_jpeg())
    expect(waiting).to_have_text(["between.jpg"])
    page.on("dialog", lambda leaving: leaving.accept())
    page.reload()
    expect(page.locator(".folder")).to_contain_text("Watching Camera")
    expect(waiting).to_have_text(["between.jpg"])
    assert stored_visits(client) == [("P-1", 3)]
