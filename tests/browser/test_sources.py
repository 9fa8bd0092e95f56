import threading

from playwright.sync_api import expect

from tests.support.browser import answered, ask, serious_violations, sign_in
from tests.support.files import pdf
from tests.support.site import site

__all__ = ["site"]


def open_sources(page, server):
    server.add_user("root", is_staff=True, is_superuser=True)
    server.start()
    sign_in(page, server, "root")
    page.goto(f"{server.url}/admin/knowledge/source/")


def test_an_uploaded_file_is_cited_in_an_answer(page, server, tmp_path):
    file = tmp_path / "Office guide.PDF"
    file.write_bytes(pdf(["Welcome to the harbour office."], ["The office dog is called Biscuit."]))
    open_sources(page, server)
    page.get_by_role("link", name="Upload files").click()
    page.get_by_label("Files").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Processing finished")).to_be_visible()
    page.wait_for_load_state()
    assert serious_violations(page) == []
    page.get_by_role("link", name="Office guide.PDF").click()
    expect(page.get_by_role("link", name="Office guide, page 2")).to_be_visible()

    page.goto(server.url)
    answer = answered(ask(page, "What is the office dog called?"))
    expect(answer).to_contain_text("Biscuit")
    expect(answer).to_contain_text("Office guide, page 2")


def test_a_run_whose_server_was_killed_shows_as_failed(page, server, site):
    released = threading.Event()
    url = site.serve("/slow", lambda: released.wait() and "")
    server.env["COPILOT_LD_FETCH_PRIVATE"] = "true"
    try:
        open_sources(page, server)
        page.get_by_role("link", name="Add a URL").click()
        page.get_by_label("URL").fill(url)
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_text("Fetching…")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_visible()
        server.kill()
        server.start()
        expect(page.get_by_text("The run was cut short")).to_be_visible()
    finally:
        released.set()
