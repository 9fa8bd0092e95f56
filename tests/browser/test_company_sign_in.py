import pytest
from playwright.sync_api import expect

from tests.support.browser import answered, ask, button
from tests.support.identity_provider import identity_provider
from tests.support.server import Server
from tests.support.site import Site
from tests.support.turns import SALARY, fill

pytestmark = pytest.mark.services

FULL_BROWSER = True
ASKING = "What salary does Ada Okafor earn?"


@pytest.fixture(scope="module")
def company(tmp_path_factory, pytestconfig):
    """A site with passwords off, its provider, and an intranet that may show the widget."""
    server = Server(tmp_path_factory.mktemp("company"))
    with identity_provider(pytestconfig, server.url) as provider, Site().running() as intranet:
        origin = f"http://localhost:{intranet.server_port}"
        intranet.serve("/", f'<script src="{server.url}/embed.js"></script>')
        server.env |= provider.env
        server.env |= {"COPILOT_LD_PASSWORD_SIGN_IN": "off", "COPILOT_LD_EMBED_ORIGINS": origin}
        server.env["COPILOT_LD_URL"] = server.url
        fill(server)
        with server:
            yield server, provider, origin


def sign_in_at_provider(page, subject="s-1"):
    page.get_by_role("link", name="Use your company account").click()
    page.get_by_label("Subject").fill(subject)
    page.get_by_role("button", name="Continue").click(no_wait_after=True)


def test_a_restricted_fact_comes_and_goes_with_the_group_claim(page, company):
    server, provider, _ = company
    provider.set({"s-1": {"preferred_username": "dana", "groups": ["hr"]}})
    page.goto(server.url)
    expect(page.get_by_label("Password")).to_have_count(0)
    sign_in_at_provider(page)
    page.wait_for_url(f"{server.url}/")
    expect(answered(ask(page, ASKING))).to_contain_text(SALARY)

    provider.set({"s-1": {"preferred_username": "dana"}})
    page.get_by_role("button", name="Account").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Use your company account").click()
    expect(page.get_by_text("The provider sent no “groups” claim")).to_be_visible()
    # Signing in may lead back to the earlier conversation, whose text stays theirs.
    page.goto(server.url)
    expect(answered(ask(page, ASKING))).not_to_contain_text(SALARY)


def test_the_widget_signs_in_through_the_provider(page, company):
    _, provider, intranet = company
    provider.set({"s-1": {"preferred_username": "dana", "groups": []}})
    page.goto(intranet)
    page.get_by_role("button", name="Ask a question").click()
    frame = page.frame_locator("iframe")
    with page.expect_popup() as opened:
        frame.get_by_role("button", name="Sign in").click()
    sign_in_at_provider(opened.value)
    expect(frame.get_by_text("Signed in as dana")).to_be_visible()


def test_imported_people_get_their_user_at_their_first_sign_in(page, company):
    server, provider, _ = company
    server.add_user("root", is_staff=True, is_superuser=True)
    page.goto(server.run("users", "sign-in-link", "root").strip())
    button(page, "Sign in as root").click()
    expect(button(page, "Account")).to_be_visible()
    page.goto(f"{server.url}/admin/auth/user/import/")
    people = b"username,email,groups\nnoor,noor@example.com,hr\n"
    page.get_by_label("CSV file").set_input_files(
        {"name": "people.csv", "mimeType": "text/csv", "buffer": people}
    )
    button(page, "Check the file").click()
    expect(page.get_by_label("Link 1 of them to company sign-in")).to_be_checked()
    button(page, "Import").click()
    expect(page.get_by_text("1 of them will get their user")).to_be_visible()

    page.context.clear_cookies()
    provider.set({"s-2": {"email": "noor@example.com", "email_verified": True, "groups": []}})
    page.goto(server.url)
    sign_in_at_provider(page, "s-2")
    page.wait_for_url(f"{server.url}/")
    expect(answered(ask(page, ASKING))).to_contain_text(SALARY)
