from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.accounts.passwords import MAX_FAILURES_OF_PAIR, THROTTLE_MINUTES
from app.accounts.rows import SignInAttempt, Token, User
from app.accounts.users import setup_link
from app.database import now

PASSWORD = "crème brûlée 42"
ADMIN = {"email": " First@Example.com ", "name": "First", "password": PASSWORD}


def invited(site, **fields):
    """A browser in which a new user has just chosen a password."""
    invitation = site.admin.post("/api/v1/users", json={"email": "new@example.com"} | fields).json()
    browser = site.client()
    assert browser.post(invitation["link"], data={"password": PASSWORD}).status_code == 303
    return browser, invitation


def sign_in(browser, password=PASSWORD, **fields):
    return browser.post("/sign-in", data={"email": "new@example.com", "password": password} | fields)


def test_the_setup_link_creates_one_admin_and_then_every_such_link_is_dead(site):
    with site.database.begin() as session:
        link, link_of_next_start = setup_link(session), setup_link(session)
    browser = site.anonymous
    assert browser.post("/setup/another", data=ADMIN).status_code == 404
    assert "at least 10 characters" in browser.post(link, data=ADMIN | {"password": "short"}).text
    assert browser.post(link, data=ADMIN).status_code == 303
    me = browser.get("/api/v1/me").json()
    assert (me["email"], me["role"]) == ("first@example.com", "admin")
    for spent in (link, link_of_next_start):
        assert site.client().post(spent, data=ADMIN | {"email": "second@example.com"}).status_code == 404
    with site.database.begin() as session:
        assert setup_link(session) is None
        assert session.scalars(select(User.password_hash)).one().startswith("$argon2id$")


def test_an_invitation_works_once_and_signing_out_ends_the_session(site):
    browser, invitation = invited(site)
    assert site.client().get(invitation["link"]).status_code == 404
    cookies = dict(browser.cookies)
    assert browser.get("/account").status_code == 200
    browser.post("/sign-out")
    browser.cookies.update(cookies)
    assert browser.get("/account").headers["location"] == "/sign-in?next=%2Faccount"

    assert sign_in(browser, "not the password").status_code == 422
    response = sign_in(browser, "cre\u0300me bru\u0302le\u0301e 42", next="/account", email="NEW@example.com")
    assert response.headers["location"] == "/account"
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))


def test_signing_in_leads_only_to_this_site_and_the_cookie_is_secure_over_https(sqlite_site):
    browser, _ = invited(sqlite_site)
    for elsewhere in ("//example.com", "https://example.com"):
        assert sign_in(browser, next=elsewhere).headers["location"] == "/"
    browser.base_url = "https://testserver"
    assert "Secure" in sign_in(browser).headers["set-cookie"]


def test_guessing_is_stopped_for_a_while(site):
    browser, _ = invited(site)
    with site.database.begin() as session:
        earlier = [{"email": "new@example.com", "address": "testclient"}] * (MAX_FAILURES_OF_PAIR - 1)
        session.add_all(SignInAttempt(**attempt) for attempt in earlier)
    assert sign_in(browser, "wrong").status_code == 422
    assert sign_in(browser).status_code == 429
    with site.database.begin() as session:
        session.execute(update(SignInAttempt).values(created_at=now() - timedelta(minutes=THROTTLE_MINUTES + 1)))
    assert sign_in(browser).status_code == 303


def test_changing_a_password_needs_the_old_one_and_signs_out_other_browsers(site):
    browser, _ = invited(site)
    sign_in(other := site.client())
    change = {"current_password": "wrong", "new_password": "a better password"}
    assert browser.put("/api/v1/me/password", json=change).json()["error"]["problems"][0]["field"] == "current_password"
    assert browser.put("/api/v1/me/password", json=change | {"current_password": PASSWORD}).status_code == 204
    assert browser.get("/api/v1/me").status_code == 200
    assert other.get("/api/v1/me").status_code == 401
    assert sign_in(other, "a better password").status_code == 303


def test_a_reset_takes_away_the_password_sessions_and_tokens(site):
    browser, invitation = invited(site)
    token = browser.post("/api/v1/me/tokens", json={"name": "Script"}).json()["token"]
    link = site.admin.post(f"/api/v1/users/{invitation['id']}/password-reset").json()["link"]
    assert browser.get("/api/v1/me").status_code == 401
    assert browser.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert sign_in(browser).status_code == 422
    assert browser.post(link, data={"password": "a second password"}).status_code == 303


