"""The share dialog, and redaction from the page."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

import cairn_web
from tests.api.runs import create, ok, span
from tests.support.sessions import guest_client, sign_in_page
from tests.viewer.discussing import bodies, dialog, expect_focus_trap, post, select, selection_action
from tests.viewer.reading import button, clipboard, field, held


@pytest.fixture
def page_of_owner(local_server, strict_page):
    sign_in_page(strict_page, local_server, "author")
    return strict_page


@pytest.fixture
def status_of(local_server):
    """What someone who is not signed in gets for a run."""
    return lambda run: local_server.client().get(f"/v1/runs/{run}").status_code


def link_field(page):
    return page.get_by_role("textbox", name="Link", exact=True)


def test_the_dialog_copies_the_link_and_keeps_the_focus(local_server, page_of_owner, show):
    page, run = page_of_owner, show()
    button(page, "Share").press("Enter")
    expect(button(page, "Delete…")).to_be_visible()
    expect(link_field(page)).to_be_focused()
    expect(dialog(page, "Share this run")).to_contain_text("opens only on this machine")
    expect_focus_trap(page, dialog(page, "Share this run"))
    button(page, "Copy").click()
    expect(page.get_by_text("Copied", exact=True)).to_be_visible()
    assert clipboard(page) == f"{local_server.url}/run/{run}"
    button(page, "Delete…").press("Enter")
    page.keyboard.press("Enter")  # cancels
    expect(button(page, "Delete…")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page, "Share")).to_be_focused()


def test_text_selected_before_the_toolbar_has_loaded_gets_it(strict_page, show):
    with held(strict_page, "**/assets/install-*.js"):
        show()
        select(strict_page.locator("[data-field=prompt]"), "Audit")
    expect(strict_page.get_by_role("toolbar", name="Selected text")).to_be_visible()


def test_a_reader_gets_the_link_and_no_controls(strict_page, show):
    show()
    select(strict_page.locator("[data-field=prompt]"), "Audit")
    expect(strict_page.get_by_role("toolbar", name="Selected text").get_by_role("button")).to_have_text(["Comment"])
    button(strict_page, "Share").click()
    shown = dialog(strict_page, "Share this run")
    expect(shown).to_contain_text("Only its owner, author, can change that")
    expect(shown.get_by_role("button")).to_have_text(["", "Copy"])


def test_who_can_read_it_and_until_when(author, page_of_owner, show, status_of):
    page, run = page_of_owner, show()
    button(page, "Share").click()
    page.get_by_role("radio", name="Only you").check()
    expect(page.locator(".panel")).to_contain_text("private")
    expect(button(page, "Create a review link")).to_be_disabled()
    assert status_of(run) == 404
    page.get_by_role("radio", name="Anyone with the link").check()
    expect(button(page, "Create a review link")).to_be_enabled()
    assert status_of(run) == 200

    def expiry():
        return ok(author.get(f"/v1/artifacts/{run}"))["expires_at"]

    page.get_by_label("Expires").select_option("In 7 days")
    assert expiry() is None
    button(page, "Save").click()
    expect(dialog(page, "Share")).to_contain_text("It will be deleted on")
    assert abs(datetime.fromisoformat(expiry()) - datetime.now(UTC) - timedelta(days=7)) < timedelta(minutes=10)
    page.get_by_label("Expires").select_option("Never")
    button(page, "Save").click()
    expect(dialog(page, "Share")).to_contain_text("It stays until you delete it")
    assert expiry() is None


def test_a_change_that_fails_is_not_shown_as_made(page_of_owner, show):
    page, run = page_of_owner, show()
    page.route(f"**/artifacts/{run}", lambda to: to.abort() if to.request.method == "PATCH" else to.fallback())
    button(page, "Share").click()
    page.get_by_role("radio", name="Only you").click()
    expect(page.get_by_role("alert")).to_have_text("The server could not be reached.")
    expect(page.get_by_role("radio", name="Anyone with the link")).to_be_checked()


def test_review_links_are_made_and_ended(local_server, page_of_owner, show):
    page, run = page_of_owner, show()
    button(page, "Share").click()
    button(page, "Create a review link").click()
    guest = guest_client(local_server, page.get_by_role("textbox", name="Review link").input_value(), "Auditor")
    post(guest, run, "In")
    button(page, "End all review links").click()
    button(page, "End them").click()
    expect(dialog(page, "Share")).to_contain_text("All review links have ended")
    late = guest.post(f"/v1/artifacts/{run}/comments", json={"anchor_type": "artifact", "body": "Out"})
    assert late.status_code in (401, 403)


def test_rotating_moves_the_page_and_its_draft_and_deleting_leaves_it(author, page_of_owner, visit, status_of):
    page, first = page_of_owner, create(author, [span("a")])
    old = visit(create(author, [span("b")], continues=first), "#span=b")
    button(page, "Comment on this run…").click()
    page.keyboard.type("Half a thought")
    button(page, "Share").click()
    button(page, "Rotate link…").click()
    expect(dialog(page, "Rotate the link?")).to_contain_text("all 2 parts of this run")
    button(page, "Rotate").click()
    expect(page.get_by_role("alert")).to_contain_text("This is the new link")
    link = link_field(page).input_value()
    new = link.rsplit("/", 1)[1]
    assert page.url == f"{link}#span=b"
    assert (status_of(old), status_of(new)) == (404, 200)
    expect(page.get_by_label("Your comment")).to_have_value("Half a thought")

    button(page, "Delete…").click()
    assert status_of(new) == 200
    button(page, "Delete").click()
    expect(page.get_by_role("heading", name="Your list")).to_be_visible()
    assert status_of(new) == 404
    assert "Half a thought" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_live_run_warns_before_rotation_and_refuses_redaction(page_of_owner, show):
    page = page_of_owner
    show(mode="open")
    button(page, "Share").click()
    button(page, "Rotate link…").click()
    expect(dialog(page, "Rotate the link?")).to_contain_text("no more steps will arrive")
    page.keyboard.press("Escape")
    button(page, "Redact…").click()
    page.keyboard.type("Audit")
    button(page, "Redact").click()
    expect(page.get_by_role("alert")).to_contain_text("can be redacted once it has ended")


def test_a_selected_secret_is_redacted_everywhere(author, page_of_owner, visit, status_of):
    page, secret = page_of_owner, "blue heron at dawn"
    old = create(author, [span("a", output=f"\x1b[1mThe\x1b[0m phrase is {secret}.")], prompt=f"Say {secret}")
    post(author, old, f"Is {secret} secret?")
    visit(old, "#span=a")
    button(page, "Comment on this run…").click()
    page.keyboard.insert_text(f"A draft with {secret}")
    expect(field(page, "a", "output").locator("pre span").first).to_be_visible()  # its renderer has drawn it
    select(field(page, "a", "output"), secret)
    selection_action(page, "Redact").click()
    text = page.get_by_label("Text to take out")
    expect(text).to_have_value(secret)
    for wrong, complaint in (("abc", "at least 4 characters"), ("not in the run", "nothing changed")):
        text.fill(wrong)
        button(page, "Redact").click()
        expect(page.get_by_role("alert")).to_contain_text(complaint)
    text.fill(secret)
    button(page, "Redact").click()

    expect(page.get_by_role("alert")).to_contain_text("Masked in 3 places")
    expect(field(page, "a", "output")).to_have_text("The phrase is [REDACTED].")
    expect(bodies(page)).to_have_text(["Is [REDACTED] secret?"])
    assert status_of(old) == 404
    assert secret not in page.content() + page.evaluate("JSON.stringify(localStorage)")


def test_none_of_this_is_in_a_runs_first_screen_or_in_an_export():
    static = Path(cairn_web.__file__).with_name("static")
    first_screen = [static / name for name in re.findall(r'"/(assets/[^"]+)"', (static / "index.html").read_text())]
    assert {file.suffix for file in first_screen} >= {".js", ".css"}
    for file in [*first_screen, *(static / "export").iterdir()]:
        assert not re.findall("/v1/artifacts|composer|selection-bar|share-row|first-share", file.read_text()), file
