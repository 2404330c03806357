"""Names that hold markup and formulas stay text, wherever they are shown."""

import csv
import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.processes import read_url, running
from tests.support.routes import AWKWARD, addresses, routes

KINDS = ("menu", "pick-one")


def readable(site, kind):
    ids = site.ids[kind] | {"secret": site.ids[kind]["link_secret"]}
    paths = [route.removeprefix("GET ") for route in routes(site.app) if route.startswith("GET ")]
    return [address for path in paths for address in addresses(path, ids)]


@pytest.mark.parametrize("kind", KINDS)
def test_in_pages_file_names_and_spreadsheets(full_site, kind):
    seen, fit = set(), f"/api/v1/fits/{full_site.ids[kind]['fit_id']}"
    with full_site.admin as client:
        responses = [client.get(address) for address in readable(full_site, kind)]
        responses += [client.post(f"{fit}/simulate/export.{format}", json={}) for format in ("csv", "xlsx")]
    for response in responses:
        assert response.status_code < 500, response.url
        media = response.headers.get("content-type", "")
        if disposition := response.headers.get("content-disposition"):
            assert re.fullmatch(r"attachment; filename\*=UTF-8''[\w.%-]+", disposition)
            assert not re.search("%22|%2F|%3C", disposition)
        if "html" in media:
            assert "<b id=loose>" not in response.text, response.url
            texts = [response.text.replace("&lt;", "<").replace("&gt;", ">")]
        elif "csv" in media:
            texts = [cell for row in csv.reader(io.StringIO(response.content.decode("utf-8-sig"))) for cell in row]
            assert not any(text.startswith("=") for text in texts), response.url
        elif "spreadsheet" in media:
            cells = [
                cell for sheet in openpyxl.load_workbook(io.BytesIO(response.content)) for row in sheet for cell in row
            ]
            assert not any(cell.data_type == "f" for cell in cells), response.url
            texts = [str(cell.value) for cell in cells]
        else:
            continue
        if any("<b id=loose>" in text for text in texts):
            seen.add(media)
    assert len(seen) == 3


def test_in_what_scripts_and_charts_draw(full_site, open_page):
    full_site.admin.post(f"/api/v1/jobs/{full_site.ids['menu']['job_id']}/cancel")
    pages = {
        address: None
        for kind in KINDS
        for address in readable(full_site, kind)
        if re.fullmatch(r"/(studies/\d+/(simulator|insights|(level-)?counts)|(fits|designs|comparisons)/\d+)", address)
        and full_site.admin.get(address).status_code == 200
    }
    with running(full_site.settings.model_copy(update={"job_threads": 1}), "serve", "--port", "0") as server:
        page = open_page(read_url(server), full_site)
        for address in pages:
            page.goto(address, wait_until="networkidle")
            expect(page.locator("body")).to_contain_text(AWKWARD)
            expect(page.locator("#loose")).to_have_count(0, timeout=1)
        page.close()
