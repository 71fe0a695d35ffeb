"""The waterfall: layout, colours, folding, zoom, and getting from a row to its event."""

import re

import pytest
from playwright.sync_api import expect

from cairn_shared.domain.categories import OPERATIONS, PHASES
from tests.api.runs import span
from tests.viewer.reading import AUDIT, bar, button, event, expander, field, many, row, row_names, style

HOUR = 3_600_000


def near(*values):
    return pytest.approx(values, abs=0.01)


def test_rows_are_nested_ordered_and_placed_against_the_ruler(page, show):
    show()
    expect(row_names(page)).to_have_text([each["name"] for each in AUDIT])
    levels = page.get_by_role("treeitem").evaluate_all("(rows) => rows.map((row) => row.ariaLevel).join('')")
    assert levels == "1112221111"
    assert bar(page, "npm ls --all") == near(0.1, 0.2)
    assert bar(page, "web_fetch") == near(0.4, 0.2)
    expect(page.locator(".tick-start, .tick-end")).to_have_text(["0s", "20s"])
    expect(row(page, "npm ls --all").locator(".category")).to_have_text("exec")
    legend = page.get_by_role("group", name="Filter by category").get_by_role("button")
    expect(legend).to_have_text(["reason", "exec", "write", "search", "analyze", "fail", "agent"])


def test_a_click_goes_to_the_event_and_expands_it(page, show):
    show([*many(60), span("last", 600, name="far down", args={"n": 1})])
    page.get_by_role("tree").evaluate("(tree) => tree.scrollTo(0, tree.scrollHeight)")
    row(page, "far down").click()
    expect(field(page, "last", "args")).to_be_in_viewport()
    expect(expander(page, "last")).to_have_attribute("aria-expanded", "true")
    page.wait_for_url("**#span=last")


def test_the_keyboard_alone_walks_folds_and_opens_rows(page, show):
    show()
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.role") == "treeitem":
            break
    for key, name in [
        ("End", "One vulnerability, now fixed."),
        ("Home", "thinking: the plan"),
        ("ArrowDown", "npm ls --all"),
        ("ArrowDown", "advisory lookup"),
        ("ArrowRight", "web_search"),
        ("ArrowLeft", "advisory lookup"),
        ("ArrowLeft", "advisory lookup"),
        ("ArrowDown", "edit package.json"),
    ]:
        page.keyboard.press(key)
        expect(row(page, name)).to_be_focused()
    expect(row(page, "advisory lookup")).to_have_attribute("aria-expanded", "false")
    expect(event(page, "search")).to_have_count(0)

    for key in ("Enter", "Space"):
        page.keyboard.press(key)
        expect(event(page, "bump")).to_be_focused()
        expect(field(page, "bump", "diff")).to_be_visible()
        page.keyboard.press("Escape")
        expect(row(page, "edit package.json")).to_be_focused()


def test_a_group_folds_by_mouse_and_the_legend_filters(page, show):
    show()
    button(page, "Collapse 3 steps").click()
    expect(row_names(page)).to_have_count(7)
    event(page, "lookup").get_by_role("button", name="3 steps").click()
    expect(row_names(page)).to_have_count(10)

    button(page, "fail").click()
    expect(row_names(page)).to_have_text(["advisory lookup", "web_fetch", "npm test"])
    expect(page.locator("article")).to_have_count(3)
    page.keyboard.press("a")  # going to a hidden step lifts the filter
    expect(event(page, "answer")).to_be_focused()
    expect(row_names(page)).to_have_count(10)


def test_categories_have_the_colours_of_their_vocabulary(page, show):
    def colours(categories):
        show([span(f"s{n}", n, category=name) for n, name in enumerate(categories)])
        swatches = "(all) => all.map((each) => [each.textContent, getComputedStyle(each, '::before').backgroundColor])"
        return dict(page.locator(".legend button").evaluate_all(swatches))

    own = ["yak-shaving", "investigation", "constructor", "__proto__", "調査"]
    colour = colours([*own, *reversed(PHASES + OPERATIONS)])
    assert list(colour) == [*OPERATIONS, *PHASES, *sorted(own)]
    assert len({colour[name] for name in OPERATIONS}) == len(OPERATIONS)
    assert len({colour[name] for name in PHASES}) == len(PHASES) - 1  # delivery and deploy share one
    pairs = "research:search implementation:write testing:test build:exec delivery:net deploy:net review:analyze"
    for phase, operation in (pair.split(":") for pair in f"{pairs} debug:fix wait:meta".split()):
        assert colour[phase] == colour[operation]
    assert {colour[name] for name in own} <= {colour[name] for name in OPERATIONS} - {colour["meta"], colour["fail"]}
    for name, drawn in colours([*own, "agent", "prompt"]).items():
        channels = [int(each) for each in re.findall(r"\d+", drawn)]
        assert max(channels) - min(channels) > 80, f"{name} is nearly grey"
    assert colours(["yak-shaving"]) == {"yak-shaving": colour["yak-shaving"]}
    assert style(page.locator(".bar"), "backgroundColor") == colour["yak-shaving"]


