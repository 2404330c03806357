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
    guest.get_by_role("button", name="Save and sign in").click()
    expect(guest.locator("body")).to_contain_text("Lunch")
    assert "Dinner" not in guest.content()

    guest.get_by_role("button", name="Sign out").click()
    guest.wait_for_url("**/sign-in")
    guest.goto("/account")
    guest.get_by_label("Email").fill("marketer@example.com")
    guest.get_by_label("Password").fill(PASSWORD)
    guest.get_by_role("button", name="Sign in").click()
    guest.get_by_role("button", name="New token").click()
    guest.get_by_label("What is it for?").fill("Dashboard")
    guest.get_by_role("button", name="Create token").click()
    expect(guest.locator("#secret")).to_be_visible()
    headers = {"Authorization": f"Bearer {guest.locator('#secret pre').inner_text()}"}
    assert live_site.anonymous.get("/api/v1/me", headers=headers).json()["email"] == "marketer@example.com"
