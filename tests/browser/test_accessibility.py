"""axe-core finds nothing serious in either theme, and no page is wider than a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    NARROW,
    WIDE,
    answered,
    ask,
    overflows_sideways,
    serious_violations,
    sign_in,
)

PAGES = {
    "explorer": [
        "/explorer/",
        "/explorer/?type=Product",
        "/explorer/?q=Who+maintains+Siren",
        "/explorer/entity/?iri=https://tarnwick.example/people/priya-raman",
    ],
    "account": ["/accounts/keys/", "/accounts/password/"],
    "admin": [
        "/admin/",
        "/admin/knowledge/source/",
        "/admin/knowledge/source/add/",
        "/admin/knowledge/resource/?q=Siren",
        "/admin/agents_app/agent/",
        "/admin/agents_app/agent/2/change/",
        "/admin/tools_app/toolfunction/add/",
        "/admin/auth/user/1/change/",
    ],
    "policies": [
        "/admin/knowledge/policy/",
        "/admin/knowledge/policy/1/change/",
        "/admin/knowledge/policy/1/coverage/",
        "/admin/knowledge/policy/check/?user=sam&q=https://tarnwick.example/people/priya-raman",
        "/admin/knowledge/policy/export/",
        "/admin/knowledge/policydefault/",
    ],
}


def faults(page):
    found = serious_violations(page)
    page.set_viewport_size(NARROW)
    if overflows_sideways(page):
        found.append(f"{page.url} is wider than a phone")
    page.set_viewport_size(WIDE)
    return found


def test_sign_in_chat_and_traces(page, demo):
    page.goto(demo.url)
    found = faults(page)
    sign_in(page, demo, "root")
    found += faults(page)
    answer = answered(ask(page, "Who is on the Firmware Team?"))
    answer.get_by_role("button", name="Good answer").click()
    answer.get_by_role("list", name="Sources").get_by_role("button").first.click()
    expect(page.locator("#source-facts")).to_contain_text("Facts")
    found += faults(page)
    answer.get_by_role("link", name="Trace").click()
    expect(page.get_by_role("main")).to_contain_text("invoke_agent")
    found += faults(page)
    assert not found, "\n".join(found)


@pytest.mark.parametrize("part", PAGES)
def test_pages(page, demo, part):
    sign_in(page, demo, "root")
    found = []
    for path in PAGES[part]:
        assert page.goto(demo.url + path).ok
        assert page.url == demo.url + path
        found += faults(page)
    assert not found, "\n".join(found)
