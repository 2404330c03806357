from playwright.sync_api import expect

PASSWORD = "a long enough password"


def test_an_admin_invites_a_viewer_who_sees_one_study_and_makes_a_token(live_site, page, open_page):
    live_site.add_study(name="Lunch")
    live_site.add_study(name="Dinner")
    page.goto("/users")
    page.get_by_role("button", name="Add user").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Email").fill("admin@example.com")
    dialog.get_by_label("Lunch").check()
    dialog.get_by_role("button", name="Add and get link").click()
    expect(dialog).to_contain_text("already has an account")
    dialog.get_by_label("Email").fill("marketer@example.com")
    dialog.get_by_role("button", name="Add and get link").click()
    expect(page.locator("#secret")).to_be_visible()

    guest = open_page(live_site.url)
    guest.goto(page.locator("#secret pre").inner_text())
    guest.get_by_label("Password").fill(PASSWORD)
    guest.get_by_role("button", name="Save and sign in").dblclick(delay=60)
    expect(guest.locator("body")).to_contain_text("Lunch")
    assert "Dinner" not in guest.content()

    guest.get_by_role("button", name="Sign out").click()
    guest.wait_for_url("**/sign-in")
    guest.goto("/account?from=mail#view=kept")
    guest.get_by_label("Email").fill("marketer@example.com")
    for password in ("not the password", PASSWORD):
        guest.get_by_label("Password").fill(password)
        with guest.expect_event("load"):
            guest.get_by_role("button", name="Sign in").click()
    expect(guest).to_have_url(f"{live_site.url}/account?from=mail#view=kept")
    guest.get_by_role("button", name="New token").click()
    guest.get_by_label("What is it for?").fill("Dashboard")
    guest.get_by_role("button", name="Create token").click()
    expect(guest.locator("#secret")).to_be_visible()
    headers = {"Authorization": f"Bearer {guest.locator('#secret pre').inner_text()}"}
    assert live_site.anonymous.get("/api/v1/me", headers=headers).json()["email"] == "marketer@example.com"
    page.goto("/audit")
    expect(page.get_by_role("row", name="Password set")).to_contain_text("marketer@example.com")


def edit(page, email):
    page.get_by_role("row", name=email).get_by_role("button", name="Edit").click()
    return page.get_by_role("dialog")


def save(dialog):
    """What the page sent, once it has reloaded."""
    with dialog.page.expect_event("load"), dialog.page.expect_request("**/api/v1/users/*") as request:
        dialog.get_by_role("button", name="Save").click()
    return request.value.post_data_json


def test_an_edit_of_a_user_holds_only_what_was_saved_and_never_undoes_another(live_site, page, open_page):
    live_site.user("viewer")
    _, copy = live_site.add_study(name="Lunch"), live_site.add_study(name="Lunch")
    page.goto("/users")
    dialog = edit(page, "viewer@example.com")
    dialog.get_by_label("Role").select_option("admin")
    dialog.get_by_role("button", name="Cancel").click()
    edit(page, "viewer@example.com").get_by_label("Name").fill("Sam")
    dialog.get_by_label(f"Lunch (study {copy},").check()
    assert save(dialog) == {"name": "Sam", "study_ids": [copy], "version": 1}

    leaver = live_site.client("admin", "leaver")
    invitation = leaver.post("/api/v1/users", json={"email": "friend@example.com", "role": "admin"}).json()
    stale = open_page(live_site.url, live_site)
    for each in (page, stale):
        each.goto("/users")
    edit(page, "leaver@example.com").get_by_label("Role").select_option("viewer")
    save(dialog)
    edit(stale, "leaver@example.com").get_by_label("Name").fill("Renamed")
    stale.get_by_role("button", name="Save").click()
    expect(stale.get_by_role("dialog")).to_contain_text("Someone has changed leaver@example.com")
    assert leaver.get("/api/v1/me").json()["role"] == "viewer"
    stale.goto(f"/password/{invitation['link'].rpartition('/')[2]}")
    expect(stale.locator("main")).to_contain_text("ask an admin for a new link")

    live_site.admin.post(f"/api/v1/users/{invitation['id']}/password-reset")
    page.goto("/audit")
    expect(page.get_by_role("row", name="Password reset")).to_contain_text("friend@example.com")
    expect(page.get_by_role("row", name="Invitation withdrawn")).to_contain_text("made by leaver@example.com")
    expect(page.get_by_role("row", name="viewer@example.com: Sam")).to_contain_text(f"viewer of “Lunch (study {copy},")


def test_a_link_hides_costs_unless_they_are_ticked_and_ends_for_good_with_its_makers_access(
    furnish, live_site, open_page
):
    furnish(live_site)
    maker, guest = open_page(live_site.url, live_site, "viewer"), open_page(live_site.url)
    maker.goto("/studies/1/simulator")
    for with_costs in (True, False):
        maker.get_by_role("button", name="Share", exact=True).click()
        if with_costs:
            maker.get_by_label("Show costs and profit").check()
        maker.get_by_role("button", name="Create link").click()
        expect(maker.locator("#issued")).to_be_visible()
        guest.goto(maker.locator("#issued input").input_value())
        expect(guest.locator(".paper[data-ready]")).to_contain_text("Revenue")
        assert ("Profit" in guest.locator(".paper").inner_text()) == with_costs
        maker.keyboard.press("Escape")

    for study_ids in ([], [1]):
        live_site.admin.patch(f"/api/v1/users/{live_site.user('viewer').id}", json={"study_ids": study_ids})
        assert live_site.admin.get("/api/v1/studies/1/links").json()["items"] == []
        guest.reload()
        expect(guest.locator("main")).to_contain_text("expired or been revoked")
