"""Every route, for every kind of caller. A route that is not listed here fails the test."""

import pytest
from sqlalchemy import select

from app.accounts.access import SESSION_COOKIE
from app.accounts.rows import Token
from app.accounts.tokens import issue_token, spend_token
from app.jobs.rows import Job
from tests.support.routes import addresses, routes
from tests.support.site import undoing

# The least that a caller needs, from least to most.
NEEDS = {
    "nothing": """
        GET /healthz, GET /readyz, GET /openapi.json, GET /sign-in, POST /sign-in, POST /sign-out, MOUNT /static
    """,
    "a secret": """
        GET /setup/{secret}, POST /setup/{secret}, GET /password/{secret}, POST /password/{secret},
        GET /shared/{secret},
        GET /s/{survey_id}/{secret}, GET /s/{survey_id}/{secret}/pictures/{digest},
        POST /api/s/{survey_id}/{secret}/resume, POST /api/s/{survey_id}/{secret}/start,
        PUT /api/s/{survey_id}/{secret}/answers/{task}
    """,
    "an account": """
        GET /, GET /account, GET /jobs, GET /studies,
        GET ~/jobs, GET ~/studies,
        GET ~/me, PUT ~/me/password, GET ~/me/tokens, POST ~/me/tokens, DELETE ~/me/tokens/{token_id}
    """,
    "a grant": """
        GET /studies/{study_id}, GET /studies/{study_id}/simulator, GET /studies/{study_id}/insights,
        POST /fits/{fit_id}/report, GET /jobs/{job_id},
        GET ~/jobs/{job_id}, POST ~/jobs/{job_id}/cancel,
        GET ~/studies/{study_id}, GET ~/studies/{study_id}/menu, GET ~/studies/{study_id}/menu.{kind},
        GET ~/studies/{study_id}/fits, GET ~/fits/{fit_id}, GET ~/fits/{fit_id}/calibrations,
        GET ~/studies/{study_id}/discounts.csv, POST ~/fits/{fit_id}/simulate/features,
        GET ~/fits/{fit_id}/simulator, POST ~/fits/{fit_id}/simulate, POST ~/fits/{fit_id}/simulate/batch,
        POST ~/fits/{fit_id}/simulate/orders, POST ~/fits/{fit_id}/simulate/curve, POST ~/fits/{fit_id}/simulate/split,
        POST ~/fits/{fit_id}/simulate/elasticities, POST ~/fits/{fit_id}/simulate/export.{format},
        POST ~/fits/{fit_id}/optimize, POST ~/fits/{fit_id}/optimize/drop, POST ~/fits/{fit_id}/optimize/reach,
        POST ~/fits/{fit_id}/optimize/bundles,
        GET ~/fits/{fit_id}/insights, POST ~/fits/{fit_id}/insights, GET ~/fits/{fit_id}/market/insights.{format},
        GET ~/fits/{fit_id}/market, POST ~/fits/{fit_id}/market, POST ~/fits/{fit_id}/market/sensitivity,
        POST ~/fits/{fit_id}/market/split, POST ~/fits/{fit_id}/market/search,
        POST ~/fits/{fit_id}/market/export.{format},
        POST ~/fits/{fit_id}/simulate/spreadsheet, POST ~/fits/{fit_id}/market/spreadsheet,
        GET ~/studies/{study_id}/scenarios, POST ~/studies/{study_id}/scenarios, GET ~/scenarios/{scenario_id},
        PATCH ~/scenarios/{scenario_id}, DELETE ~/scenarios/{scenario_id}, POST ~/scenarios/{scenario_id}/duplicate,
        POST ~/fits/{fit_id}/links, GET ~/studies/{study_id}/links, DELETE ~/links/{link_id}
    """,
    "analyst": """
        GET /studies/{study_id}/respondents, GET /studies/{study_id}/tasks,
        GET /studies/{study_id}/counts, GET /studies/{study_id}/cleaning,
        GET /studies/{study_id}/fits, GET /fits/{fit_id},
        GET /studies/{study_id}/comparisons, GET /comparisons/{comparison_id},
        GET /designs, GET /designs/new, GET /designs/{design_id},
        PATCH ~/studies/{study_id}, PATCH ~/studies/{study_id}/menu, GET ~/studies/{study_id}/overview,
        GET ~/studies/{study_id}/respondents, GET ~/studies/{study_id}/tasks, GET ~/studies/{study_id}/choice-tasks,
        GET ~/studies/{study_id}/counts, GET ~/studies/{study_id}/counts.{format},
        GET ~/studies/{study_id}/level-counts, GET ~/studies/{study_id}/level-counts.{format},
        GET ~/studies/{study_id}/selection, PUT ~/studies/{study_id}/selection,
        POST ~/studies/{study_id}/selection/preview,
        POST ~/studies/{study_id}/fits, POST ~/studies/{study_id}/fits/check,
        PATCH ~/fits/{fit_id}, DELETE ~/fits/{fit_id}, POST ~/fits/{fit_id}/publish, GET ~/fits/{fit_id}/summary,
        GET ~/fits/{fit_id}/measures, GET ~/fits/{fit_id}/trace, GET ~/fits/{fit_id}/file,
        GET ~/fits/{fit_id}/{table}.{format}, POST ~/fits/{fit_id}/predictions, GET ~/fits/{fit_id}/design-spec,
        POST ~/fits/{fit_id}/calibrations, GET ~/calibrations/{calibration_id},
        PATCH ~/calibrations/{calibration_id}, DELETE ~/calibrations/{calibration_id},
        POST ~/studies/{study_id}/comparisons, GET ~/studies/{study_id}/comparisons,
        GET ~/comparisons/{comparison_id}, DELETE ~/comparisons/{comparison_id},
        POST ~/comparisons/{comparison_id}/cancel, GET ~/comparisons/{comparison_id}/leaderboard.{format},
        GET ~/designs, POST ~/designs, POST ~/design-uploads, POST ~/design-specs/check, POST ~/design-specs/read,
        GET ~/designs/{design_id}, PATCH ~/designs/{design_id}, DELETE ~/designs/{design_id},
        GET ~/designs/{design_id}/spec, GET ~/designs/{design_id}/evaluation, GET ~/designs/{design_id}/precision,
        GET ~/designs/{design_id}/comparison, GET ~/designs/{design_id}/tasks, GET ~/designs/{design_id}/file,
        GET ~/designs/{design_id}/simulated-answers.csv, POST ~/designs/{design_id}/simulated-answers.csv,
        GET ~/designs/{design_id}/labels.xlsx, POST ~/designs/{design_id}/dry-run,
        GET /surveys, GET /surveys/{survey_id}, GET /surveys/{survey_id}/preview, GET ~/surveys,
        GET ~/surveys/{survey_id}, GET ~/surveys/{survey_id}/setup, GET ~/surveys/{survey_id}/subjects,
        GET ~/surveys/{survey_id}/tally
    """,
    "admin": """
        GET /users, GET /audit, GET /imports/new, GET /imports/{import_id}/preview, GET /metrics,
        GET ~/users, POST ~/users, GET ~/users/{user_id}, PATCH ~/users/{user_id}, DELETE ~/users/{user_id},
        POST ~/users/{user_id}/password-reset, GET ~/audit,
        GET ~/studies/{study_id}/variables, POST ~/studies/{study_id}/variables/erasures,
        GET ~/imports, POST ~/imports, POST ~/imports/outline, POST ~/imports/problems.csv,
        GET ~/imports/templates/{layout}.zip, GET ~/imports/{import_id}, DELETE ~/imports/{import_id},
        GET ~/imports/{import_id}/mapping.json, POST ~/imports/{import_id}/confirm,
        POST ~/studies, DELETE ~/studies/{study_id}, POST ~/studies/{study_id}/erasures,
        GET ~/studies/{study_id}/uploads, GET ~/studies/{study_id}/uploads/{upload_id},
        POST ~/imports/drafts, POST ~/imports/mapping.json, DELETE ~/imports/{import_id}/originals,
        POST ~/imports/{import_id}/check, GET ~/imports/{import_id}/check, GET ~/imports/{import_id}/problems.csv,
        GET /studies/{study_id}/rules, POST ~/studies/{study_id}/menu/rules/check, PUT ~/studies/{study_id}/menu/rules,
        GET ~/studies/{study_id}/waves, DELETE ~/studies/{study_id}/waves,
        GET ~/studies/{study_id}/archive, POST ~/archives,
        GET /surveys/{survey_id}/setup, POST ~/designs/{design_id}/surveys, PATCH ~/surveys/{survey_id},
        DELETE ~/surveys/{survey_id}, PUT ~/surveys/{survey_id}/pictures, DELETE ~/surveys/{survey_id}/pictures,
        GET ~/surveys/{survey_id}/answers.csv, POST ~/surveys/{survey_id}/study, POST ~/surveys/{survey_id}/erasures
    """,
}
NEED_OF = {route.strip().replace("~", "/api/v1"): need for need, text in NEEDS.items() for route in text.split(",")}
CALLERS = {
    "anonymous": "nothing",
    "share link": "nothing",
    "revoked token": "nothing",
    "viewer without a grant": "an account",
    "viewer": "a grant",
    "analyst": "analyst",
    "admin": "admin",
}


