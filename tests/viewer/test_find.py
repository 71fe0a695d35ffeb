"""Search, jumps, shortcuts and the Changes view."""

from playwright.sync_api import expect

from tests.api.runs import span
from tests.viewer.reading import AUDIT, BUMP, button, event, expect_in_sight, field, many, row


def test_search_goes_through_every_kind_of_field(page, show):
    filler = "filler\n" * 60_000
    spans = [
        span("args", args={"text": filler[:100_000] + "src/Needle.py"}),
        *many(60),
        span("log", output=f"{filler}a nEEdle here\n{filler}"),
        span("diff", diff=BUMP + "+NEEDLE\n"),
    ]
    show(spans, prompt="Find the needle.")
    page.keyboard.press("/")
    page.keyboard.type("needle")
    status = page.locator(".search-hit [role=status]")
    for number, text in enumerate(["needle", "Needle", "nEEdle", "NEEDLE"], 1):
        expect(status).to_have_text(f"{number} of 4")
        expect_in_sight(page, "current-hit", text)
        expect(page.locator(".search-hit mark")).to_have_text(text)
        page.keyboard.press("Enter")
    expect(status).to_have_text("1 of 4")
    button(page, "Previous match").click()
    expect(status).to_have_text("4 of 4")

    page.get_by_role("searchbox").fill("(absent[")
    expect(status).to_have_text("No matches")
    page.keyboard.press("Escape")
    expect(status).to_be_empty()
    page.wait_for_function("() => !CSS.highlights.has('hit')")


def test_keys_go_to_failures_the_answer_and_neighbours(page, show):
    show()
    page.keyboard.press("g")
    expect(event(page, "fetch")).to_have_count(0)
    for key, span_id in zip("fffFakj", ["fetch", "test", "fetch", "test", "answer", "notes", "answer"], strict=True):
        page.keyboard.press(key)
        expect(event(page, span_id)).to_be_focused()
        expect(event(page, span_id)).to_be_in_viewport()
    page.keyboard.press("k")
    page.keyboard.press("o")
    expect(field(page, "notes", "diff")).to_be_visible()
    button(page, "2 failed").click()
    expect(field(page, "fetch", "output")).to_have_text("403")


def test_the_shortcut_sheet_traps_focus_and_can_turn_the_keys_off(page, show):
    show()
    page.keyboard.press("w")
    page.keyboard.press("?")
    sheet = page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(sheet).to_contain_text("The final answer")
    for key in ("Tab", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
        expect(sheet.locator(":focus")).to_have_count(1)
    page.keyboard.press("Space")
    expect(sheet.get_by_role("checkbox")).not_to_be_checked()
    page.keyboard.press("Escape")
    expect(row(page, "thinking: the plan")).to_be_focused()
    page.keyboard.press("a")
    page.keyboard.press("ArrowDown")
    expect(row(page, "npm ls --all")).to_be_focused()


def test_changes_lists_files_and_the_last_test_run(page, show):
    again = BUMP.replace("6.5.3", "6.6.0").replace("6.5.2", "6.5.3") + "--- a/app/old.sql\n+++ /dev/null\n"
    refused = span("refused", 19_000, category="fail", name="edit", diff=BUMP.replace("package", "never"))
    show([*AUDIT, span("again", 14_500, category="write", name="bump again", diff=again), refused])
    page.keyboard.press("c")
    changes = page.get_by_role("region", name="Changes")
    expect(changes.get_by_role("heading")).to_have_text("3 files changed")
    expect(changes.locator("summary")).to_have_text(
        ["package.json+2 −2", "old.sqldeleted+0 −0", "NOTES.mdnewchanged after the tests+2 −0"]
    )
    expect(changes.locator("details").first.locator(".diff-added")).to_have_text(['"qs": "6.5.3"', '"qs": "6.6.0"'])
    expect(changes.locator(".test-run")).to_have_text(
        "Last test runfailedStep 8: npm test1 failing1 file changed after this test run."
    )
    changes.get_by_role("link", name="write NOTES.md").click()
    expect(event(page, "notes")).to_be_focused()
    expect(changes).to_have_count(0)


def test_changes_reads_lines_that_look_like_headers_and_says_when_nothing_was_tested(page, show):
    diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1,9 +1,9 @@\n--- old comment\n+++ new\n same\n"
    show([span("a", diff=diff)])
    page.get_by_role("button", name="Changes").click()
    changes = page.get_by_role("region", name="Changes")
    expect(changes.locator(".diff-removed, .diff-added")).to_have_text(["-- old comment", "++ new"])
    expect(changes).to_contain_text("No test run was recorded.")
