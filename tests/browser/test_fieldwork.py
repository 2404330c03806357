"""The hosted exercise, on a phone."""

import io
import random

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from app.studies.store import load_answers
from menusim.study.rules import keeps_rules
from tests.support import plans
from tests.support.accessibility import assert_accessible
from tests.support.respondents import Respondent

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
MENU = b"""item,section,base_price,requires,bundle_of,max_picks
Burger,Mains,8,,,1
Veggie wrap,Mains,7,,,
Burger meal,Mains,10,,Burger|Fries,
Extra cheese,Mains,1,Burger,,
Fries,Sides,3.5,,,
Salad,Sides,4,,,
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_task(page, number):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{number} of ")


def test_from_a_menu_to_the_simulator(live_site, open_page):
    admin = open_page(live_site.url, live_site, **PHONE)
    admin.goto("/designs/new?kind=menu")
    admin.get_by_label("Menu file").set_input_files({"name": "menu.csv", "mimeType": "text/csv", "buffer": MENU})
    admin.get_by_label("Tasks for each respondent").fill("2")
    admin.get_by_label("Versions").fill("20")
    expect(admin.locator("#verdict")).to_contain_text("40 tasks in all")
    press(admin, "Generate design")
    admin.get_by_role("button", name="Open for fieldwork").dblclick()
    admin.get_by_role("link", name="Edit", exact=True).click()
    admin.get_by_label("Title", exact=True).fill("Lunch at <Luigi's>")
    press(admin, "Add a question")
    admin.get_by_label("Text", exact=True).fill("How often do you eat out?")
    admin.get_by_label("Variable", exact=True).fill("weight")
    admin.get_by_label("Choices, one on each line").fill("Often\nSometimes\nNever")
    admin.get_by_label("Those of them that screen out").fill("Never")
    admin.get_by_label("Description of Burger", exact=True).fill("Grilled beef, pickles and house sauce")
    Image.new("RGB", (900, 600), "peru").save(photo := io.BytesIO(), "PNG")
    with admin.expect_file_chooser() as chooser:
        press(admin, "Choose a picture of Burger")
    chooser.value.set_files({"name": "burger.png", "mimeType": "image/png", "buffer": photo.getvalue()})
    expect(admin.get_by_role("button", name="Remove the picture of Burger")).to_be_visible()
    admin.get_by_label("Redirect on completion").fill(f"{live_site.url}/healthz?done={{id}}")
    press(admin, "Save")
    expect(admin.get_by_label("Variable", exact=True)).to_have_attribute("aria-invalid", "true")
    admin.get_by_label("Variable", exact=True).fill("eats_out")
    assert_accessible(admin)
    live_site.admin.patch("/api/v1/surveys/1", json={"cap": 500}).raise_for_status()  # a colleague, meanwhile
    press(admin, "Save")
    expect(admin.locator("#tally")).to_contain_text("Of at most 500")
    link = admin.locator("#link").inner_text()

    phone = open_page(live_site.url, **PHONE)
    phone.goto(f"{link}?id=A%261")
    expect(phone.get_by_role("heading")).to_have_text("Lunch at <Luigi's>")
    assert_accessible(phone)
    press(phone, "I agree, start")
    press(phone, "Next")
    expect(phone.get_by_role("alert")).to_have_text("Please choose an answer.")
    phone.get_by_label("Sometimes").check()
    assert_accessible(phone)
    press(phone, "Next")

    def box(item):
        return phone.get_by_role("checkbox", name=f"{item} $").or_(phone.get_by_role("checkbox", name=f"{item} +$"))

    prices = {
        each["item"]: each["price"] for each in live_site.admin.get("/api/v1/designs/1/tasks").json()[0]["offers"]
    }
    expect(box("Extra cheese")).to_be_disabled()
    for item in ("Burger", "Extra cheese", "Fries"):
        box(item).check()
    expect(phone.locator(".total")).to_have_text(
        f"Total ${prices['Burger'] + prices['Extra cheese'] + prices['Fries']:.2f}"
    )
    assert phone.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 640
    assert_accessible(phone)
    box("Burger meal").check()
    expect(phone.get_by_role("alert")).to_have_text("Taken out of your order: Burger, Extra cheese, and Fries")
    phone.get_by_role("button", name="Next").dblclick()
    expect_task(phone, 2)

    # The answers to two tasks cannot be sent before a reload.
    phone.route("**/answers/*", lambda route: route.fulfill(status=408, body="Timed out"))
    phone.get_by_label("I would order nothing").check()
    press(phone, "Next")
    box("Salad").focus()
    phone.keyboard.press("Space")
    phone.keyboard.press("Enter")
    expect_task(phone, 4)
    expect(phone.locator("#connection")).to_contain_text("No connection")
    phone.reload()
    phone.unroute("**/answers/*")
    for number in (4, 5):
        expect_task(phone, number)
        box("Veggie wrap").check()
        press(phone, "Next")
    phone.wait_for_url("**/healthz?done=A%261")

    rolls = random.Random(0)
    for _ in range(20):
        Respondent(live_site.anonymous, link).complete(
            {"eats_out": "Often"},
            lambda task: {
                "order": rolls.choice(
                    [{}, {"Burger": 1, "Extra cheese": 1}, *({each: 1} for each in prices if each != "Extra cheese")]
                )
            },
        )
    expect(admin.locator("[data-count=completes]")).to_have_text("21")
    assert_accessible(admin)
    press(admin, "Make a study")
    admin.get_by_role("link", name="Fit a model").click()
    with live_site.database.begin() as session:
        study = load_answers(session, 1)
    orders = [[study.menu.names[at] for at in np.flatnonzero(order)] for order in study.tasks.chosen[:5]]
    assert orders == [["Burger meal"], [], ["Salad"], ["Veggie wrap"], ["Veggie wrap"]]
    assert study.tasks.prices[0].tolist() == list(prices.values())
    assert (study.tasks.seconds > 0).all()
    press(admin, "Start fit")
    admin.get_by_role("link", name="Open simulator").click()
    expect(admin.locator("#simulator").get_by_role("row", name="Veggie wrap").first).to_contain_text("%")


def test_a_pick_one_preview_in_another_language_stores_nothing(live_site, open_page):
    attributes = {"brand": ["Acme", "Bolt", "Core"], "size": ["S", "L"], "price": ["10 €", "20 €"]}
    spec = {"attributes": attributes, "tasks": 6, "concepts": 2, "none_option": True, "effort": 0.001}
    live_site.admin.post("/api/v1/designs", json={"spec": spec})
    page = open_page(live_site.url, live_site, **PHONE)
    page.goto("/designs/1")
    expect(page.locator("#place")).to_have_text("Task 1 of 6")
    words = {"agree": "Los", "next": "Weiter", "none": "Keines davon", "closing": "Danke!"}
    captions = {f"attribute: {name}": {"label": name.upper()} for name in attributes}
    live_site.admin.post("/api/v1/designs/1/surveys", json={"language": "de", "words": words, "captions": captions})
    page.goto("/surveys/1/preview")
    press(page, "Los")
    task = live_site.admin.get("/api/v1/designs/1/tasks").json()[0]
    expect(page.locator(".concept").last.locator(".attribute")).to_have_text(
        [each.upper() for each in task["attributes"]]
    )
    expect(page.locator(".concept").last.locator(".value")).to_have_text(task["profiles"][1])
    page.get_by_role("radio", name="Option 2").check()
    assert_accessible(page)
    for number in range(1, 7):
        expect_task(page, number)
        page.get_by_label("Keines davon").check()
        press(page, "Weiter")
    expect(page.locator("main")).to_contain_text("Danke!")
    assert live_site.admin.get("/api/v1/surveys/1/tally").json()["starts"] == 0


# Random taps on one order. After each, what it holds, its total, and whether the page would let it be sent.
WALK = """async ([offers, taps]) => {
  const { Order } = await import("/static/js/fieldwork/order.js");
  const order = new Order(JSON.parse(document.getElementById("content").textContent).rules, offers);
  return taps.map(([item, quantity]) => {
    if (order.allows(item)) order.set(item, quantity);
    return [offers.map((each) => order.count(each.item)), order.total, !order.shortSection];
  });
}"""


def test_features_quantities_and_discounts_from_the_form_to_the_study(live_site, open_page):
    admin = open_page(live_site.url, live_site)
    admin.goto("/designs/new?kind=menu")
    admin.get_by_label("Menu file").set_input_files({"name": "menu.csv", "mimeType": "text/csv", "buffer": plans.MENU})
    expect(admin.locator("#verdict")).to_contain_text("on 6 items")
    admin.get_by_text("Features and discounts").click()
    for data, shown in ((plans.DISCOUNTS.replace(b"Extras", b"Add-ons"), "row 2"), (plans.DISCOUNTS, "900 tasks")):
        admin.get_by_label("Discounts file").set_input_files({"name": "d.csv", "mimeType": "text/csv", "buffer": data})
        expect(admin.locator("#verdict")).to_contain_text(shown)
    for name, owner, values in (
        ("contract", "Items with that column", "None | 12 months"),
        ("speed", "Fast", "250|500"),
    ):
        press(admin, "Add a feature")
        admin.get_by_label("Feature", exact=True).last.fill(name)
        admin.get_by_label("Items that have the feature").last.select_option(label=owner)
        admin.get_by_label("Values to test").last.fill(values)
    press(admin, "Add a prohibition")
    admin.get_by_label("Prohibited value").first.select_option(label="contract: None")
    admin.get_by_label("Prohibited value").last.select_option(label="speed: 500")
    admin.reload()
    expect(admin.locator("#discounts")).to_contain_text("Three or more, Family")
    assert_accessible(admin)
    press(admin, "Generate design")
    expect(admin.get_by_role("row", name="Fast: speed")).to_be_visible()
    admin.get_by_role("link", name="Edit a copy").click()
    expect(admin.locator("#verdict")).to_contain_text("900 tasks")
    admin.get_by_label("Tasks for each respondent").fill("1")
    admin.get_by_label("End with three holdouts").uncheck()
    press(admin, "Generate design")
    press(admin, "Open for fieldwork")
    link, spec = admin.locator("#link").inner_text(), live_site.admin.get("/api/v1/designs/2/spec").json()
    assert spec["features"] == {"contract": ["None", "12 months"], "speed": {"Fast": ["250", "500"]}}
    assert (spec["prohibitions"], len(spec["discounts"])) == ([{"contract": ["None"], "speed": ["500"]}], 2)

    phone, offers = (
        open_page(live_site.url, **PHONE),
        live_site.admin.get("/api/v1/designs/2/tasks").json()[0]["offers"],
    )
    phone.goto(link)
    # The second tap of a double tap finds the first task under it.
    press(phone, "I agree, start")
    phone.locator(".item .name").first.hover()
    phone.mouse.down(click_count=2)
    phone.mouse.up(click_count=2)
    press(phone, "Next")
    expect(phone.get_by_role("alert")).to_have_text("Plans: Choose 1")
    expect(phone.get_by_label("I would order nothing")).to_have_count(0)
    expect(phone.locator(".item").first).to_contain_text("For mail and browsing")
    expect(phone.locator(".item").nth(1)).to_contain_text(f"speed: {offers[1]['features']['speed']}")
    for item in ("Fast", "TV"):
        phone.get_by_role("checkbox", name=item).check()
    phone.get_by_role("button", name="One more: SIM card").click(click_count=3)
    press(phone, "One fewer: SIM card")
    prices = np.array([each["price"] for each in offers])
    expect(phone.locator(".total strong")).to_have_text(f"${0.9 * prices @ [0, 1, 0, 1, 0, 2] - 3:.2f}")
    assert_accessible(phone)
    press(phone, "Next")
    expect(phone.locator("main")).to_contain_text("Your answers have been saved")

    live_site.admin.post("/api/v1/surveys/1/study")
    with live_site.database.begin() as session:
        study = load_answers(session, 1)
    assert study.tasks.chosen.tolist() == [[0, 1, 0, 1, 0, 2]]
    assert study.tasks.features[0, 1, 1] == float(offers[1]["features"]["speed"])
    assert (len(study.menu.discounts), study.menu.items[1].cost) == (2, 12)

    rolls = random.Random(0)
    taps = [(each.name, rolls.randint(0, each.max_quantity)) for each in rolls.choices(study.menu.items, k=3000)]
    orders, totals, may_be_sent = map(np.array, zip(*phone.evaluate(WALK, [offers, taps]), strict=True))
    np.testing.assert_allclose(totals, study.menu.order_prices(prices, orders))
    np.testing.assert_array_equal(may_be_sent, keeps_rules(study.menu, prices, orders))
    # Either of our plans goes with TV, streaming or neither, and the rival's with neither. Each has 0 to 4 cards.
    assert len(np.unique(orders[may_be_sent], axis=0)) == (2 * 3 + 1) * 5