def test_every_route_is_listed(shared_app):
    assert set(routes(shared_app)) == set(NEED_OF)


def client_of(site, caller):
    """Those without an account offer what they have as a token and as the secret of each link."""
    if CALLERS[caller] != "nothing":
        role, name = caller.split()[0], caller.replace(" ", "-")
        user, client = site.user(role, name), site.client(role, name)
        with site.database.begin() as session:
            token = issue_token(session, "api", user)[0]
            session.get_one(Job, site.ids["menu"]["job_id"]).user_id = user.id
        return client, {"secret": "guess", "token_id": token.id}
    client, secret = site.client(), "guess"
    if caller == "share link":
        secret = site.ids["menu"]["link_secret"]
    elif caller == "revoked token":
        secret = site.secret("api", "admin")
        with site.database.begin() as session:
            assert spend_token(session, "api", secret)
    if caller != "anonymous":
        client.headers["Authorization"] = f"Bearer {secret}"
    with site.database.begin() as session:
        return client, {"secret": secret, "token_id": session.scalar(select(Token.id))}


def is_refusal(response):
    return response.status_code in (401, 403, 404) or response.headers.get("location", "").startswith("/sign-in")


@pytest.mark.parametrize("caller", CALLERS)
def test_a_caller_reaches_what_they_may_and_changes_nothing_else(full_site, caller):
    (client, own), wrong = client_of(full_site, caller), []
    ranks = list(NEEDS)
    with client, undoing(full_site) as undo:
        for route, need in NEED_OF.items():
            method, path = route.split()
            if method == "MOUNT":
                continue
            allowed = ranks.index(need) <= ranks.index(CALLERS[caller]) and need != "a secret"
            allowed |= (caller, path) == ("share link", "/shared/{secret}")
            form = {"email": "new@example.com", "password": "a long password"} if "{secret}" in path else None
            address = addresses(path, full_site.ids["menu"] | own)[0]
            response = client.request(method, address, params={"version": 1}, data=form)
            changed, refused = undo(), is_refusal(response) and path != "/sign-out"
            if response.status_code >= 500 or refused == allowed or (changed and not allowed):
                wrong.append(f"{route}: {response.status_code}")
    assert not wrong


@pytest.mark.parametrize("caller", ["share link", "revoked token"])
def test_another_kind_of_secret_is_no_session(full_site, caller):
    client, own = client_of(full_site, caller)
    del client.headers["Authorization"]
    client.cookies[SESSION_COOKIE] = own["secret"]
    assert client.get("/api/v1/me").status_code == 401


def test_a_viewers_lists_hold_nothing_of_other_studies(full_site):
    outsider = full_site.client("viewer", "outsider")
    assert [outsider.get(f"/api/v1/{things}").json()["total"] for things in ("studies", "jobs")] == [0, 0]
    assert not any("Café" in outsider.get(page).text for page in ("/studies", "/jobs"))
