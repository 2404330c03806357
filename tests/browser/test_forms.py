"""What every form, download and message of the app has in common."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.simulator_page import CAFE, PHONES, press, share, simulator_of

STUDY_PAGES = ("", "/cleaning", "/fits", "/comparisons", "/simulator")
PAGES = [
    *(f"/studies/{study}{page}" for study in (CAFE, PHONES) for page in STUDY_PAGES),
    *(f"/fits/{CAFE}", "/designs/new", "/designs/new?kind=menu", "/users", "/account"),
]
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


def test_every_form_puts_its_errors_beside_its_fields_in_plain_words(visit):
    page, spoiled, faults = visit("/studies", "admin"), 0, []
    for path in PAGES:
        page.goto(path)
        for form in page.locator("main form:not([method])").all():
            if not form.evaluate(SPOIL):
                continue
            spoiled += 1
            expect(form).not_to_have_attribute("aria-busy", "true")
            messages = form.locator(".field-error, .form-error").all_inner_texts()
            if not form.locator(".field-error:visible").count() or any(map(RAW.search, messages)):
                name = form.evaluate("(form) => form.getAttribute('id') ?? form.closest('[id]').id")
                faults.append((path, name, [text[:120] for text in messages]))
    assert not faults
    assert spoiled >= 2 * len(PAGES) - 5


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
