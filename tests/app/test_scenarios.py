import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import delete, update

from app.accounts.rows import Grant
from app.database import now
from app.scenarios.rows import ShareLink
from app.studies.rows import ItemRow
from tests.support.furnished import furnish_pick_one

SCENARIOS, LINKS = "/api/v1/studies/1/scenarios", "/api/v1/fits/1/links"
DEARER = {"name": "Dearer", "content": {"prices": {"Latte": 4.2}}}


@pytest.fixture
def cafe(furnish, site):
    return furnish(site)


def test_a_scenario_is_saved_copied_renamed_and_deleted(cafe):
    client = cafe.viewer
    url = f"/api/v1/scenarios/{client.post(SCENARIOS, json=DEARER).json()['id']}"
    assert client.post(SCENARIOS, json=DEARER).json()["error"]["problems"][0]["field"] == "name"
    for content in ({"prices": {"Tea": 1}}, {"prices": {"Latte": -1}}, {"price": {}}):
        assert client.post(SCENARIOS, json={"name": "Bad", "content": content}).status_code == 422
    copy = cafe.analyst.post(f"{url}/duplicate").json()
    assert (copy["name"], copy["content"]["prices"], copy["saved_by"]) == ("Dearer (2)", {"Latte": 4.2}, "analyst")
    renamed = client.patch(url, json={"version": 1, "name": "Plan A"}).json()
    assert (renamed["version"], renamed["content"]) == (2, copy["content"])
    assert client.delete(f"/api/v1/scenarios/{copy['id']}?version=1").status_code == 403
    assert cafe.client("viewer", "stranger").get(url).status_code == 404
    assert client.delete(f"{url}?version=1").status_code == 409
    assert client.delete(f"{url}?version=2").status_code == 204
    assert [each["name"] for each in client.get(SCENARIOS).json()["items"]] == ["Dearer (2)"]


def test_of_several_who_save_at_once_one_wins_and_the_rest_are_told(cafe):
    url = f"/api/v1/scenarios/{cafe.viewer.post(SCENARIOS, json=DEARER).json()['id']}"
    clients = [cafe.client("analyst", f"person{number}") for number in range(5)]

    def save(number):
        return clients[number].patch(url, json={"version": 1, "content": {"prices": {"Latte": number}}})

    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(save, range(5)))
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409, 409]
    winner = next(number for number, answer in enumerate(answers) if answer.status_code == 200)
    assert cafe.viewer.get(url).json()["content"]["prices"] == {"Latte": winner}
    assert f"person{winner} saved" in answers[winner - 1].json()["error"]["message"]


def report_in(page):
    return json.loads(page.split('id="report">')[1].split("</script>")[0])


def test_a_link_shows_totals_only_and_ends_by_revoking_expiry_or_lost_access(cafe, basket_fit):
    def works(link):
        return cafe.anonymous.get(link["url"]).status_code == 200

    asked = DEARER | {"days": 1, "with_costs": True}
    revoked, expired, orphaned = (cafe.viewer.post(LINKS, json=asked).json() for _ in range(3))
    page = cafe.anonymous.get(revoked["url"]).text
    assert report_in(page)["forecast"] == cafe.viewer.post("/api/v1/fits/1/simulate", json=DEARER["content"]).json()
    assert not any(f'"{person}"' in page for person in basket_fit.respondents.ids)
    assert "url" not in cafe.viewer.get("/api/v1/studies/1/links").json()["items"][0]
    cafe.grant(1, "colleague")
    assert cafe.client("viewer", "colleague").delete(f"/api/v1/links/{revoked['id']}").status_code == 404
    cafe.viewer.delete(f"/api/v1/links/{revoked['id']}").raise_for_status()
    with cafe.database.begin() as session:
        session.execute(update(ShareLink).filter_by(id=expired["id"]).values(expires_at=now()))
    assert [works(each) for each in (revoked, expired, orphaned)] == [False, False, True]
    with cafe.database.begin() as session:
        session.execute(delete(Grant))
    assert not works(orphaned)
    assert cafe.admin.get("/api/v1/studies/1/links").json()["items"] == []


def test_a_links_report_is_the_same_whatever_the_costs_are(furnish, sqlite_site):
    def shared(fit, content, **options):
        link = site.viewer.post(f"/api/v1/fits/{fit}/links", json={"name": "Plan", "content": content} | options)
        return report_in(site.anonymous.get(link.json()["url"]).text)

    def market(cost):
        products = [each | {"cost": cost} for each in example["products"]]
        lineup = {"products": products, "level_costs": {"size": {"M": cost}}}
        return lineup | {"base": lineup}

    site = furnish(sqlite_site)
    before = shared(1, {"costs": {"Latte": 9}})
    with site.database.begin() as session:
        session.execute(update(ItemRow).values(cost=2 * ItemRow.cost))
    assert shared(1, {}) == before != shared(1, {}, with_costs=True)

    fit = furnish_pick_one(site).fit_id
    example = site.viewer.get(f"/api/v1/fits/{fit}/market").json()["example"]
    assert shared(fit, market(1)) == shared(fit, market(99)) != shared(fit, market(1), with_costs=True)


def test_a_handful_of_respondents_cannot_be_shared(furnish, sqlite_site):
    content = {"segment": {"age": ["30 to 49"], "loyalty card": ["Yes"]}}
    answer = furnish(sqlite_site).viewer.post(LINKS, json={"name": "Few", "content": content})
    assert "at least 10 respondents" in answer.json()["error"]["message"]
