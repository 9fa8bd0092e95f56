"""The admin's forms lose no edit, and claim nothing that did not happen."""

import pytest
from playwright.sync_api import expect

from tests.knowledge.connections.test_running import Gate
from tests.support.browser import NARROW, WIDE, answered, ask, button, serious_violations, sign_in
from tests.support.scripted_model import ScriptedModel, fail
from tests.support.server import Server
from tests.support.site import Site, sitemap
from tests.support.tool_servers import ticket_server

AGENTS, TOOLS = "/admin/agents_app/agent/", "/admin/tools_app/toolfunction/"
MODELS, GROUPS = "/admin/agents_app/chatmodel/", "/admin/auth/group/"


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("office"))
    server.add("hr/leave.md", "# Leave\n\nEveryone has 25 days of leave.\n")
    server.write(
        "config/tools.yml", "get_ontology: {instructions: [One., Two.]}\nget_subjects: {}\n"
    )
    server.process()
    server.add_user("dana", ["legal", "Dept, Sales"])
    server.add_user("root", is_staff=True, is_superuser=True)
    with server:
        yield server


def notices(page):
    return page.locator(".messagelist")


def open_row(page, server, listing, name):
    page.goto(server.url + listing)
    page.locator("#result_list").get_by_role("link", name=name, exact=True).click()


def save(page):
    button(page, "Save").click()


def delete(page, server, listing, name):
    open_row(page, server, listing, name)
    page.get_by_role("link", name="Delete", exact=True).click()
    page.get_by_role("button", name="Yes, I’m sure").click()
    expect(notices(page)).to_contain_text("was deleted successfully")


def logged(page, server, word):
    page.goto(f"{server.url}/admin/copilot_ld/auditentry/?q={word}")
    return page.locator("#result_list .field-text")


def act_on(page, server, listing, name, action):
    page.goto(server.url + listing)
    page.get_by_role("row").filter(has_text=name).get_by_role("checkbox").first.check()
    page.get_by_label("Action:").select_option(label=action)
    button(page, "Go").click()


def add_agent(page, server, name):
    page.goto(f"{server.url}{AGENTS}add/")
    page.locator("#id_name").fill(name)
    page.locator("#id_description").fill("Made in the admin.")
    page.locator("#id_prompt").fill("Be brief.")


def test_the_second_of_two_people_to_save_an_agent_is_told(page, browser, office):
    other = browser.new_context(viewport=WIDE).new_page()
    for each, description in ((page, "Mine."), (other, "Theirs.")):
        sign_in(each, office, "root")
        open_row(each, office, AGENTS, "researcher")
        each.locator("#id_description").fill(description)
    save(other)
    expect(notices(other)).to_contain_text("was changed successfully")
    save(page)
    expect(page.get_by_text("changed elsewhere")).to_contain_text("Theirs.")
    expect(page.locator("#id_description")).to_have_value("Mine.")
    save(page)
    expect(page.locator("#result_list")).to_contain_text("Mine.")
    other.context.close()


def test_discarding_takes_a_file_that_came_after_the_agent(page, office):
    sign_in(page, office, "root")
    add_agent(page, office, "porter")
    save(page)
    act_on(page, office, AGENTS, "porter", "Discard edits made here")
    expect(notices(page)).to_contain_text("No file defines porter")
    office.write("config/agents/porter.agent.md", "---\ndescription: From the file.\n---\nHelp.\n")
    act_on(page, office, AGENTS, "porter", "Discard edits made here")
    expect(page.get_by_role("row").filter(has_text="porter")).to_contain_text("From the file.")


def test_a_handoff_added_in_the_form_brings_its_tool(page, office):
    sign_in(page, office, "root")
    add_agent(page, office, "desk")
    expect(page.locator("#id_tools")).to_contain_text("List the types and predicates")
    page.get_by_text("Add another Handoff").click()
    page.locator("#id_handoff_set-0-label").fill("polish")
    page.locator("#id_handoff_set-0-target").select_option("editor")
    page.locator("#id_handoff_set-0-prompt").fill("Polish it.")
    save(page)
    expect(notices(page)).to_contain_text("was added successfully")
    code = "from agents_app.models import active_agents; print(active_agents()['desk'].tools)"
    assert "run_handoff" in office.python(code)


def test_saving_two_lines_unchanged_is_no_edit_and_an_export_loses_no_tool(page, office):
    sign_in(page, office, "root")
    open_row(page, office, TOOLS, "get_ontology")
    expect(page.locator("#id_instructions")).to_have_value("One.\nTwo.")
    save(page)
    expect(notices(page)).to_contain_text("get_ontology")
    expect(page.locator("#result_list")).not_to_contain_text("edited here")
    with page.expect_download() as download:
        act_on(page, office, TOOLS, "get_ontology", "Export all as tools.yml")
    assert "get_subjects:" in download.value.path().read_text()


