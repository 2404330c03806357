import json

import pytest
from playwright.sync_api import expect

API = "/api/v1/designs"
SPEC = {"tasks": 6, "versions": 2, "concepts": 2, "effort": 0.01, "attributes": {"x": ["a", "b"], "y": ["c", "d", "e"]}}
MENU = b"item,section,base_price,requires\nSmall,Drinks,2,\nLarge,Drinks,2.3,\nCream,Drinks,0.5,Large\nBun,Food,3,\n"


def test_a_design_from_request_to_deletion(site):
    client = site.analyst
    queued = client.post(API, json={"name": "Phones", "spec": SPEC})
    assert queued.status_code == 202
    url = f"{API}/{queued.json()['id']}"
    assert client.get(f"{url}/file").status_code == 409
    site.run_jobs()
    assert client.get(url).json()["job"]["state"] == "done"
    assert client.get(f"{url}/evaluation").json()["balance"][1]["counts"] == [8, 8, 8]
    few, many = (client.get(f"{url}/precision?respondents={count}").json()["effects"][0] for count in (100, 400))
    assert few["standard_error"] == pytest.approx(2 * many["standard_error"])
    rows = client.get(f"{url}/file").text.splitlines()
    assert client.get(f"{url}/tasks?version=2").json()[0]["profiles"] == [row.split(",")[3:] for row in rows[13:15]]
    assert client.get(f"{url}/tasks?version=3").status_code == 422

    workbook = client.get(f"{url}/file?format=xlsx&layout=sawtooth").content
    files = {"design": ("Theirs.xlsx", workbook), "spec": ("spec.json", client.get(f"{url}/spec").content)}
    uploaded = client.post("/api/v1/design-uploads", files=files).json()
    site.run_jobs()
    assert client.get(f"{API}/{uploaded['id']}/evaluation").json() == client.get(f"{url}/evaluation").json()
    assert client.get(f"{url}/comparison?against={uploaded['id']}").json()["relative_efficiency"] == pytest.approx(1)

    assert client.patch(url, json={"name": "Tablets"}).json()["name"] == "Tablets"
    assert client.delete(url).status_code == 204
    assert [each["name"] for each in client.get(API).json()["items"]] == ["Theirs"]


def test_an_impossible_spec_queues_nothing(sqlite_site):
    refused = sqlite_site.analyst.post(API, json={"spec": SPEC | {"tasks": 1}})
    assert refused.status_code == 422
    assert refused.json()["error"]["problems"][0]["field"] == "tasks"
    assert sqlite_site.analyst.get("/api/v1/jobs").json()["total"] == 0


def test_designs_are_for_analysts(sqlite_site):
    number = sqlite_site.analyst.post(API, json={"spec": SPEC}).json()["id"]
    for path in (API, f"{API}/{number}/spec", "/designs", "/designs/new", f"/designs/{number}"):
        assert sqlite_site.viewer.get(path).status_code == 403
    assert sqlite_site.viewer.post(API, json={"spec": SPEC}).status_code == 403
    assert sqlite_site.anonymous.get(API).status_code == 401


