from benchmarks.fieldwork import in_the_field


def test_two_web_processes_and_a_restart_keep_exactly_the_answers_sent(postgres_site, redis):
    # With Redis, the web processes start no workers.
    postgres_site.settings = postgres_site.settings.model_copy(update={"redis_url": redis.url})
    with in_the_field(postgres_site, tasks=3) as field:
        field.interview(20, seconds=0.05, restart=True)
        field.interview(4, seconds=0, restart=False)
        assert field.stored() == field.sent
        assert [len(answers) for answers in field.sent.values()] == [6] * 24
        assert (
            sorted(postgres_site.admin.get(f"{field.api}/tally").json()["completes_by_version"]) == [1] * 16 + [2] * 4
        )
