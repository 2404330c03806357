"""Schemathesis sends each operation requests that fit its schema, and requests that break it."""

import os
from contextlib import suppress

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.support.site import undoing

QUICKLY = settings(
    max_examples=int(os.environ.get("MENUSIM_TEST_EXAMPLES", 4)),
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def test_no_request_gets_a_server_error(full_site):
    schema = schemathesis.openapi.from_asgi("/openapi.json", full_site.serve)
    headers, failures, statuses = {"Authorization": full_site.admin.headers["Authorization"]}, {}, set()

    def send(case, kind):
        # Random ids would all be missing.
        case.path_parameters.update({name: id for name, id in full_site.ids[kind].items() if name in case.path})
        try:
            statuses.add(status := case.call(headers=headers).status_code)
            assert status < 500
        except Exception as error:
            failures[case.operation.label] = error, case.query, case.body
        undo()

    with undoing(full_site) as undo:
        for operation in (each.ok() for each in schema.get_all_operations()):
            cases = strategies.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
            with suppress(Unsatisfiable):
                QUICKLY(given(cases, strategies.sampled_from(list(full_site.ids)))(send))()
    assert not failures
    assert {200, 201, 202, 204, 422} <= statuses
