import uvloop

from tests.fuzz.campaign import Campaign


def test_malformed_requests_cause_no_error_and_the_job_beside_them_finishes(tmp_path, caplog):
    async def run():
        campaign = await Campaign(tmp_path, 400).run()
        # Before the loop's end cancels the requests that still wait.
        return campaign, [record for record in caplog.records if record.name == "uvicorn.error"]

    campaign, errors = uvloop.run(run())
    assert campaign.problems == []
    assert errors == []
    assert {"400 Malformed", "400 Truncated", "403 Unauthorized", "409 Stale", "204"} <= set(campaign.answers)
