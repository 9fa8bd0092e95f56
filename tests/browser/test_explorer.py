from playwright.sync_api import expect

from tests.support.browser import answered, sign_in

PRIYA = "/explorer/entity/?iri=https://tarnwick.example/people/priya-raman"


def heading(page):
    return page.get_by_role("heading", level=1)


def test_from_a_type_through_the_picture_to_a_question(page, demo):
    sign_in(page, demo, "sam", then="/explorer/")
    page.get_by_role("link", name="Software application 11").click()
    page.get_by_role("link", name="Siren").click()
    expect(page.get_by_role("region", name="Facts")).to_contain_text("58,000 subscribers")
    expect(page.get_by_role("region", name="Links to it")).to_contain_text("Being on call")

    picture = page.get_by_role("group", name="Links to and from Siren")
    picture.get_by_role("link", name="Platform Team").locator("rect").click()
    expect(heading(page)).to_have_text("Platform Team")
    page.get_by_role("link", name="Ask about this").click()
    expect(page.get_by_label("Your question")).to_have_value("Tell me about Platform Team.")
    page.get_by_role("button", name="Send").click()
    expect(answered(page.get_by_role("article"))).to_contain_text("Inês Carvalho")


def test_search_finds_by_meaning(page, demo):
    sign_in(page, demo, "sam", then="/explorer/")
    page.get_by_label("Search the knowledge").fill("measuring rainfall")
    page.get_by_label("Type").select_option(label="Product")
    page.keyboard.press("Enter")
    page.get_by_role("list", name="Results").get_by_role("link").first.click()
    expect(heading(page)).to_have_text("Plover Rain Gauge")


def test_hr_sees_what_its_files_add_to_a_person(page, demo):
    sign_in(page, demo, "dana")
    page.goto(demo.url + PRIYA)
    salary = page.get_by_role("definition").filter(has_text="84000").first
    expect(salary).to_contain_text("examples/hr/salaries.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="examples/hr/salaries.html").click()
    assert download.value.suggested_filename == "salaries.html"
