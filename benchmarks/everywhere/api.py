"""Every feature through the REST API, until its job is done."""

import time
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.everywhere.cases import ITEM, MENU_CHAINS, PICK_ONE_CHAINS, PRODUCT, Case, Steps


def steps(case: Case, url: str, token: str) -> Steps:
    api = httpx2.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=900)

    def get(path: str) -> Any:
        return api.get(path).raise_for_status().json()

    def post(path: str, **body: object) -> Any:
        return api.post(path, json=body).raise_for_status().json()

    def upload(path: str, fields: dict[str, str] | None = None, **files: Path) -> httpx2.Response:
        return api.post(
            path, data=fields, files={role: (each.name, each.read_bytes()) for role, each in files.items()}
        ).raise_for_status()

    def finish(job: dict[str, Any]) -> None:
        while not (job := get(f"/jobs/{job['id']}"))["finished_at"]:
            time.sleep(0.05)
        if job["state"] != "done":
            raise RuntimeError(job["error"])

    def fitted(study: str, **spec: object) -> str:
        queued = post(f"{study}/fits", spec=spec)
        finish(queued["job"])
        return f"/fits/{queued['id']}"

    yield
    study = f"/studies/{upload('/studies', responses=case.responses, menu=case.menu).json()['id']}"
    yield "Import"
    get(f"{study}/counts")
    yield "Count"
    fit = fitted(study, **MENU_CHAINS)
    get(f"{fit}/measures")
    yield "Fit and measure"
    post(f"{fit}/simulate")
    yield "Open the simulator"
    post(f"{fit}/simulate", prices=case.prices)
    yield "What-if"
    post(f"{fit}/simulate/curve", prices=case.prices, item=ITEM)
    yield "Price curve"
    post(f"{fit}/simulate/elasticities", prices=case.prices)
    yield "Elasticities"
    post(f"{fit}/simulate/orders", prices=case.prices)
    yield "Whole orders"
    upload(f"{fit}/predictions", responses=case.tasks)
    yield "Predict"
    finish(post(f"{fit}/optimize", objective="profit"))
    yield "Best prices"
    finish(post(f"{fit}/optimize/bundles"))
    yield "New bundles"
    api.post(f"{fit}/simulate/spreadsheet", json={"prices": case.prices}).raise_for_status()
    yield "Spreadsheet"
    finish(upload(f"{fit}/calibrations", {"name": "Till"}, sales=case.till).json())
    yield "Till calibration"
    comparison = post(f"{study}/comparisons", configurations=[{"spec": {"model": "sce", "method": "logit"}}])
    finish(get(f"/comparisons/{comparison['id']}")["fits"][0]["job"])
    yield "Compare"
    spec = upload("/design-specs/read", spec=case.design, menu=case.menu).json()
    finish((design := post("/designs", name="Prices", spec=spec))["job"])
    yield "Menu design"
    finish(post(f"/designs/{design['id']}/dry-run"))
    yield "Dry run"

    study = f"/studies/{upload('/studies', responses=case.choices).json()['id']}"
    yield "Pick-one: import"
    fit = fitted(study, model="profiles", **PICK_ONE_CHAINS)
    yield "Pick-one: fit"
    get(f"{fit}/insights")
    yield "Pick-one: insights"
    lineup = get(f"{fit}/market")["example"]
    post(f"{fit}/market", **lineup)
    yield "Pick-one: market"
    post(f"{fit}/market/search", **lineup, product=PRODUCT)
    yield "Pick-one: best product"
