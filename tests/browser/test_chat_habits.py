"""The chat as people use it: double clicks, reloads, two tabs, a phone and a poor network."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import answered, ask, button, serious_violations, sign_in
from tests.support.scripted_model import Hold, call, calls, say
from tests.support.server import wait_until
from tests.support.turns import add_agent

# Each socket can be told to lose what it sends, or what it receives.
FAULTY_SOCKETS = """
    window.WebSocket = class extends WebSocket {
        constructor(url) {
            super(url);
            window.socket = this;
            this.addEventListener("message", (e) => this.deaf && e.stopImmediatePropagation());
        }
        send(data) { this.mute || super.send(data); }
    };
"""


@pytest.fixture(autouse=True)
def signed_in(page, site):
    page.add_init_script(FAULTY_SOCKETS)
    sign_in(page, site, "sam")


@pytest.fixture
def slow_tool(site):
    """The file in which the tool `ship_order`, which never returns, notes each start."""
    log = site.path / "shipped"
    log.write_text("")
    return log


def runs(log):
    return len(log.read_text())


def second_click(page, target):
    """The second half of a double click, on what the first has put under the pointer."""
    target.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def box(page):
    return page.get_by_label("Your question")


def listed(page, site, text):
    return page.request.get(f"{site.url}/api/v1/conversations", params={"q": text}).json()["items"]


def switch_user(page, site, username):
    # An open chat that loses its cookies goes to the sign-in page itself, and aborts our visit.
    page.goto("about:blank")
    page.context.clear_cookies()
    sign_in(page, site, username)


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.get_by_role("article")).to_have_count(1)
    return tab


def test_an_edit_and_a_new_answer_keep_the_earlier_versions(page, model):
    model.script("Boil it.", "Use 70 degrees.", call("get_ontology"), "Let it cool first.")
    answer = answered(ask(page, "How do I brue it?"))
    button(answer, "Bad answer").click()
    button(page, "Edit the question").click()
    page.get_by_label("Edited question").fill("How do I brew it?")
    page.keyboard.press("Enter")
    expect(answered(answer)).to_contain_text("Use 70 degrees.")
    button(answer, "Ask for a new answer").click()
    button(answer, "Allow").click()
    for _ in ("as it happened", "as it was stored"):
        expect(answered(answer)).to_contain_text("Let it cool first.")
        expect(page.get_by_role("group", name="Versions")).to_have_text("3 of 3")
        button(page, "Earlier version").dblclick()
        expect(page.locator(".question")).to_have_text("You asked: How do I brue it?")
        expect(button(answer, "Bad answer")).to_have_attribute("aria-pressed", "true")
        page.reload()
    assert not serious_violations(page)
    assert "Boil it." not in model.requests[1].text


def test_the_version_on_screen_is_the_one_that_counts(page, model):
    model.script("Green.", "Black.", "Green again.", "Seventy.")
    answer = answered(ask(page, "Which tea is light?"))
    button(page, "Edit the question").click()
    page.get_by_label("Edited question").fill("Which tea is strong?")
    page.keyboard.press("Enter")
    expect(answered(answer)).to_contain_text("Black.")
    button(page, "Earlier version").click()
    button(answer, "Ask for a new answer").click()
    expect(answered(answer)).to_contain_text("Green again.")
    assert "Which tea is light?" in model.requests[2].text

    button(page, "Earlier version").click()
    answered(ask(page, "How hot for that?"))
    assert "Black." in model.requests[3].text and "Green" not in model.requests[3].text
    page.reload()
    expect(page.locator(".answer .prose")).to_have_text(["Black.", "Seventy."])


def test_an_open_edit_survives_a_reload_and_a_cancelled_one_does_not(page, model):
    model.script("Yes.")
    answered(ask(page, "Is it hot?"))
    button(page, "Edit the question").click()
    edit = page.get_by_label("Edited question")
    edit.fill("Is it too hot?")
    page.reload()
    expect(edit).to_have_value("Is it too hot?")
    edit.press("Escape")
    page.reload()
    expect(page.locator(".question")).to_contain_text("Is it hot?")
    expect(box(page)).to_have_value("")


def test_a_conversation_started_during_a_search_is_listed(page, model):
    model.script("Yes.")
    page.get_by_label("Search your conversations").fill("zebra")
    expect(page.get_by_text("No conversation has those words.")).to_be_visible()
    answered(ask(page, "Started while searching"))
    expect(page.get_by_role("link", name="Started while searching")).to_be_visible()


def test_a_search_needs_no_accents(page, model):
    model.script("She is.", "He is.")
    for question in ("Is Inês in?", "Is Ivo in?"):
        page.get_by_role("link", name="New conversation").click()
        answered(ask(page, question))
        expect(page.get_by_role("link", name=question)).to_be_visible()
    page.get_by_label("Search your conversations").fill("ines")
    expect(page.get_by_role("link", name="Is Ivo in?")).to_have_count(0)
    expect(page.get_by_role("link", name="Is Inês in?")).to_be_visible()


def test_code_and_the_answer_can_be_taken_along(page, model):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.script("Brew it at 70 degrees [1].\n\n```sh\nbrew --tea <sencha>\n```")
    answer = answered(ask(page, "How do I brew Sencha?"))
    expect(answer.get_by_role("list", name="Sources").locator("time")).to_be_visible()
    button(answer, "Copy the code").click()
    assert page.evaluate("navigator.clipboard.readText()") == "brew --tea <sencha>"
    with page.expect_download() as saved:
        button(answer, "Download as Markdown").click()
    text = saved.value.path().read_text()
    assert "```sh" in text and "- [1] Sencha (tea.html, added 2" in text
    button(answer, "Copy the answer").click()
    assert page.evaluate("navigator.clipboard.readText()") == text


def test_a_decision_is_not_asked_again_and_a_stop_says_it_may_have_run(page, model, slow_tool):
    model.script(call("ship_order"))
    answer = ask(page, "Ship my kettle")
    expect(page.get_by_role("listitem").filter(has_text="Waiting")).to_contain_text("my kettle")
    button(answer, "Allow").click()
    expect(answer).to_contain_text("Allowed")
    page.reload()
    expect(answer).to_contain_text("Allowed")
    expect(button(answer, "Refuse")).to_have_count(0)
    button(page, "Stop").click()
    for _ in ("as it happened", "as it was stored"):
        expect(answered(answer)).to_contain_text("Started, and may have run")
        page.reload()
    assert runs(slow_tool) == 1


def test_a_double_click_allows_one_call(page, model, slow_tool):
    model.script(calls(("ship_order", {}), ("ship_order", {})))
    answer = ask(page, "Ship both")
    allow = button(answer, "Allow")
    expect(allow).to_have_count(2)
    allow.first.click()
    expect(allow).to_have_count(1)
    second_click(page, allow)
    button(page, "Stop").click()
    expect(answered(answer).locator(".outcome")).to_contain_text(["may have run", "Not run"])
    assert runs(slow_tool) == 1


def test_a_double_click_sends_or_stops_and_does_no_more(page, model):
    model.script(say("Warm the pot", Hold(), " and never this."))
    box(page).fill("Brew?")
    button(page, "Send").click()
    second_click(page, button(page, "Stop"))
    answer = page.get_by_role("article")
    expect(answer).to_contain_text("Warm the pot")
    box(page).fill("Half a thought")
    button(page, "Stop").click()
    second_click(page, button(page, "Send"))
    expect(answered(answer)).to_contain_text("Stopped")
    expect(box(page)).to_have_value("Half a thought")


@pytest.mark.parametrize("fault", ["mute", "deaf"])
def test_a_first_question_is_stored_once_whatever_is_lost(page, site, model, fault):
    model.script("Ready.", "Just once.")
    answered(ask(page, "Are you there?"))
    page.get_by_role("link", name="New conversation").click()
    page.wait_for_function("() => socket.readyState === WebSocket.OPEN")
    page.evaluate(f"socket.{fault} = true")
    answer = ask(page, f"Lost while {fault}")
    if fault == "deaf":
        wait_until(lambda: listed(page, site, "deaf"))
    page.evaluate("socket.close()")
    expect(answered(answer)).to_contain_text("Just once.")
    expect(box(page)).to_have_value("")
    assert len(listed(page, site, f"Lost while {fault}")) == 1


def test_a_click_on_allow_outlives_the_network(page, model):
    model.script(call("get_ontology"), "Noted.")
    answer = ask(page, "What kinds are there?")
    expect(button(answer, "Allow")).to_be_visible()
    page.evaluate("socket.mute = true")
    button(answer, "Allow").click()
    page.context.set_offline(True)
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.context.set_offline(False)
    expect(answered(answer)).to_contain_text("Noted.")

    page.context.set_offline(True)
    button(answer, "Good answer").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_another_tabs_answer_or_deletion_sends_nothing_unseen(page, site, model):
    hold = Hold()
    model.script("Yes.", say("Writing", hold, " on."))
    answered(ask(page, "Shared between tabs"))
    other = second_tab(page)
    expect(ask(other, "From the other tab")).to_contain_text("Writing")
    ask(page, "From this tab")
    expect(page.get_by_role("alert")).to_contain_text("still being answered")
    expect(box(page)).to_have_value("From this tab")
    hold.release()
    expect(answered(page.get_by_role("article").nth(1))).to_contain_text("Writing on.")

    other.get_by_role("link", name="Shared between tabs").hover()
    button(other, "Delete Shared between tabs").click()
    button(other, "Delete").click()
    expect(other.get_by_role("link", name="Shared between tabs")).to_have_count(0)
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_have_text(
        "That conversation does not exist, or has been deleted."
    )
    expect(box(page)).to_have_value("From this tab")
    assert len(model.requests) == 2


def test_enter_while_following_another_tabs_answer_says_why_nothing_is_sent(page, model):
    hold = Hold()
    model.script(say("Writing", hold, " on."))
    expect(ask(page, "Followed in two tabs")).to_contain_text("Writing")
    other = second_tab(page)
    expect(button(other, "Stop")).to_be_visible()
    box(other).fill("Too early")
    box(other).press("Enter")
    expect(other.get_by_role("alert")).to_contain_text("still being answered")
    hold.release()
    expect(other.get_by_role("alert")).to_be_hidden()
    expect(box(other)).to_have_value("Too early")


def test_a_picked_agent_stays(page, model):
    hold = Hold()
    model.script(say("One", hold, "."), "Two.", "Three.")
    picker = page.get_by_label("Agent", exact=True)
    answer = ask(page, "First?")
    expect(answer).to_contain_text("One")
    picker.select_option("editor")
    hold.release()
    answered(answer)
    expect(answered(ask(page, "Second?")).locator(".byline")).to_have_text("editor")
    picker.select_option("auto")
    answered(ask(page, "Third?"))
    page.reload()
    expect(page.get_by_role("article")).to_have_count(3)
    expect(picker).to_have_value("auto")


def test_someone_who_loses_their_agent_in_mid_chat_is_told(page, site, model):
    add_agent(site, "payroll", allow={"groups": ["payroll"]})
    site.process("--only", "agents")
    site.add_user("pat", ["payroll"])
    switch_user(page, site, "pat")
    model.script("On Friday.", "Ask payroll.")
    picker = page.get_by_label("Agent", exact=True)
    picker.select_option("payroll")
    expect(answered(ask(page, "When is payday?")).locator(".byline")).to_have_text("payroll")
    site.python(
        "from django.contrib.auth.models import User\n"
        "User.objects.get(username='pat').groups.clear()"
    )
    answer = ask(page, "And in December?")
    for _ in ("as it happened", "as it was stored"):
        expect(answered(answer)).to_contain_text(
            "payroll is no longer available to you, so assistant has taken over"
        )
        expect(picker).to_have_value("assistant")
        page.reload()


def test_an_edited_linked_question_survives_a_reload_but_not_another_user(page, site):
    page.goto(f"{site.url}/?q=From+a+link")
    box(page).fill("From a link, and edited")
    page.reload()
    expect(box(page)).to_have_value("From a link, and edited")

    button(page, "Account").click()
    button(page, "Sign out").click()
    sign_in(page, site, "kim")
    while page.go_back():
        assert "edited" not in page.evaluate(
            "JSON.stringify([sessionStorage, window.question?.value])"
        )


def test_the_list_is_searched_and_keeps_its_length_and_focus(page, site):
    site.python(
        "from conversations.models import Conversation, Message\n"
        "from django.contrib.auth.models import User\n"
        "owner = User.objects.get(username='kim')\n"
        "for n in range(60):\n"
        "    made = Conversation.objects.create(owner=owner, title=f'Note {n}.')\n"
        "    for at, role in enumerate(['user', 'assistant']):\n"
        "        Message.objects.create(conversation=made, position=at, role=role, text=f'x{n}x')"
    )
    switch_user(page, site, "kim")
    notes = page.locator("#conversations a")
    button(page, "Show older").click()
    page.get_by_role("link", name="Note 2.").click()
    expect(page.get_by_role("article")).to_contain_text("x2x")
    page.get_by_role("link", name="Note 5.").hover()
    button(page, "Delete Note 5.").click()
    button(page, "Delete").click()
    expect(notes).to_have_count(59)
    expect(page.get_by_role("link", name="Note 4.")).to_be_focused()
    page.get_by_label("Search your conversations").fill("X17X")
    expect(notes).to_have_text(["Note 17."])


def test_a_tap_outside_the_drawer_only_closes_it(page):
    page.set_viewport_size({"width": 320, "height": 640})
    box(page).fill("Not yet")
    send = button(page, "Send").bounding_box()
    button(page, "Conversations").click()
    page.mouse.click(send["x"] + send["width"] / 2, send["y"] + send["height"] / 2)
    expect(page.get_by_role("navigation", name="Conversations")).to_be_hidden()
    expect(box(page)).to_have_value("Not yet")


def test_the_admin_link_fits_the_narrowest_phone(page, site):
    page.set_viewport_size({"width": 320, "height": 640})
    switch_user(page, site, "kim")
    expect(page.get_by_role("link", name="Admin")).to_be_in_viewport(ratio=1)
