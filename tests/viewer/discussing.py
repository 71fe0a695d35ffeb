"""Short ways to select, comment and read what was said."""

from playwright.sync_api import expect

from tests.api.runs import ok
from tests.support.browser import VIEWPORT
from tests.viewer.reading import PHONE

SCREENS = [(VIEWPORT, "light"), (PHONE, "dark")]
ARRIVAL_MS = 30_000  # a quiet page asks for news every few seconds

_SELECT = """(element, [text, rank]) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pieces = [];
  let all = "";
  for (let node; (node = walker.nextNode()); all += node.data) pieces.push([node, all.length]);
  let start = -1;
  for (let passed = 0; passed <= rank; passed++) start = all.indexOf(text, start + 1);
  const end = start + text.length;
  const [first, last] = [pieces.findLast(([, at]) => at <= start), pieces.findLast(([, at]) => at < end)];
  getSelection().setBaseAndExtent(first[0], start - first[1], last[0], end - last[1]);
}"""
_HIGHLIGHTED = """[...(CSS.highlights.get("quote") ?? [])].filter((range) => !range.collapsed)"""


def select(locator, text, rank=0):
    """Select drawn text, or a later occurrence of it."""
    expect(locator).to_contain_text(text)
    expect(locator.locator(".stand-in")).to_have_count(0)  # a renderer would replace the text
    locator.evaluate(_SELECT, [text, rank])


def selection_action(page, name):
    return page.get_by_role("toolbar", name="Selected text").get_by_role("button", name=name)


def expect_highlights(page, *texts):
    page.wait_for_function(f"(texts) => {_HIGHLIGHTED}.join('|') === texts.join('|')", arg=texts)


def before_highlight(page):
    """The drawn text of its field up to the first highlight."""
    return page.evaluate(
        f"""() => {{
          const range = {_HIGHLIGHTED}[0].cloneRange();
          range.collapse(true);
          range.setStart(range.startContainer.parentElement.closest("[data-field]"), 0);
          return String(range);
        }}"""
    )


def send(page, text):
    """Type into the comment box that has the focus, and post it."""
    expect(page.locator(".composer textarea:focus")).to_be_visible()
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".composer")).to_have_count(0)


def tab_to(page, target, key="Tab"):
    for _ in range(80):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {target}")


def expect_focus_trap(page, dialog):
    """Tab goes round the dialog's controls, either way, and never leaves them."""
    stops = dialog.locator("button, input, select, a").count()
    for key in ["Tab"] * (stops + 1) + ["Shift+Tab"] * (stops + 1):
        page.keyboard.press(key)
        assert dialog.locator(":focus").count() == 1


def dialog(page, name):
    return page.get_by_role("dialog", name=name)


def bodies(within):
    return within.locator(".comment-body")


def post(client, artifact, body, span_id=None, **fields):
    anchor = {"anchor_type": "trajectory_span", "anchor_ref": {"span_id": span_id}} if span_id else {}
    default = anchor or ({} if "parent_id" in fields else {"anchor_type": "artifact"})
    return ok(client.post(f"/v1/artifacts/{artifact}/comments", json={"body": body} | default | fields), 201)["id"]


def quoting(field, stored, quote, span_id=None):
    """The anchor of the last `quote` in a stored text."""
    start = stored.rindex(quote)
    ref = {"field": field, "start": start, "end": start + len(quote), "quote": quote}
    return {"anchor_type": "text_selection", "anchor_ref": ref | ({"span_id": span_id} if span_id else {})}


def comments(client, artifact):
    return ok(client.get(f"/v1/artifacts/{artifact}/comments"))["comments"]


def reactions(client, artifact):
    found = ok(client.get(f"/v1/artifacts/{artifact}/reactions"))["reactions"]
    return {(each["anchor_type"], each["anchor_ref"].get("span_id"), each["emoji"]): each["count"] for each in found}


def share(client, title, body, type="markdown", **fields):
    sent = {"type": type, "title": title} | ({"body": body} if body is not None else {}) | fields
    return ok(client.post("/v1/artifacts", json=sent), 201)["id"]
