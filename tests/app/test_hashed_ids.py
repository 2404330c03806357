"""Personal ids are hashed with a secret that stays with their study."""

import hashlib
import lzma
from pathlib import Path

from app.archives.backups import back_up, restore
from menusim.core.pseudonyms import PLAIN_HASH
from tests.support.furnished import LOGIT, study_files
from tests.support.uploads import IMPORTS, addresses, erase, responses_of, stored, stored_bytes, study_of, upload

# Simulated. It has two waves, of p0 to p9 and p10 to p14, and a fit.
PLAIN_HASHES = Path(__file__).with_name("samples") / "plain-hashes.menusim.xz"
PHONES = [f"+44 7700 900{number}" for number in range(100, 110)]


def repeated(site, study_id, ids):
    made = site.admin.post(IMPORTS, files=responses_of(study_of(*ids)), data={"study_id": study_id})
    return made.raise_for_status().json()["preview"]["wave"]["repeated"]


def test_waves_match_after_an_archive_or_a_backup_has_moved(sqlite_site, postgres_site, tmp_path):
    study, twin = (upload(sqlite_site, study_files(study_of(*PHONES)))["id"] for _ in range(2))
    ids = stored(sqlite_site, study).respondents.ids
    assert set(ids).isdisjoint(stored(sqlite_site, twin).respondents.ids)
    assert not [phone for phone in PHONES if hashlib.sha256(phone.encode()).hexdigest()[:16] in "".join(ids)]
    assert PHONES[0].encode() not in stored_bytes(sqlite_site)
    back_up(sqlite_site.database, tmp_path / "backup")
    restore(postgres_site.database, tmp_path / "backup")
    archive = sqlite_site.admin.get(f"/api/v1/studies/{study}/archive").content
    copy = postgres_site.admin.post("/api/v1/archives", files={"archive": archive}).json()["id"]
    assert [repeated(postgres_site, each, [*PHONES[:3], "+44 7700 900999"]) for each in (study, copy)] == [3, 3]


def test_plain_hashes_are_migrated_everywhere_and_still_match(site):
    archive = lzma.decompress(PLAIN_HASHES.read_bytes())
    assert PLAIN_HASH.search(archive.decode("latin-1"))
    study = site.admin.post("/api/v1/archives", files={"archive": archive}).json()["id"]
    assert not PLAIN_HASH.search(stored_bytes(site).decode("latin-1"))
    url, ids = f"/api/v1/studies/{study}", stored(site, study).respondents.ids
    fit, file = (site.admin.get(f"{url}/{part}").json()["items"][0]["id"] for part in ("fits", "uploads"))
    assert ids[0].encode() in site.admin.get(f"/api/v1/fits/{fit}/file").content
    assert ids[0] in site.admin.get(f"{url}/uploads/{file}").text
    assert repeated(site, study, addresses(range(8, 20))) == 7

    site.admin.delete(f"{url}/waves?name=2").raise_for_status()
    assert [each["role"] for each in site.admin.get(f"{url}/uploads").json()["items"]] == ["responses", "menu"]
    erase(site, study, "p0@example.com").raise_for_status()
    assert stored(site, study).respondents.ids == ids[1:10]


def test_predictions_know_a_fitted_respondent_by_the_id_that_the_file_had(sqlite_site):
    answers = study_of(*PHONES)
    study = upload(sqlite_site, study_files(answers))["id"]
    fit = sqlite_site.admin.post(f"/api/v1/studies/{study}/fits", json={"spec": LOGIT}).json()["id"]
    sqlite_site.run_jobs()
    tasks = sqlite_site.admin.post(f"/api/v1/fits/{fit}/predictions", files=responses_of(answers)).json()["tasks"]
    assert tuple(dict.fromkeys(task["respondent"] for task in tasks)) == stored(sqlite_site, study).respondents.ids
