import hashlib
import hmac

from menusim.core.pseudonyms import SECRET_VARIABLE, matched_ids, pseudonym

PHONE = "+44 7700 900123"
PLAIN = f"anon-{hashlib.sha256(PHONE.encode()).hexdigest()[:16]}"


def test_a_pseudonym_is_a_keyed_hash_of_the_plain_hash():
    expected = f"anon-{hmac.new(b'one', PLAIN.encode(), hashlib.sha256).hexdigest()[:20]}"
    assert {pseudonym(text, "one") for text in (PHONE, PLAIN, expected)} == {expected}
    assert pseudonym(f"{PLAIN} (wave 2)", "one") == f"{expected} (wave 2)"
    assert pseudonym(PHONE, "two") != expected


def test_ids_match_whether_written_or_hashed():
    for known in (PHONE, PLAIN, pseudonym(PHONE, "one")):
        for given in (PHONE, PLAIN, pseudonym(PHONE, "one")):
            assert matched_ids([given, "007", "new"], ["7", known], "one") == (known, "7", "new")


def test_without_an_installation_each_computer_has_a_secret(tmp_path, monkeypatch):
    def at(home):
        (tmp_path / home).mkdir(exist_ok=True)
        monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / home)
        return pseudonym(PHONE)

    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    assert at("mine") == at("mine") != at("yours")
    assert at("mine") == pseudonym(PHONE, (tmp_path / "mine/.menusim/id-secret").read_text())
    monkeypatch.setenv(SECRET_VARIABLE, "shared")
    assert at("mine") == at("yours") == pseudonym(PHONE, "shared")