def test_both_kinds_of_design_in_the_browser(page, live_site):
    page.goto("/designs")
    page.get_by_role("link", name="New pick-one design").click()
    page.get_by_role("button", name="Add an attribute").click()
    attributes = {"Brand": "<b>Acme</b>\nBolt\nCore", "Battery": "1 day\n2 days", "Price": "$200\n$300\n$400"}
    for number, (name, levels) in enumerate(attributes.items(), 1):
        row = page.get_by_role("group", name=f"Attribute {number}")
        row.get_by_label("Attribute", exact=True).fill(name)
        row.get_by_label("Levels").fill(levels)
    row.get_by_label("Numeric").check()
    row.get_by_label("Preference").select_option(label="Lower is better")
    page.get_by_label("Versions").fill("1")
    page.get_by_label("Tasks for each respondent").fill("1")
    expect(page.locator("#verdict")).to_contain_text("Use at least 2 tasks")
    page.get_by_label("Tasks for each respondent").fill("8")
    page.get_by_text("Prohibitions, interactions and fixed tasks").click()
    page.get_by_role("button", name="Add a prohibition").click()
    page.get_by_label("Prohibited level").first.select_option(label="Brand: Core")
    page.get_by_label("Prohibited level").last.select_option(label="Price: $200")
    page.get_by_text("Search", exact=True).click()
    page.get_by_label("Effort").fill("0.01")
    expect(page.locator("#verdict")).to_have_text("8 tasks in all, to estimate 4 parameters.")
    page.get_by_role("button", name="Generate design").click()

    expect(page.locator("#place")).to_have_text("Task 1 of 8")
    expect(page.locator(".level-counts").first).to_contain_text("<b>Acme</b>")
    page.get_by_role("button", name="Next").click()
    second = live_site.admin.get(f"{API}/1/tasks").json()[1]
    expect(page.locator("#task tbody tr").first.locator("td")).to_have_text([each[0] for each in second["profiles"]])
    page.get_by_label("Largest standard error wanted").fill("0.2")
    needed = live_site.admin.get(f"{API}/1/precision?target=0.2").json()["respondents_needed"]
    expect(page.locator("#needed")).to_contain_text(f"{needed} respondents")
    spec = live_site.admin.get(f"{API}/1/spec").json()
    assert spec["prohibitions"] == [{"Brand": ["Core"], "Price": ["$200"]}]
    assert spec["prior"]["beliefs"]["Price"]["order"] == "falling"

    fixed = [{"Brand": "Bolt", "Battery": "1 day", "Price": price} for price in ("$200", "$300", "$400")]
    spec |= {"fixed_tasks": [fixed], "interactions": [["Battery", "Price"]], "none_option": True}
    spec["prior"] = dict.fromkeys(spec["prior"]) | {"mean": [0.1, 0, 0, -0.01, 0, 0], "sd": 0.3}
    page.get_by_role("link", name="Edit a copy").click()
    expect(page.locator("#verdict")).to_contain_text("4 parameters")
    page.get_by_role("button", name="Load a spec file").click()
    file = {"name": "spec.json", "mimeType": "application/json", "buffer": json.dumps(spec).encode()}
    page.get_by_label("Spec file", exact=True).set_input_files(file)
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#verdict")).to_contain_text("6 parameters")
    page.get_by_role("button", name="Generate design").click()
    expect(page.locator("#task")).to_contain_text("None of these")
    assert live_site.admin.get(f"{API}/2/spec").json() == spec

    page.goto("/designs/new?kind=menu")
    page.get_by_label("Menu file").set_input_files({"name": "menu.csv", "mimeType": "text/csv", "buffer": MENU})
    page.get_by_label("Prices of Bun").fill("2,50 | 3 | 3,50")
    page.get_by_label("Percent of tasks that show Food").fill("50")
    page.get_by_role("button", name="Add a ladder").click()
    page.get_by_label("Ladder item").first.select_option(label="Small")
    page.get_by_label("Ladder item").last.select_option(label="Large")
    page.get_by_role("button", name="Generate design").click()
    expect(page.locator("#task")).to_contain_text("What would you order?")
    expect(page.get_by_role("row", name="Bun").filter(has=page.locator(".level-counts"))).to_contain_text(
        "2.50 ×1503.00 ×1503.50 ×150"
    )
    assert live_site.admin.get(f"{API}/3/spec").json()["ladders"] == [["Small", "Large"]]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()

    page.goto("/designs")
    page.get_by_role("button", name="Evaluate a file").click()
    page.get_by_label("Design file", exact=True).set_input_files(download.value.path())
    page.get_by_role("button", name="Evaluate", exact=True).click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#compared")).to_contain_text("100.0% as efficient")


def upload(page, label, text, name="menu.csv"):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": text})