def test_tokens_are_stored_hashed_and_end_when_revoked_or_expired(site):
    first, second = (site.viewer.post("/api/v1/me/tokens", json={"name": "A", "days": 1}).json() for _ in range(2))

    def status(token):
        return site.anonymous.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code

    assert status(first["token"]) == status(second["token"]) == 200
    assert status(site.secret("session", "viewer")) == 401
    assert first["token"] not in site.viewer.get("/api/v1/me/tokens").text
    assert site.analyst.delete(f"/api/v1/me/tokens/{first['id']}").status_code == 404
    assert site.viewer.delete(f"/api/v1/me/tokens/{first['id']}").status_code == 204
    with site.database.begin() as session:
        assert second["token"] not in str(session.execute(select(Token.__table__)).all())
        session.execute(update(Token).where(Token.id == second["id"]).values(expires_at=now()))
    assert status(first["token"]) == status(second["token"]) == 401


def test_an_admin_changes_roles_and_grants_but_cannot_lock_themselves_out(site):
    lunch, dinner = site.add_study(name="Lunch"), site.add_study(name="<b>Dinner</b>")
    browser, user = invited(site, study_ids=[lunch])
    url = f"/api/v1/users/{user['id']}"
    assert site.admin.patch(url, json={"study_ids": [dinner]}).json()["study_ids"] == [dinner]
    assert [browser.get(f"/api/v1/studies/{study}").status_code for study in (lunch, dinner)] == [404, 200]
    assert "&lt;b&gt;Dinner" in site.admin.get("/users").text
    assert site.admin.patch(url, json={"role": "admin", "study_ids": [999]}).status_code == 422
    assert browser.get("/api/v1/me").json()["role"] == "viewer"

    own = f"/api/v1/users/{site.user('admin').id}"
    assert site.admin.patch(own, json={"role": "viewer"}).status_code == site.admin.delete(own).status_code == 422
    assert site.admin.delete(url).status_code == 204
    assert browser.get("/api/v1/me").status_code == 401


@pytest.mark.parametrize("email", ["ADMIN@example.com", "nobody", "a b@example.com", "a\0@example.com"])
def test_a_taken_or_malformed_address_is_refused(sqlite_site, email):
    error = sqlite_site.admin.post("/api/v1/users", json={"email": email}).json()["error"]
    assert (error["status"], error["problems"][0]["field"]) == (422, "email")


def test_an_edit_of_a_user_who_has_changed_since_is_refused(site):
    url = f"/api/v1/users/{site.user('analyst').id}"
    version = site.admin.get(url).json()["version"]
    assert site.admin.patch(url, json={"role": "viewer", "version": version}).json()["version"] == version + 1
    assert site.admin.patch(url, json={"role": "analyst", "version": version}).status_code == 409
    assert site.admin.patch(url, json={"name": "Sam"}).json()["role"] == "viewer"


def test_of_two_admins_who_demote_each_other_at_once_one_stays(site):
    clients = {name: site.client("admin", name) for name in ("first", "second")}

    def demote(name, other):
        return clients[name].patch(f"/api/v1/users/{site.user('admin', other).id}", json={"role": "viewer"}).status_code

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(demote, clients, reversed(clients))) == [200, 403]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [("DELETE", "", None), ("PATCH", "", {"role": "analyst"}), ("POST", "/password-reset", None)],
)
def test_the_links_that_an_admin_handed_out_end_with_their_access(sqlite_site, method, path, body):
    site, leaver = sqlite_site, sqlite_site.client("admin", "leaver")
    links = [
        leaver.post("/api/v1/users", json={"email": "friend@example.com", "role": "admin"}),
        leaver.post(f"/api/v1/users/{site.user('analyst').id}/password-reset"),
        site.admin.post("/api/v1/users", json={"email": "other@example.com"}),
    ]
    site.admin.request(method, f"/api/v1/users/{site.user('admin', 'leaver').id}{path}", json=body).raise_for_status()
    assert [site.anonymous.get(link.json()["link"]).status_code for link in links] == [404, 404, 200]
