"""A search hit or a quote stays in sight, in whatever order the text around it loads, until the reader moves on."""

import pytest
from playwright.sync_api import expect

from tests.api.runs import create, span
from tests.viewer.discussing import post, quoting
from tests.viewer.reading import button, event, expect_in_sight, field, held, many, next_frames, row

FILLER = "filler\n" * 6_000
TALL_ARGS = {"text": "line\n" * 40}
OUTPUTS = "**/output"


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    expect(page.locator(".search-hit [role=status]")).to_have_text("1 of 1")


@pytest.mark.parametrize("steps_after", [0, 2, 30])
@pytest.mark.parametrize("fillers", [1, 10], ids=["whole", "paged"])
def test_a_hit_is_shown_when_its_text_comes_late(page, show, steps_after, fillers):
    log = span("log", 1_000, args=TALL_ARGS, output=f"{FILLER * fillers}a needle here\n{FILLER}")
    show([*many(60), log, *many(steps_after, first=200)])
    with held(page, OUTPUTS):
        search(page, "needle")
        expect(field(page, "log", "args")).to_be_visible()
        page.wait_for_timeout(200)  # for the renderer of the args, which draws the output too
    expect_in_sight(page, "current-hit", "needle")
    next_frames(page)
    expect_in_sight(page, "current-hit", "needle")


def test_a_hit_is_not_pushed_out_of_sight_by_text_above_it(page, show):
    show([*many(60), span("log", 1_000, args={"text": FILLER}, output="a needle here")])
    search(page, "needle")
    expect(field(page, "log", "args")).to_contain_text("Page 1 of 2")
    next_frames(page)
    expect_in_sight(page, "current-hit", "needle")


def test_a_hit_does_not_pull_back_a_reader_who_went_elsewhere(page, show):
    log = span("log", 25, args=TALL_ARGS, output=f"{FILLER}a needle here\n{FILLER}")
    show([*many(3), log, *many(30, first=3)])
    with held(page, OUTPUTS):
        search(page, "needle")
        expect(field(page, "log", "args")).to_be_visible()
        row(page, "step-1.").click()
    expect(field(page, "log", "output")).to_contain_text("needle")
    next_frames(page)
    expect(event(page, "s1")).to_be_in_viewport()


def test_asking_for_the_only_hit_again_comes_back_to_it(page, show):
    show([*many(60), span("log", 1_000, args=TALL_ARGS, output=f"{FILLER}a needle here\n{FILLER}")])
    search(page, "needle")
    expect_in_sight(page, "current-hit", "needle")
    page.locator(".stream").press("p")
    expect(page.locator(".event-opening")).to_be_in_viewport()
    button(page, "Next match").click()
    expect_in_sight(page, "current-hit", "needle")


def test_a_quote_is_shown_when_its_text_comes_late(page, author, visit):
    output = "filler\n" * 3_000 + "a needle here\n" + FILLER * 2
    run = create(author, [*many(60), span("log", 1_000, args=TALL_ARGS, output=output)])
    post(author, run, "Look", **quoting("output", output, "needle", "log"))
    with held(page, OUTPUTS):
        visit(run, "#span=log")
        page.locator(".stream .thread-quote").click()
    expect_in_sight(page, "quote", "needle")
    next_frames(page)
    expect_in_sight(page, "quote", "needle")


def test_a_quote_does_not_pull_the_reader_from_a_later_hit(page, author, visit):
    run = create(author, [span("log", output="a pin here"), *many(60), span("last", 1_000, output="a needle here")])
    thread = post(author, run, "Look", **quoting("output", "a pin here", "pin", "log"))
    visit(run)
    page.locator(".stream .thread-quote").click()
    expect_in_sight(page, "quote", "pin")
    page.get_by_role("searchbox").click()
    page.keyboard.type("needle")
    expect_in_sight(page, "current-hit", "needle")
    post(author, run, "A reply", parent_id=thread)
    expect(event(page, "log")).to_contain_text("A reply")
    next_frames(page)
    next_frames(page)
    expect_in_sight(page, "current-hit", "needle")