def error_beside(field):
    return field.locator("xpath=ancestor::*[self::td or contains(@class, 'field')][1]").locator(".field-error")


def test_the_forms_keep_their_errors_and_what_was_typed(page, live_site):
    page.goto("/designs/new?kind=menu")
    upload(page, "Menu file", MENU)
    expect(page.locator("#verdict")).to_contain_text("on 4 items")
    upload(page, "Menu file", MENU.replace(b"2.3", b"dear"), "faulty.csv")
    fault = error_beside(page.get_by_label("Menu file"))
    expect(fault).to_contain_text("faulty.csv, row 3, column 'base_price'")
    page.get_by_label("Versions").fill("7")
    page.get_by_role("button", name="Generate design").click()
    expect(fault).to_contain_text("faulty.csv, row 3")
    expect(page.get_by_label("Prices of Bun")).to_have_count(0)
    assert live_site.admin.get(API).json()["total"] == 0

    upload(page, "Menu file", MENU)
    page.get_by_label("Prices of Bun").fill("2 | -3")
    expect(error_beside(page.get_by_label("Prices of Bun"))).to_have_text("Enter 0 or more.")
    for _ in range(3):
        page.get_by_role("button", name="Add a ladder").click()
    for ladders_left in (2, 1):
        page.locator("#ladders").get_by_role("button", name="Remove").first.dblclick()
        expect(page.locator("#ladders > *")).to_have_count(ladders_left)
    page.get_by_label("Ladder item").last.select_option(label="Large")
    page.reload()
    expect(page.get_by_label("Prices of Bun")).to_have_value("2 | -3")
    expect(page.get_by_label("Versions")).to_have_value("7")
    page.get_by_label("Prices of Bun").fill("2 | 3")
    page.get_by_label("Ladder item").first.select_option(label="Small")
    page.get_by_role("button", name="Generate design").dblclick()
    expect(page.locator("#place")).to_contain_text("Task 1 of")
    page.go_back()
    expect(page.get_by_label("Prices of Bun")).to_have_value("2 | 3")
    assert live_site.admin.get(API).json()["total"] == 1
    assert live_site.admin.get(f"{API}/1/spec").json()["ladders"] == [["Small", "Large"]]

    page.goto("/designs/new")
    page.get_by_role("button", name="Add an attribute").click()
    for number, (name, levels) in enumerate({"Brand": "a\nb", "Size": "S\nL", "Price": "1"}.items(), 1):
        row = page.get_by_role("group", name=f"Attribute {number}")
        row.get_by_label("Attribute", exact=True).fill(name)
        row.get_by_label("Levels").fill(levels)
    row.get_by_label("Preference").select_option(label="Best to worst")
    page.get_by_role("button", name="Generate design").click()
    expect(error_beside(row.get_by_label("Levels"))).to_have_text("Give at least 2.")
    row.get_by_label("Levels").fill("1\n2")
    page.get_by_text("Prohibitions, interactions and fixed tasks").click()
    page.get_by_role("button", name="Add a prohibition").click()
    page.get_by_label("Prohibited level").first.select_option(label="Brand: b")
    expect(error_beside(page.locator("#prohibitions"))).to_have_text("Each needs two choices.")
    page.get_by_role("button", name="Add a fixed task").click()
    page.get_by_label("Size of profile 2").select_option(label="Size: L")
    page.get_by_label("Offer “None of these”").check()
    page.get_by_role("link", name="Studies").click()
    page.wait_for_url("**/studies")
    page.go_back()
    expect(row.get_by_label("Levels")).to_have_value("1\n2")
    expect(row.get_by_label("Preference")).to_have_value("falling")
    expect(page.get_by_label("Prohibited level").first).to_have_value('["Brand","b"]')
    expect(page.get_by_label("Size of profile 2")).to_have_value('["Size","L"]')
    expect(page.get_by_label("Offer “None of these”")).to_be_checked()
    page.goto("/designs")
    page.get_by_role("link", name="New pick-one design").click()
    expect(page.get_by_label("Attribute", exact=True).first).to_have_value("")