def test_an_entry_or_a_policy_that_matches_nothing_is_marked(page, office):
    sign_in(page, office, "root", then=f"{TOOLS}add/")
    page.locator("#id_name").fill("get_resuorce")
    page.locator("#id_confirm").select_option("Yes")
    save(page)
    expect(notices(page)).to_contain_text("guards nothing. Did you mean 'get_resource'?")
    expect(page.locator("#result_list")).to_contain_text("Matches no tool")

    page.goto(f"{office.url}/admin/knowledge/policy/add/")
    page.locator("#id_name").fill("plans")
    page.locator("#id_sources").fill("Plans, 2027.pdf")
    save(page)
    expect(notices(page)).to_contain_text("matches nothing")
    expect(page.locator("#result_list")).to_contain_text("matches nothing")


def test_deactivating_the_default_agent_names_the_next(page, office):
    sign_in(page, office, "root")
    open_row(page, office, AGENTS, "assistant")
    page.get_by_label("Active").uncheck()
    save(page)
    expect(notices(page)).to_contain_text("Questions that name no agent now go to")


def test_a_picker_offers_names_and_takes_an_unknown_one_only_when_told(page, office):
    sign_in(page, office, "root")
    add_agent(page, office, "counsel")
    groups = page.get_by_label("Allowed groups")
    groups.press_sequentially("sal")
    expect(page.locator("#id_allowed_groups_choices option")).to_have_text(["Dept, Sales"])
    groups.fill("Dept, Sales")
    groups.press("Enter")
    # What is typed counts without Enter too.
    groups.fill("legl")
    page.get_by_label("Allowed users").fill("dana")
    page.locator("#id_model").fill("lcoal")
    save(page)
    expect(page.get_by_text("There is no group “legl”. Did you mean 'legal'?")).to_be_visible()
    expect(page.get_by_text("There is no model “lcoal”")).to_be_visible()
    assert serious_violations(page) == []
    button(page, "Remove legl").click()
    groups.fill("joins-later")
    page.locator("#id_model").fill("")
    save(page)
    page.get_by_label("Keep “joins-later” all the same").check()
    save(page)
    open_row(page, office, AGENTS, "counsel")
    expect(page.locator(".chips bdi")).to_have_text(["dana", "Dept, Sales", "joins-later"])
    save(page)
    expect(notices(page)).to_contain_text("was changed successfully")


def test_an_agent_saves_after_its_handoff_was_deleted_elsewhere(page, office):
    sign_in(page, office, "root")
    open_row(page, office, AGENTS, "coordinator")
    handoffs = "from agents_app.models import Agent\n"
    handoffs += "rows = Agent.objects.get(name='coordinator').handoff_set.all()"
    office.python(f"{handoffs}; rows.delete()")
    page.locator("#id_description").fill("Typed with care.")
    save(page)
    expect(page.get_by_text("changed elsewhere")).to_contain_text("handoffs")
    save(page)
    expect(page.locator("#result_list")).to_contain_text("Typed with care.")
    assert office.python(f"{handoffs}; print(rows.count())").strip() == "1"


def test_an_agent_saves_after_its_file_was_loaded_again(page, office):
    handoffs = "handoffs: [{label: polish, agent: editor, prompt: Polish it.}]"
    office.write("config/agents/clerk.agent.md", f"---\n{handoffs}\n---\nFile it.\n")
    office.process("--only", "agents")
    sign_in(page, office, "root")
    open_row(page, office, AGENTS, "clerk")
    page.locator("#id_description").fill("Typed meanwhile.")
    office.write("config/agents/clerk.agent.md", f"---\n{handoffs}\n---\nFile it twice.\n")
    office.process("--only", "agents")
    save(page)
    expect(page.get_by_text("changed elsewhere")).to_contain_text("File it twice.")
    save(page)
    open_row(page, office, AGENTS, "clerk")
    expect(page.locator("#id_description")).to_have_value("Typed meanwhile.")
    expect(page.locator("#id_handoff_set-0-label")).to_have_value("polish")
    expect(page.locator("#id_handoff_set-1-label")).to_have_count(0)


def test_an_import_matches_addresses_and_groups_and_first_says_who_gains_access(page, office):
    office.add_user("noor", email="Noor@example.com")
    office.python(
        "from knowledge.models import Policy\n"
        "Policy.objects.create(name='cases', sources=['cases/**'], groups=['legal'])"
    )
    people = b"username,email,groups\nnhaddad,noor@example.com,Legal\nlee,,legal\n"
    sign_in(page, office, "root", then="/admin/auth/user/")
    page.get_by_role("link", name="Import from CSV").click()
    page.get_by_label("CSV file").set_input_files(
        {"name": "people.csv", "mimeType": "text/csv", "buffer": people}
    )
    button(page, "Check the file").click()
    expect(page.get_by_text("Known by their email address")).to_contain_text("nhaddad is noor")
    expect(page.get_by_text("It gains lee, noor.")).to_contain_text("“legal” is allowed by")
    members = (
        "from django.contrib.auth.models import User\n"
        "rows = User.objects.filter(groups__name__iexact='legal').order_by('username')\n"
        "print(*map(':'.join, rows.values_list('username', 'groups__name')))"
    )
    assert office.python(members).split() == ["dana:legal"]
    button(page, "Import").click()
    expect(page.get_by_text("The file is imported.")).to_be_visible()
    assert office.python(members).split() == ["dana:legal", "lee:legal", "noor:legal"]


