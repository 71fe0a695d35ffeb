"""Short ways to find things on the run page, and the run that most viewer tests read."""

import contextlib
import functools
from pathlib import Path

from tests.api.runs import span
from tests.support.servers import wait_for

AXE = Path(__file__).parents[2] / "web_static/node_modules/axe-core/axe.min.js"
PHONE = {"width": 390, "height": 800}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

BUMP = '--- a/app/package.json\n+++ b/app/package.json\n@@ -3,2 +3,2 @@\n "deps": {\n-"qs": "6.5.2"\n+"qs": "6.5.3"\n'
NOTES = "--- /dev/null\n+++ b/app/NOTES.md\n@@ -0,0 +1,2 @@\n+# Notes\n+Bumped qs.\n"
ANSWER = 'One **vulnerability**, now fixed.\n\n| Package | Now |\n|---|---|\n| `qs` | 6.5.3 |\n\n```json\n{"a": 1}\n```'
AUDIT = [
    span("plan", 0, 2_000, category="reason", name="thinking: the plan", output="List, then *look up*."),
    span("ls", 2_000, 4_000, name="npm ls --all", tool="bash", args={"command": "npm ls --all"}, output="exit 0"),
    span("lookup", 6_000, 8_000, category="agent", name="advisory lookup", args={"task": "Find advisories"}),
    span("search", 6_000, 2_000, "lookup", category="search", name="web_search", tool="web_search", output="CVE-1"),
    span("fetch", 8_000, 4_000, "lookup", category="fail", name="web_fetch", tool="web_fetch", output="\x1b[31m403"),
    span("sum", 12_000, 2_000, "lookup", category="analyze", name="summarize"),
    span("bump", 14_000, 1_000, category="write", name="edit package.json", tool="edit", diff=BUMP),
    span("test", 15_000, 2_000, category="fail", name="npm test", tool="bash", output="1 failing"),
    span("notes", 17_000, 1_000, category="write", name="write NOTES.md", tool="write", diff=NOTES),
    span("answer", 18_000, 2_000, category="reason", name="One vulnerability, now fixed.", output=ANSWER),
]

_IN_SIGHT = """([highlight, text]) => {
  const [range] = CSS.highlights.get(highlight) ?? [];
  const box = range?.getBoundingClientRect();
  const onTop = box && document.elementFromPoint(box.x + 2, box.y + 4);
  return String(range) === text && range.startContainer.parentElement.contains(onTop);
}"""


def many(count, first=0, **fields):
    return [
        span(f"s{n}", n * 10, name=f"step-{n}.", output=f"line {n}\n" * (1 + n % 9), **fields)
        | ({"category": "reason"} if n % 3 == 0 else {})
        for n in range(first, first + count)
    ]


def row(page, name):
    return page.get_by_role("treeitem").filter(has=page.get_by_text(name, exact=True))


def row_names(page):
    return page.locator("[role=treeitem] .row-name")


def event(page, span_id):
    return page.locator(f'article[data-span-id="{span_id}"]')


def expander(page, span_id):
    return event(page, span_id).locator(".event-toggle")


def field(page, span_id, name):
    return event(page, span_id).locator(f"[data-field={name}]")


def figure(page, label):
    return page.locator(".figures > div").filter(has_text=label).locator("dd")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def bar(page, name):
    """Where a row's bar starts and how wide it is, as fractions of the track."""
    track, box = (row(page, name).locator(each).bounding_box() for each in (".row-track", ".bar"))
    return (box["x"] - track["x"]) / track["width"], box["width"] / track["width"]


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def next_frames(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


@functools.cache
def _axe_source():
    return AXE.read_text()


def axe_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe_source())
    found = page.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
    return [(each["id"], node["html"][:150], node["failureSummary"]) for each in found for node in each["nodes"]]


def expect_in_sight(page, highlight, text):
    """Wait until the text that has this highlight is scrolled into sight, with nothing over it."""
    page.wait_for_function(_IN_SIGHT, arg=[highlight, text])


@contextlib.contextmanager
def held(page, pattern):
    """Keep back the answers to some requests, until one has been asked for and the block has ended."""
    waiting = []
    page.route(pattern, lambda route: waiting.append(route))
    yield
    wait_for(lambda: next_frames(page) or waiting, f"a request for {pattern}")
    next_frames(page)
    page.route(pattern, lambda route: route.continue_())
    for route in waiting:
        route.continue_()