def test_idle_hours_are_folded_and_marked(page, show):
    work = [span("a", 0, 600_000, "run", name="morning"), span("b", 14 * HOUR, 600_000, "run", name="night")]
    show([span("run", 0, 14 * HOUR + 600_000), *work])
    assert bar(page, "night") == near(0.51, 0.49)
    expect(page.locator(".tick-fold, .tick-end")).to_have_text(["13h idle", "14h 10m"])
    button(page, "Fold idle").click()
    expect(page.locator(".tick-fold")).to_have_count(0)
    assert bar(page, "night") == near(0.99, 0.01)


def test_one_stalled_command_does_not_crowd_out_the_rest(page, show):
    show([span("a", 0, 300_000, name="work"), span("b", 300_000, 5 * HOUR, name="stalled")])
    expect(page.locator(".tick-fold")).to_have_text("5h folded")
    assert bar(page, "work") == near(0, 0.87)


def test_a_run_with_no_clock_shows_steps_and_no_times(page, show):
    show(AUDIT, timing="order_only")
    expander(page, "ls").click()
    expect(field(page, "ls", "output")).to_be_visible()
    expect(page.locator(".tick-start, .tick-end")).to_have_text(["step 1", "step 10"])
    assert bar(page, "advisory lookup") == near(0.2, 0.4)
    expect(page.locator("main")).not_to_contain_text(
        re.compile(r"\d(ms|s)\b|Wall time|Time by|Mar 4, 2026"), use_inner_text=True
    )


def test_zoom_and_pan_by_keys_wheel_and_overview(page, show):
    show()
    ends = page.locator(".tick-start, .tick-end")
    for key, labels in (("+", ["0s", "10s"]), ("]", ["2.5s", "12.5s"]), ("0", ["0s", "20s"])):
        page.keyboard.press(key)
        expect(ends).to_have_text(labels)

    strip = page.locator(".overview").bounding_box()

    def drag(start, end):
        page.mouse.move(strip["x"] + strip["width"] * start, strip["y"] + 5)
        page.mouse.down()
        page.mouse.move(strip["x"] + strip["width"] * end, strip["y"] + 5)
        page.mouse.up()

    drag(0.3, 0.7)
    assert bar(page, "web_fetch") == near(0.25, 0.5)
    drag(0.5, 0.6)
    assert bar(page, "web_fetch") == near(0, 0.5)

    button(page, "Show the whole run").click()
    row(page, "web_fetch").locator(".bar").hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(ends).to_have_text(["5s", "15s"])


def test_the_waterfall_follows_the_stream_and_fits_its_rows(page, show):
    show(many(300))
    button(page, "Fit rows").click()
    page.locator(".stream").evaluate("(stream) => stream.scrollTo(0, stream.scrollHeight / 2)")
    current = page.locator("[role=treeitem][aria-selected=true]")
    expect(current).not_to_contain_text("step-0.")
    expect(current).to_be_in_viewport()
    name = current.locator(".row-name").inner_text()
    assert 130 < int(name[5:-1]) < 170
    assert bar(page, name)[1] == pytest.approx(0.1, abs=0.02)


def test_the_waterfall_is_resized_by_drag_and_by_key(page, show):
    show()
    edge, tree = page.get_by_role("separator"), page.get_by_role("tree")
    edge.press("ArrowUp")
    expect(tree).to_have_css("height", "192px")
    edge.hover()
    page.mouse.down()
    page.mouse.move(500, edge.bounding_box()["y"] + edge.bounding_box()["height"] / 2 + 100)
    page.mouse.up()
    expect(tree).to_have_css("height", "292px")
