import re
from datetime import date

import pytest

from agents_app.extractive.exact import exact_answer
from knowledge.access import Access
from tests.support.pages import Link, item, page

TODAY = date(2025, 3, 10)
EVENTS = {"Fair": "2025-01-05T09:30:00.000", "Gala": "2025-09-01", "Sale": "2025-03-10"}
SHOP = page(
    *(
        item("Product", name, name=name, material=material, offers=offer)
        for name, material, price in [
            ("Harbour Lamp", "Brass", "34.00"),
            ("Desk Lamp", "Steel", "12.50"),
            ("Night Lamp", "Brass", "9.00"),
            ("Oak Stool", "Oak", "9.00"),
            ("Oak Bench", "Oak", "1,200"),
        ]
        for offer in [item("Offer", price=price, priceCurrency="USD")]
    ),
    item("Product", "hook", name="Spare Hook"),
    *(
        item("Event", name, name=name, startDate=day, location=Link("hall"))
        for name, day in EVENTS.items()
    ),
    item("Place", "hall", name="Corn Hall"),
    item("SoftwareApplication", "till", name="Till"),
)
ORDERS = """\
Order,Customer,Region,Order date,Units,Net amount (€),Paid
A-1,Acme,North,2025-01-15,3,1000,yes
A-2,Bolt,South,2025-02-03,12,980.50,no
A-3,Bolt,North,2025-02-27,1,1500,yes
A-4,Cork,South,2025-03-04,7,2000,yes
A-5,Bolt,North,2025-03-19,5,700,no
"""
STAFF = """\
Employee,Department,Manager,Grade,Skills,Salary,Age
Ada Obi,Sales,Cy Thorn,A,"Go, Rust",52000,41
Bo Marsh,Sales,Ada Obi,B,Rust,48000,29
Cy Thorn,IT,Ada Obi,A,SQL,61000,55
"""
ANSWERED = {
    "Which lamps cost under $20?": "2 lamps: - Night Lamp: price $9.00 - Desk Lamp: price $12.50",
    "brass products that cost 10 dollars or more": "There is 1: - Harbour Lamp: price $34.00",
    "How many products cost between 9 and 34?": "There are 4 products",
    "How many products are there?": "There are 6 products",
    "How many products are not oak?": "There are 3 products",
    "List all applications": "There is 1: - Till",
    "Which products cost less than 1?": "There are no such products",
    "What's the most expensive product?": "Oak Bench has the highest price: $1,200.",
    "What is the cheapest product?": "(2, counting ties): - Night Lamp: price $9.00 - Oak Stool",
    "the two dearest lamps": "- Harbour Lamp: price $34.00 - Desk Lamp: price $12.50 Condition",
    "What is the average price of the lamps?": "The average price is $18.50, over 3 lamps.",
    "When is the next event?": "Sale has the next start date: 10 March 2025.",
    "Where is our next event after March 2025?": "Gala has the next start date: "
    "1 September 2025; location Corn Hall",
    "When was the first event?": "Fair has the earliest start date: 5 January 2025, 09:30.",
    "How many orders are over 1000?": "There are 2 orders",
    "How many orders were not paid?": "There are 2 orders",
    "How many orders did Bolt place in February?": "There are 2 orders",
    "How many orders last month?": "There are 2 orders",
    "How many customers are there?": "Customer has 3 different values",
    "How many units were sold in the South?": "The total Units is 19,",
    "What is the total net amount in the North region?": "Net amount (€) is €3,200, over 3 rows",
    "Total amount by region": "- North: €3,200 - South: €2,980.50",
    "Which customer has the most orders?": "by Customer: - Bolt: 3 Condition",
    "Which region has the highest total net amount?": "by Region: - North: €3,200 Condition",
    "Which region has the highest amount?": "North: €3,200 The single row with the highest Net "
    "amount (€): - A-4: Region South",
    "What is the largest order?": "A-4 has the highest Net amount (€): €2,000.",
    "How many employees are in IT?": "There is 1: - Cy Thorn",
    "How many employees have grade A?": "There are 2 employees",
    "Who earns the most in Sales?": "Ada Obi has the highest Salary: 52,000.",
    "Who is the youngest employee?": "Bo Marsh has the lowest Age: 29.",
    "average salary of employees older than 40": "The average Salary is 56,500, over 2 employees",
}
NOT_GUESSED = [
    # A part of the condition is not understood.
    "How many waterproof lamps cost under $20?",
    "Which lamps cost under $20 and ship today?",
    "What's the cheapest product that floats?",
    "What is the second cheapest product?",
    "Which lamps cost less than the Oak Stool?",
    "How many orders are in the North or the South?",
    "How many orders are in the North and the South?",
    "How many orders were placed by March?",
    "How many products were sold?",
    "Which regions have a total amount over 3000?",
    "How many of them are brass?",
    # It could mean two things, or the values cannot settle it.
    "Which lamps cost under £20?",
    "Which products are under 5 kg?",
    "How many employees are over 50?",
    "How many employees have Rust?",
    "What is the total salary of Ada Obi?",
    "What is the oldest product?",
    # It is no question for the graph.
    "What is a product?",
    "Who is Ada Obi?",
    "How much does the Desk Lamp cost?",
    "How many days of leave do I get?",
    "How many unicorns are there?",
    "",
]


