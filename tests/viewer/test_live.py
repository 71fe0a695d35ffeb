"""Watching a run while it happens."""

import re
import time
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.api.runs import append, close, create, ok, span, step
from tests.viewer.reading import button, event, expander, field, figure, many, next_frames, row, row_names

SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def watch(show):
    return lambda spans=(): show(spans, mode="open", started_at=datetime.now(UTC).isoformat())


def badge(page):
    return page.get_by_role("banner").locator(".live-badge")


def test_a_late_joiner_sees_history_then_the_tail_then_the_end(page, author, watch):
    run = watch(many(2))
    expect(badge(page)).to_have_text("Live")
    ok(append(author, run, span("new", name="npm test", tool="bash", category="test"), token_count=1_500))
    expect(row_names(page)).to_have_text(["step-0.", "step-1.", "npm test"])
    expect(page.locator("[aria-live=polite]")).to_have_text("1 new step, up to step 3: npm test.")
    expect(page.locator(".figures dd")).to_contain_text(["3", "1", "1.5k"])
    expect(button(page, "test")).to_be_visible()
    expect(figure(page, "Wall time")).not_to_have_text(figure(page, "Wall time").inner_text())

    ok(append(author, run, *many(50, 2)))
    expect(page.locator("[aria-live=polite]")).to_contain_text("50 new steps")
    expect(event(page, "s51")).to_be_in_viewport()
    expect(row(page, "step-51.")).to_be_in_viewport()
    close(author, run)
    expect(badge(page)).to_have_count(0)
    expect(page.locator("[aria-live=polite]")).to_contain_text("The run has finished.")
    expect(figure(page, "Wall time")).to_have_text("520ms")


def test_a_page_whose_code_did_not_all_load_says_so(page, watch):
    page.route(re.compile(r"/assets/(live|install)-\w+\.js"), lambda route: route.abort())
    watch(many(2))
    expect(badge(page)).to_have_text("Reload to follow")
    expect(page.get_by_role("alert")).to_have_text("Part of this page did not load. Reload to try again.")


def test_new_steps_move_neither_the_scroll_nor_the_focus(page, author, watch):
    run = watch()
    expect(page.get_by_text("Waiting for the first step")).to_be_visible()
    ok(append(author, run, span("group", 0, 9_000), *many(80)))
    expect(event(page, "s79")).to_be_in_viewport()
    page.hover(".stream")
    page.mouse.wheel(0, -900)
    expect(button(page, "Follow live")).to_be_visible()
    reading = page.evaluate("""() => [...document.querySelectorAll("article.event-call")]
        .find((each) => each.getBoundingClientRect().top > 600).dataset.spanId""")
    expander(page, reading).click()
    expect(field(page, reading, "output")).to_be_visible()
    top = event(page, reading).bounding_box()["y"]

    # Some land above what is being read, under the group, and some below.
    ok(append(author, run, *many(30, 100, parent="group"), *many(30, 200)))
    expect(figure(page, "Spans")).to_have_text("141")
    next_frames(page)
    assert event(page, reading).bounding_box()["y"] == pytest.approx(top, abs=1.5)
    expect(expander(page, reading)).to_be_focused()
    button(page, "Follow live").click()
    expect(event(page, "s229")).to_be_in_viewport()


def test_steps_in_flight_show_with_their_finished_children(page, author, watch):
    run = watch()
    child = span("child", 5, 10, "agent", name="grep", output="3 hits")
    ok(append(author, run, child, in_flight=[step("agent", name="helper", category="agent", args={"task": "Look"})]))
    expect(row_names(page)).to_have_text(["helper", "grep"])
    expect(row(page, "helper")).to_contain_text("in flight")
    expect(row(page, "grep")).to_have_attribute("aria-level", "2")
    expect(button(page, "agent")).to_be_visible()
    expect(figure(page, "Spans")).to_have_text("0")
    row(page, "grep").click()
    expect(field(page, "child", "output")).to_have_text("3 hits")
    row(page, "helper").click()
    expect(event(page, "agent")).to_contain_text("Still running")

    ok(append(author, run, span("agent", 0, 50, name="helper", category="agent", output="Found **it**")))
    expect(field(page, "agent", "output")).to_have_text("Found it")
    expect(figure(page, "Spans")).to_have_text("2")
    expect(row_names(page)).to_have_text(["helper", "grep"])
    expect(page.get_by_text("in flight")).to_have_count(0)
    expect(event(page, "agent")).to_be_focused()


def test_it_waits_out_a_busy_server_without_a_word(page, author, watch):
    tries = []

    def refuse_twice(route):
        tries.append(time.monotonic())
        if len(tries) == 1:
            route.fulfill(status=503, headers={"Retry-After": "1"}, json={"error": {"code": "unavailable"}})
        elif len(tries) == 2:
            route.abort()
        else:
            assert badge(page).inner_text() == "Live"
            route.continue_()

    page.route("**/stream?*", refuse_twice)
    ok(append(author, watch(many(1)), *many(1, 1)))
    expect(row_names(page)).to_have_text(["step-0.", "step-1."])
    assert tries[1] - tries[0] >= 1


def test_it_polls_a_server_that_ends_each_response_and_rests_while_hidden(page, visit, lambda_server):
    author, asked = lambda_server.client("author"), []
    run = create(author, many(1), mode="open")

    def through_the_gateway(route):
        address = urlsplit(route.request.url)
        asked.append(address.query)
        answer = author.get(f"{address.path}?{address.query}")
        route.fulfill(status=answer.status_code, content_type=answer.headers["content-type"], body=answer.content)

    page.route("**/v1/runs/**", through_the_gateway)
    page.clock.install()
    visit(run)
    ok(append(author, run, *many(1, 1), in_flight=[step("long", 20)]))
    expect(row_names(page)).to_have_text(["step-0.", "step-1.", "exec"])

    page.evaluate(SET_HIDDEN, True)
    ok(append(author, run, span("long", 20, name="done")))
    next_frames(page)
    before = len(asked)
    page.clock.run_for(60_000)
    next_frames(page)
    assert len(asked) == before

    page.evaluate(SET_HIDDEN, False)
    expect(row_names(page)).to_have_text(["step-0.", "step-1.", "done"])
    assert any(query.startswith("after=2&pending_after=") and not query.endswith("=0") for query in asked[before:])
    page.unroute_all(behavior="ignoreErrors")


def test_a_link_to_a_step_still_to_come_lands_and_a_withdrawn_run_says_so(page, author, visit):
    run = visit(create(author, mode="open"), "#span=s1")
    ok(append(author, run, *many(3)))
    expect(event(page, "s1")).to_be_focused()
    ok(author.post(f"/v1/artifacts/{run}/rotate"))
    expect(badge(page)).to_have_text("No longer shared")
