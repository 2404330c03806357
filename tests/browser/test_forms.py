"""What every form, download and message of the app has in common."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.services import wait_until
from tests.support.simulator_page import CAFE, PHONES, press, share, simulator_of
from tests.support.uploads import template

STUDY_PAGES = ("", "/cleaning", "/fits", "/comparisons", "/simulator")
PAGES = [
    *(f"/studies/{study}{page}" for study in (CAFE, PHONES) for page in STUDY_PAGES),
    *(f"/fits/{CAFE}", "/designs/new", "/designs/new?kind=menu", "/users", "/account"),
]
DESIGN = b"version,task,concept,size\n1,1,1,S\n1,1,2,L\n1,2,1,L\n1,2,2,S\n"
RAW = re.compile(
    r"\b[a-z_]+\.[a-z_]+(\.\w+)*:|\b[a-z]+_[a-z_]+:|\w\.\d+:|should (be|have|match)|Field required|Unprocessable"
    r"|Value error|undefined|\[object|NaN|The server (answered|failed)"
)
# Shows a form, gives each of its fields a value that nothing accepts, and sends it past the browser's own checks.
SPOIL = """(form) => {
    const dialog = form.closest("dialog"), panel = form.closest("[role=tabpanel]");
    document.querySelector("dialog[open]")?.close();
    if (panel) document.getElementById(`${panel.id}-tab`).click();
    if (dialog) document.querySelector(`[data-open="${dialog.id}"], [aria-controls="${dialog.id}"]`)?.click();
    if (dialog && !dialog.open) dialog.showModal();
    for (const details of form.querySelectorAll("details")) details.open = true;
    const fields = [...form.elements].filter((field) => field.checkVisibility() && !field.readOnly && !field.disabled
        && ["text", "number", "email", "textarea"].includes(field.type));
    for (const field of fields) {
        field.value = field.type === "number" ? "-1.5" : `x\\t${"x".repeat(6000)}\\0`;
        field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    form.noValidate = true;
    if (fields.length) form.requestSubmit();
    return fields.length;
}"""


def faults_in(form):
    """Nothing if a spoiled form has an error beside a field, and no raw message."""
    expect(form).not_to_have_attribute("aria-busy", "true")
    messages = form.locator(".field-error, .form-error").all_inner_texts()
    if form.locator(".field-error:visible").count() and not any(map(RAW.search, messages)):
        return []
    name = form.evaluate("(form) => form.getAttribute('id') ?? form.closest('[id]').id")
    return [(form.page.url, name, [text[:120] for text in messages])]


def test_every_form_puts_its_errors_beside_its_fields_in_plain_words(visit, shared_site):
    design = shared_site.admin.post("/api/v1/design-uploads", files={"design": ("design.csv", DESIGN)})
    wait_until(lambda: shared_site.admin.get(f"/api/v1/designs/{design.json()['id']}/evaluation").is_success)
    page, spoiled, faults = visit("/studies", "admin"), 0, []
    for path in (*PAGES, f"/designs/{design.raise_for_status().json()['id']}"):
        page.goto(path)
        for form in page.locator("main form:not([method]), main form[data-api]").all():
            if form.evaluate(SPOIL):
                spoiled += 1
                faults += faults_in(form)
    assert not faults
    assert spoiled >= 2 * len(PAGES) - 5


def test_the_import_page_puts_its_errors_beside_its_fields(visit):
    page, (name, data) = visit("/imports/new", "admin"), template("menu-tasks")["responses"]
    page.get_by_label("Responses file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": data})
    press(page, "Check the files")
    expect(page.locator("#confirmation")).to_be_visible()
    assert page.locator("#confirmation").evaluate(SPOIL)
    expect(page.locator("#confirmation .field-error").first).to_be_visible()
    assert not faults_in(page.locator("#confirmation"))
    # The mapping is checked as each field is left.
    for text in ("nobody", "x" * 6000):
        with page.expect_response("**/check"):
            page.get_by_label("Respondent id").fill(text)
            page.keyboard.press("Tab")
        expect(page.locator("#wizard")).not_to_have_attribute("aria-busy", "true")
        assert not faults_in(page.locator("#mapping"))


def test_a_form_of_ticks_asks_for_one(visit):
    page = visit(f"/studies/{CAFE}/respondents", "admin")
    press(page, "Delete variables")
    press(page, "Delete for good")
    expect(page.locator("#delete-variables .field-error")).to_be_visible()
    assert not faults_in(page.locator("#delete-variables form"))


def test_the_forms_before_signing_in_answer_in_plain_words(visit, shared_site):
    for path in ("/sign-in", f"/password/{shared_site.secret('password', 'viewer', 'invited')}"):
        page = visit(path, None)
        page.get_by_label("Password").fill("x")
        with page.expect_navigation():
            page.locator("main form").evaluate("(form) => form.submit()")
        message = page.locator("main .field-error, main .notice.bad")
        expect(message).to_contain_text(re.compile("password|characters"))
        assert not RAW.search(message.inner_text())


def test_a_file_that_changed_on_disk_is_named_and_can_be_chosen_again(visit, tmp_path):
    page, file = visit("/designs", "analyst"), tmp_path / "design.csv"
    page.locator("[data-open=upload]").click()
    field = page.get_by_label("Design file", exact=True)
    file.write_text("faulty")
    field.set_input_files(file)
    press(page, "Evaluate")
    expect(page.locator(".form-error")).to_contain_text("no rows")
    file.write_text("corrected")
    os.utime(file, (0, 1_000_000))
    press(page, "Evaluate")
    expect(page.locator(".field-error")).to_contain_text("“design.csv” has changed on disk")
    expect(field).to_have_value("")


@pytest.mark.parametrize("path", [simulator_of(CAFE), f"/studies/{PHONES}/insights"])
def test_a_failed_export_is_a_message_on_top_of_the_page(visit, path):
    page = visit(path)
    page.route("**/*.xlsx*", lambda route: route.fulfill(status=409, json={"error": {"message": "Not now."}}))
    if "simulator" in path:
        share(page)
        press(page, "Excel workbook")
    else:
        page.get_by_role("link", name="Download").click()
    expect(page.locator(".toasts:popover-open")).to_have_text("Not now.")
    assert page.url.endswith(path)
