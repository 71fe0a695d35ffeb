"""Comments and reactions on a run, as its owner, a colleague, a guest and a signed-out reader."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.runs import append, create, ok, span, step
from tests.support.browser import VIEWPORT
from tests.support.sessions import guest_client, sign_in_link, sign_in_page
from tests.viewer.discussing import (
    ARRIVAL_MS,
    SCREENS,
    bodies,
    comments,
    dialog,
    expect_focus_trap,
    expect_highlights,
    post,
    quoting,
    reactions,
    select,
    selection_action,
    send,
    tab_to,
)
from tests.viewer.reading import ANSWER, AUDIT, axe_violations, button, event, field, held, many, row

# Records the page's requests for comments since it was last hidden or shown.
WATCH_POLLS = """
window.polls = [];
const realFetch = fetch;
window.fetch = (path, options) => {
  const poll = { headers: options?.headers, done: false };
  if (path.endsWith("/comments")) polls.push(poll);
  return realFetch(path, options).finally(() => (poll.done = true));
};
window.hide = (value) => {
  polls = [];
  Object.defineProperty(document, "hidden", { value, configurable: true });
  return document.dispatchEvent(new Event("visibilitychange"));
};
"""


@pytest.fixture
def run(author):
    return create(author, AUDIT, prompt="Audit the `deps`.")


@pytest.fixture
def second_page(browser):
    with browser.new_context(viewport=VIEWPORT) as context:
        yield context.new_page()


def review_link(author, run):
    return ok(author.post(f"/v1/artifacts/{run}/review-links"), 201)["url"]


def test_two_people_discuss_a_run_one_by_keyboard_alone(local_server, author, run, strict_page, second_page):
    owner, reviewer, keys = strict_page, second_page, second_page.keyboard
    owner.goto(sign_in_link(local_server, "author", f"/run/{run}"))
    button(owner, "Continue as author").click()
    reviewer.goto(sign_in_link(local_server, "reviewer", f"/run/{run}"))
    expect(button(reviewer, "Continue as reviewer")).to_be_focused()
    keys.press("Enter")

    expect(button(reviewer, "Share")).to_be_visible()
    tab_to(reviewer, row(reviewer, "thinking: the plan"))
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(field(reviewer, "ls", "output")).to_have_text("exit 0")
    react = button(event(reviewer, "ls"), "React to this step")
    tab_to(reviewer, react)
    keys.press("Enter")
    expect(button(reviewer, "thumbs up")).to_be_focused()
    expect_focus_trap(reviewer, dialog(reviewer, "React"))
    keys.press("Escape")
    expect(react).to_be_focused()
    for key in ("Space", "ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    expect(button(event(reviewer, "ls"), "🔥 1")).to_have_attribute("aria-pressed", "true")
    expect(react).to_be_focused()

    keys.press("Tab")
    keys.press("Enter")
    tab_to(reviewer, button(reviewer, "Select text to quote"))
    keys.press("Enter")
    expect(reviewer.get_by_label("Text to select from")).to_be_focused()
    for key in ("x", "Delete", *["Shift+ArrowRight"] * 4, "Enter"):
        keys.press(key)
    send(reviewer, "Is that all?")
    expect(button(event(reviewer, "ls"), "Comment on this step")).to_be_focused()
    expect_highlights(reviewer, "exit")

    expect(bodies(owner.locator(".panel"))).to_have_text(["Is that all?"], timeout=ARRIVAL_MS)
    expect(row(owner, "npm ls --all").get_by_role("img", name="1 comment")).to_be_visible()
    button(event(owner, "ls"), "Reply").click()
    send(owner, "Yes.")
    button(event(owner, "ls"), "🔥 1").click()

    expect(button(event(reviewer, "ls"), "🔥 2")).to_be_visible(timeout=ARRIVAL_MS)
    tab_to(reviewer, button(event(reviewer, "ls"), "Reply"))
    keys.press("Enter")
    send(reviewer, "Thanks.")
    expect(button(event(reviewer, "ls"), "Reply")).to_be_focused()
    expect(bodies(event(reviewer, "ls"))).to_have_text(["Is that all?", "Yes.", "Thanks."])

    first, *replies = comments(author, run)
    assert first["anchor_ref"] == {"span_id": "ls", "field": "output", "start": 0, "end": 4, "quote": "exit"}
    assert [(each["author"]["name"], each["parent_id"]) for each in replies] == [
        ("author", first["id"]),
        ("reviewer", first["id"]),
    ]
    assert reactions(author, run) == {("trajectory_toolcall", "ls", "🔥"): 2}
    assert axe_violations(reviewer) == []


def test_reactions_go_on_turns_and_the_run_and_can_be_taken_back(local_server, author, run, strict_page, visit):
    page = strict_page
    sign_in_page(page, local_server, "author")
    visit(run)
    for trigger in (button(event(page, "plan"), "React to this step"), button(page, "React to this run")):
        trigger.click()
        button(page, "heart").click()
    expect(button(page, "❤️ 1")).to_have_count(2)
    expect(row(page, "thinking: the plan").get_by_role("img", name="Reactions: ❤️")).to_be_visible()
    assert reactions(author, run) == {("trajectory_turn", "plan", "❤️"): 1, ("artifact", None, "❤️"): 1}

    button(event(page, "plan"), "❤️ 1").click()
    expect(button(page, "❤️ 1")).to_have_count(1)
    expect(event(page, "plan")).to_be_focused()
    assert reactions(author, run) == {("artifact", None, "❤️"): 1}


def test_single_keys_comment_react_and_share(local_server, author, run, strict_page, visit):
    page = strict_page
    sign_in_page(page, local_server, "author")
    visit(run, "#span=ls")
    expect(button(page, "Share")).to_be_visible()
    expect(event(page, "ls")).to_be_focused()
    page.keyboard.press("m")
    send(page, "Here")
    expect(event(page, "ls")).to_be_focused()
    page.keyboard.press("r")
    button(page, "thumbs up").press("Enter")
    expect(button(page, "👍 1")).to_be_visible()
    page.keyboard.press("s")
    expect(dialog(page, "Share this run")).to_be_visible()
    assert [(each["body"], each["anchor_ref"]) for each in comments(author, run)] == [("Here", {"span_id": "ls"})]
    assert reactions(author, run) == {("trajectory_toolcall", "ls", "👍"): 1}


def test_a_member_is_not_treated_as_signed_out_while_their_account_loads(local_server, run, strict_page, visit):
    page = strict_page
    sign_in_page(page, local_server, "author")
    with held(page, "**/v1/account"):
        visit(run, "#span=ls")
        expect(field(page, "ls", "output")).to_be_visible()
        expect(button(page, "Share")).to_have_count(0)
    expect(button(page, "Share")).to_be_visible()
    page.keyboard.press("m")
    send(page, "At once")


def test_authors_edit_and_delete_and_the_owner_removes(local_server, author, run, strict_page, visit):
    page, markup = strict_page, '<img src=x onerror="throw 1"> **not bold**\n[link](javascript:1)'
    thread = post(local_server.client("reviewer"), run, markup, "plan")
    post(author, run, "Mine", parent_id=thread)
    sign_in_page(page, local_server, "author")
    visit(run)
    plan = event(page, "plan")
    expect(bodies(plan)).to_have_text([markup, "Mine"])
    assert bodies(page).locator("*").count() == 0

    button(plan, "Edit this comment").click()  # only one is theirs
    send(page, ", mended")
    expect(plan.locator(".comment").last).to_contain_text("edited")
    button(plan, "Remove this comment").click()
    expect(button(page, "Cancel")).to_be_focused()
    button(page, "Remove").click()
    expect(plan).to_contain_text("This comment was deleted.")
    assert [each["body"] for each in comments(author, run)] == ["", "Mine, mended"]

    button(plan, "Delete this comment").click()
    button(page, "Delete").click()
    expect(page.locator(".thread")).to_have_count(0)
    expect(plan).to_be_focused()
    assert comments(author, run) == []


def test_guests_and_agents_are_marked(local_server, author, run, strict_page, visit):
    post(guest_client(local_server, review_link(author, run), "Auditor"), run, "By a guest")
    arguments = {"id": run, "anchor_type": "artifact", "body": "By an agent"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "artifact_comment", "arguments": arguments}
    ok(author.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"}))
    visit(run)
    expect(strict_page.locator(".byline")).to_have_text(
        [re.compile(r"^Auditor\s*Guest"), re.compile(r"^An agent wrote this for author\s*Owner")]
    )
    expect(strict_page.locator(".comment-tools button")).to_have_count(0)


def test_a_signed_out_draft_waits_for_a_review_link_in_another_tab(author, strict_page, visit):
    reader, run = strict_page, create(author, many(200))
    visit(run, "#span=s150")
    button(event(reader, "s150"), "React to this step").click()
    expect(dialog(reader, "React")).to_contain_text("review link")
    reader.keyboard.press("Escape")
    button(event(reader, "s150"), "Comment on this step").click()
    reader.get_by_label("Your comment").fill("Why here?")
    expect(reader.locator(".composer")).to_contain_text("Your draft is kept")
    expect(button(reader, "Comment")).to_have_count(0)

    guest = reader.context.new_page()
    guest.goto(review_link(author, run))
    guest.get_by_label("Your name").fill("Auditor")
    button(guest, "Start reviewing").click()
    expect(guest.get_by_label("Your comment")).to_have_value("Why here?")
    expect(guest.get_by_label("Your comment")).to_be_in_viewport()
    send(guest, " And now?")
    expect(reader.locator(".composer")).to_have_count(0)

    (comment,) = comments(author, run)
    assert (comment["body"], comment["anchor_ref"]) == ("Why here? And now?", {"span_id": "s150"})
    assert comment["author"] == {"name": "Auditor", "is_guest": True, "is_owner": False}
    visit(create(author, AUDIT))
    button(reader, "Comment on this run…").click()
    expect(reader.locator(".composer")).to_contain_text("Your review link was for something else")


def test_a_draft_survives_signing_in_a_refusal_and_its_threads_deletion(local_server, author, run, strict_page, visit):
    page, thread = strict_page, post(author, run, "Soon gone", "plan")
    visit(run)
    button(event(page, "plan"), "Reply").click()
    page.get_by_label("Your reply").fill("Keep this")
    page.keyboard.press("Escape")
    page.locator(".composer").get_by_role("link", name="sign in").click()
    expect(page.get_by_role("heading", name="Sign in to Cairn")).to_be_visible()
    page.goto("about:blank")
    page.goto(sign_in_link(local_server, "reviewer", f"/run/{run}"))
    button(page, "Continue as reviewer").click()
    expect(page.get_by_label("Your reply")).to_have_value("Keep this")

    page.route("**/comments", lambda route: route.abort() if route.request.method == "POST" else route.fallback())
    page.locator(".composer").get_by_role("button", name="Reply").click()
    expect(page.get_by_role("alert")).to_have_text("The server could not be reached.")
    author.delete(f"/v1/artifacts/{run}/comments/{thread}").raise_for_status()
    expect(event(page, "plan").get_by_label("Your comment")).to_have_value("Keep this", timeout=ARRIVAL_MS)


def test_a_comment_whose_answer_was_lost_is_posted_once(local_server, author, run, strict_page):
    def lose_the_answer(route):
        if route.request.method != "POST":
            return route.fallback()
        route.fetch()
        return route.abort()

    page = strict_page
    page.goto(sign_in_link(local_server, "reviewer", f"/run/{run}"))
    button(page, "Continue as reviewer").click()
    button(page, "Comment on this run…").click()
    page.route("**/comments", lose_the_answer)
    page.get_by_label("Your comment").fill("Agreed")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_have_text("The server could not be reached.")
    page.unroute("**/comments")
    page.get_by_label("Your comment").press("Control+Enter")
    expect(page.locator(".composer")).to_have_count(0)
    assert len(comments(author, run)) == 1

    button(page, "Comment on this run…").click()
    send(page, "Agreed")
    assert len(comments(author, run)) == 2


def test_the_panel_jumps_to_a_thread_in_a_folded_group_far_away(author, strict_page, visit):
    page = strict_page
    group = [span("group", 5000, 100, name="group"), span("in", 5000, 10, "group", name="in", output="line\n" * 200)]
    run = create(author, [*many(200), *group])
    post(author, run, "Late", "in")
    post(author, run, "Early", "s1")
    visit(run, "#span=group")
    expect(bodies(page.locator(".panel"))).to_have_text(["Early", "Late"])
    event(page, "group").locator(".event-fold").click()
    expect(row(page, "group").get_by_role("img", name="1 comment")).to_be_visible()
    for index, span_id in enumerate(("s1", "in")):
        page.locator(".place-link").nth(index).click()
        expect(event(page, span_id).locator(".thread")).to_be_focused()
        expect(event(page, span_id).locator(".thread")).to_be_in_viewport()


def test_a_step_in_flight_takes_a_comment_while_the_run_moves_on(local_server, author, strict_page, visit):
    page, run = strict_page, create(author, mode="open")
    ok(append(author, run, in_flight=[step("build", name="build")]))
    sign_in_page(page, local_server, "author")
    visit(run)
    button(event(page, "build"), "Comment on this step").click()
    page.keyboard.type("Slow")
    ok(append(author, run, span("build", name="build"), *many(60, first=1)))
    expect(row(page, "step-2.")).to_be_visible()
    expect(page.get_by_label("Your comment")).to_be_in_viewport()
    send(page, " today")
    assert [(each["body"], each["anchor_ref"]) for each in comments(author, run)] == [
        ("Slow today", {"span_id": "build"})
    ]


def test_a_hidden_tab_asks_for_nothing_and_catches_up_when_shown(author, run, strict_page, visit):
    page = strict_page
    page.add_init_script(WATCH_POLLS)
    page.clock.install()
    visit(run)
    expect(page.locator(".comments")).to_contain_text("None yet")
    page.wait_for_function("polls.every((each) => each.done) && hide(true)")
    post(author, run, "Meanwhile")
    for _ in range(3):
        page.clock.fast_forward(60_000)
    assert page.evaluate("polls") == []
    page.evaluate("hide(false)")
    expect(page.get_by_role("status").filter(has_text="1 new comment")).to_be_attached()
    expect(bodies(page)).to_have_text(["Meanwhile"])
    assert "If-None-Match" in page.evaluate("polls[0].headers")


@pytest.mark.parametrize(("size", "scheme"), SCREENS, ids=["wide-light", "narrow-dark"])
def test_threads_and_dialogs_fit_and_pass_axe(local_server, author, run, strict_page, visit, size, scheme):
    page = strict_page
    thread = post(author, run, "W" * 300, **quoting("output", ANSWER, "now fixed", "answer"))
    post(
        guest_client(local_server, review_link(author, run), "A guest with a very long name"),
        run,
        "Hm",
        parent_id=thread,
    )
    reaction = {"anchor_type": "trajectory_turn", "anchor_ref": {"span_id": "answer"}, "emoji": "👀"}
    ok(author.post(f"/v1/artifacts/{run}/reactions", json=reaction))
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    sign_in_page(page, local_server, "author")

    def check(shown):
        box = shown.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= size["width"]
        assert axe_violations(page) == []

    visit(run)
    button(page, "Comments: 2").click()
    check(page.locator(".comments"))
    page.locator(".place-link").click()
    select(field(page, "answer", "output"), "vulnerability")
    selection_action(page, "Comment").click()
    check(page.locator(".composer"))
    for trigger, name in (("Select text to quote", "Select text"), ("React to this step", "React")):
        button(event(page, "answer"), trigger).click()
        check(dialog(page, name))
        page.keyboard.press("Escape")
    button(page, "Share").click()
    button(page, "Create a review link").click()
    expect(page.get_by_role("textbox", name="Review link")).to_be_visible()
    check(dialog(page, "Share this run"))
    button(page, "Redact…").click()
    check(dialog(page, "Redact this text?"))