@pytest.fixture
def knowledge(home):
    home.add("shop.html", SHOP)
    home.add("orders.csv", ORDERS)
    home.add("hr/staff.csv", STAFF)
    home.process_once("--only", "resources")
    return home


def ask(question, access=None):
    answer = exact_answer(access or Access.operator(), question, today=TODAY)
    return answer and " ".join(re.sub(r" \[\d+\]|\*\*|\\", "", answer.text).split())


def test_plain_questions_are_answered_exactly(knowledge):
    answers = {question: ask(question) or "" for question in ANSWERED}
    wrong = [f"{q} {text}" for q, text in answers.items() if ANSWERED[q] not in text]
    assert not wrong, "\n".join(wrong)


def test_what_is_not_wholly_understood_is_not_answered(knowledge, settings):
    assert {question: text for question in NOT_GUESSED if (text := ask(question))} == {}
    settings.KNOWLEDGE_LANGUAGE = "fi"
    assert ask("How many products are there?") is None


def test_an_answer_cites_its_entities_and_shows_its_condition(knowledge):
    answer = exact_answer(Access.operator(), "Which brass products cost under $20?")
    assert answer.text == (
        "There is **1**:\n\n- **Night Lamp**: price $9.00 [1]\n\nCondition: entries of type "
        "product where material is “Brass” and price is under $20. "
        "No price is known for 1 of all 6."
    )
    assert [(each.name, each.source) for each in answer.evidence] == [("Night Lamp", "shop.html")]
    [table] = exact_answer(Access.operator(), "total units").evidence
    assert (table.source, table.name) == ("orders.csv", "Rows of “orders” in orders.csv")


def test_a_negative_total_has_its_sign_before_the_currency(home):
    home.add("ledger.csv", 'Entry,Amount\nRent,"-$4,000"\nFees,$612\n')
    home.process("--only", "resources")
    assert "The total Amount is -$3,388, over 2" in ask("What is the total amount?")


def test_mixed_currencies_and_twin_sheets_are_not_added_up(knowledge):
    offer = item("Offer", price="900", priceCurrency="JPY")
    knowledge.add("more.html", page(item("Product", "fan", name="Paper Fan", offers=offer)))
    knowledge.add("archive/orders.csv", ORDERS)
    knowledge.process("--only", "resources")
    for question in ("What is the cheapest product?", "products under 20"):
        assert ask(question) is None
    answer = exact_answer(Access.operator(), "How many orders?")
    assert (answer.query, answer.evidence) == ({}, ())
    assert answer.text.endswith("\n\n- archive/orders.csv\n- orders.csv")
    for file in ("archive/orders.csv", "orders.csv"):
        assert ask(f"How many orders in {file}?").endswith(f"“orders” in {file}.")


def test_hidden_knowledge_is_neither_counted_nor_understood(knowledge, make_user):
    offer = item("Offer", price="1", priceCurrency="EUR")
    knowledge.add("hr/plans.html", page(item("Product", "x", name="Secret Lamp", offers=offer)))
    knowledge.write(
        "config/policies.yml", "policies: [{name: hr, sources: [hr], allow: {groups: [hr]}}]"
    )
    questions = ["Which lamps cost under $20?", "How many products are there?"]
    before = [ask(question) for question in questions]
    knowledge.process("--only", "policies")
    knowledge.process("--only", "resources")
    sam = Access.for_user(make_user("sam"))
    assert [ask(question, sam) for question in questions] == before
    assert ask("Who earns the most?", sam) is None
    assert ask("Who earns the most?", Access.for_user(make_user("dana", ["hr"])))
