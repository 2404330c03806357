"""Saved calibrations, by API and by command."""

import json
from pathlib import Path

import pytest
from sqlalchemy import func, select

from app.archives.studies import export_study, import_study
from app.calibrations.rows import CalibrationRow
from app.jobs.rows import CheckpointChunk
from menusim.forecast.till.learning import calibrate_to_till
from menusim.forecast.till.reading import read_till
from menusim.models.fit_file import save_fit
from tests.support.furnished import logit_fit
from tests.support.surveys import product, study_of, varied_fit, varied_rows
from tests.support.tills import cafe_till

FIT, SPRING = "/api/v1/fits/1", {"calibration": {"saved": "Spring"}}


def count(site, table):
    with site.database.begin() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_a_calibration_is_learned_published_archived_and_ends_with_its_fit(site, tmp_path):
    site.add_fit(study := site.add_study(), logit_fit())
    site.grant(study)
    upload = {"files": {"sales": ("till.csv", cafe_till().data)}, "data": {"name": "Spring"}}
    job = site.analyst.post(f"{FIT}/calibrations", **upload).json()
    site.run_jobs()
    result = site.analyst.get(f"/api/v1/jobs/{job['id']}").json()["result"]
    saved = f"/api/v1/calibrations/{result['calibration_id']}"
    expected = calibrate_to_till(logit_fit(), read_till(cafe_till(), logit_fit().menu))
    assert site.analyst.get(saved).json()["report"]["scales"][0] == pytest.approx(vars(expected.report.scales[0]))
    assert count(site, CheckpointChunk) == 0
    assert "already has" in site.analyst.post(f"{FIT}/calibrations", **upload).text

    assert site.viewer.get(f"{FIT}/calibrations").json()["items"] == []
    assert "no calibration 'Spring'" in site.viewer.post(f"{FIT}/simulate", json=SPRING).text
    site.analyst.patch(saved, json={"published": True})
    source = site.viewer.post(f"{FIT}/simulate", json=SPRING).json()["source"]
    assert source["calibration_label"] == "Sales levels and price response calibrated"
    assert site.viewer.get(saved).status_code == 403

    with site.database.snapshot() as session:
        export_study(session, study, tmp_path / "study")
    with site.database.begin() as session, (tmp_path / "study").open("rb") as file:
        import_study(session, file, "study")
    assert site.analyst.post("/api/v1/fits/2/simulate", json=SPRING).json()["source"] == source
    assert site.admin.delete(f"/api/v1/studies/{study}").is_success
    assert count(site, CalibrationRow) == 1


def test_a_pick_one_fit_takes_a_till_and_a_scale_by_hand(sqlite_site):
    site, market = sqlite_site, {"products": [product("A"), product("B", "Bolt")]}
    site.add_fit(site.add_study(study_of(varied_rows())), varied_fit())
    files = {"sales": ("till.csv", "item,sales,price,customers\nA,30,15,100\n")}
    assert "Give the products" in site.analyst.post(f"{FIT}/calibrations", files=files, data={"name": "Spring"}).text
    site.analyst.post(f"{FIT}/calibrations", files=files, data={"name": "Spring", "lineup": json.dumps(market)})
    site.run_jobs()
    answer = site.analyst.post(
        f"{FIT}/market", json=market | {"calibration": {"saved": "Spring", "price_scale": 2}}
    ).json()
    assert answer["products"][0]["share"]["value"] == pytest.approx(0.3, abs=1e-3)
    assert answer["source"]["calibration_label"] == "Sales levels calibrated, price response set by hand"


def test_commands_give_the_same_forecast_from_a_till_and_from_its_saved_calibration(menusim):
    save_fit(logit_fit(), "study.fit")
    Path("till.csv").write_bytes(cafe_till().data)
    Path("scenarios.csv").write_text("scenario,item,price\nDearer,Latte,4.5\n")
    learned = menusim("calibrate", "study.fit", "till.csv", "--out", "spring.json", "--back-test", "test.csv")
    assert float(learned.rows[0]["lower"]) < 1.6 < float(learned.rows[0]["upper"])
    assert "before calibration" in learned.err
    direct, saved, plain = (
        menusim("simulate", "study.fit", "scenarios.csv", *options)
        for options in (["--calibrate", "till.csv"], ["--calibrate", "spring.json"], ["--price-scale", 1.6])
    )
    assert direct.out == saved.out != plain.out
    assert "Price response set by hand" in plain.err