def test_a_dry_run_on_a_menu_designs_page(page, live_site):
    spec = live_site.admin.post("/api/v1/design-specs/read", files={"menu": ("menu.csv", MENU)}).json()
    live_site.admin.post(API, json={"spec": spec | {"prior": {"shares": {"bun": 0.3}}}})
    page.goto("/designs/1")
    page.get_by_text("Rough shares and price sensitivity").click()
    expect(page.get_by_label("Percent who order Bun")).to_have_value("30")
    page.get_by_label("Percent who order Large").fill("10")
    page.get_by_label("Percent who order Cream").fill("20")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#dry-run .field-error")).to_contain_text("The menu's rules do not let")
    page.get_by_label("Percent who order Cream").fill("2")
    page.get_by_label("One item").select_option("Small")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#advice")).to_contain_text("are advised")
    found = live_site.admin.get("/api/v1/jobs/2").json()["result"]
    assert found["trial"]["prior"]["shares"] == {"Large": 0.1, "Cream": 0.02, "Bun": 0.3}
    page.reload()
    expect(page.locator("#advice")).to_contain_text(f"{found['advised_respondents']:,} respondents")
    expect(page.locator("#margin-rows tr").last).to_contain_text(f"±{found['rises'][2]['margins'][0]:.1%}")
    expect(page.locator("#margins canvas")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download simulated answers").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 300 * 12
    page.get_by_label("Price rise").fill("5")
    expect(page.locator("#advice")).to_be_hidden()


@pytest.mark.parametrize(("cell", "message"), [("9", "'9'"), ("none", "'none'")])
def test_an_answer_that_the_design_lacks_is_named(sqlite_site, cell, message):
    client = sqlite_site.admin
    client.post(API, json={"spec": SPEC | {"interactions": [["x", "y"]]}})
    sqlite_site.run_jobs()
    rows = [row.split(",") for row in client.get(f"{API}/1/simulated-answers.csv?respondents=40").text.splitlines()]
    rows[7][4] = cell
    files = {"responses": ("answers.csv", "\n".join(map(",".join, rows)))}
    (problem,) = client.post("/api/v1/studies", files=files, data={"design_id": 1}).json()["error"]["problems"]
    assert (problem["file"], problem["row"], problem["column"]) == ("answers.csv", 8, "choice3")
    assert message in problem["message"]


def test_a_study_and_its_later_wave_keep_their_designs_rules(site):
    client, rules = site.admin, {"interactions": [["x", "z"]], "prohibitions": [{"x": ["a"], "y": ["c"]}]}
    attributes = SPEC["attributes"] | {"z": ["f", "g"]}
    design = client.post(API, json={"spec": SPEC | rules | {"attributes": attributes, "none_option": True}}).json()[
        "id"
    ]
    site.run_jobs()
    answers = {"responses": ("a.csv", client.get(f"{API}/{design}/simulated-answers.csv?respondents=60").content)}
    client.post("/api/v1/studies", files=answers, data={"design_id": design}).raise_for_status()
    site.run_jobs()
    study = client.get("/api/v1/studies").json()["items"][0]["id"]
    wave = {"design_id": design, "study_id": study, "repeats": "different-people"}
    client.post("/api/v1/studies", files=answers, data=wave).raise_for_status()
    site.run_jobs()
    aggregate = {"spec": {"model": "profiles", "method": "logit"}}
    fit = client.post(f"/api/v1/studies/{study}/fits", json=aggregate).json()["id"]
    site.run_jobs()
    assert client.get(f"/api/v1/fits/{fit}").json()["respondents"] == 120
    following = client.get(f"/api/v1/fits/{fit}/design-spec").json()
    assert {name: following[name] for name in rules} == rules
    assert following["none_option"]