def test_models_and_tool_servers_come_and_go_in_the_audit_log(page, office):
    sign_in(page, office, "root")
    with ScriptedModel() as model, ticket_server() as tickets:
        model.script(fail(404, "model 'big' not found"))
        for listing, name, fields, address in (
            (MODELS, "spare", {"model": "big", "base_url": model.url}, model.url),
            (TOOLS, "tickets", {"mcp": tickets}, tickets),
        ):
            page.goto(f"{office.url}{listing}add/")
            for field, value in {"name": name, **fields}.items():
                page.locator(f"#id_{field}").fill(value)
            save(page)
            delete(page, office, listing, name)
            entries = logged(page, office, name)
            expect(entries).to_contain_text(["Deleted", "Added"])
            expect(entries).to_contain_text([address, address])
            expect(page.locator("#result_list .field-actor")).to_have_text(["root", "root"])


def test_a_deleted_groups_members_are_in_the_audit_log(page, office):
    for name in ("ana", "ben"):
        office.add_user(name, ["interns"])
    sign_in(page, office, "root")
    delete(page, office, GROUPS, "interns")
    entry = logged(page, office, "interns").filter(has_text="Deleted group")
    expect(entry).to_contain_text("members ana, ben")


def test_a_first_model_that_fails_its_test_leaves_the_chat_working(page, office):
    page.set_viewport_size(NARROW)
    sign_in(page, office, "root", then=f"{MODELS}add/")
    with ScriptedModel() as model:
        model.script(fail(404, "model 'smal' not found"))
        for name, value in (("name", "local"), ("model", "smal"), ("base_url", model.url)):
            page.locator(f"#id_{name}").fill(value)
        save(page)
        expect(notices(page)).to_contain_text("It is saved, but off")
    button(page, "Test").scroll_into_view_if_needed()
    assert page.locator("#changelist .results").evaluate("table => table.scrollLeft") == 0
    page.goto(office.url)
    expect(answered(ask(page, "How many days of leave are there?"))).to_contain_text("25 days")


def test_a_run_speaks_only_of_its_own_files(page, office):
    sign_in(page, office, "root")
    for name, content, said in (
        ("broken.pdf", b"No PDF.", "broken.pdf: The file is damaged"),
        ("good.md", b"Fine.", "Read good.md"),
    ):
        page.goto(f"{office.url}/admin/knowledge/source/add/")
        page.get_by_label("Files").set_input_files(
            {"name": name, "mimeType": "", "buffer": content}
        )
        expect(page.get_by_role("progressbar", name=name)).to_be_visible()
        button(page, "Upload").click()
        expect(page.locator(".source-tools")).to_contain_text(said)
    expect(page.locator(".source-tools .notice.success")).to_contain_text("Read good.md")


def test_a_connection_is_marked_neither_by_another_files_fault_nor_by_a_cancel(page, office):
    office.add("torn.pdf", "No PDF.")
    assert "torn.pdf" in office.attempt("process", "--json").stdout
    gate = Gate()
    with Site().running() as wiki:
        index = wiki.serve("/sitemap.xml", sitemap(wiki.serve("/a", "One.")))
        office.write("config/connections.yml", f"wiki: {{site: '{index}'}}")
        office.attempt("sync")
        sign_in(page, office, "root")
        open_row(page, office, "/admin/knowledge/connection/", "wiki")
        wiki.serve("/a", "Two.")
        button(page, "Sync now").click()
        expect(page.locator(".source-tools .notice.success")).to_contain_text("Read wiki/a")
        expect(page.locator(".notice.warning")).to_have_count(0)

        wiki.serve("/a", gate)
        try:
            button(page, "Sync now").click()
            assert gate.reached.wait(240)
            button(page, "Cancel").click()
            expect(page.locator(".source-tools")).to_contain_text("cancelled, and changed nothing")
        finally:
            gate.opened.set()
    page.get_by_role("link", name="Show its files").click()
    expect(page.locator("#result_list .badge")).to_have_text(["processed"])


def test_an_upload_that_breaks_says_so_and_keeps_its_files(page, office):
    sign_in(page, office, "root", then="/admin/knowledge/source/add/")
    page.get_by_label("Files").set_input_files({"name": "b.md", "mimeType": "", "buffer": b"Be."})
    page.get_by_label("Folder").fill("../up")
    button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("leads out of the knowledge folder")
    page.get_by_label("Folder").fill("hr")
    page.context.set_offline(True)
    button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("The upload did not finish")
    assert serious_violations(page) == []
    page.context.set_offline(False)
    button(page, "Upload").click()
    expect(notices(page)).to_contain_text("Added hr/b.md")
