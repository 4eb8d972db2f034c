import json

from reminder_runtime.client.worker import Worker
from reminder_runtime.protocol.messages import Step
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase, SiteState
from reminder_runtime.tasks.interface import Review
from tests.harness import Federation, FlatModel, similar_updates

REVIEW = Review(
    exclusions={"site-3": "it is sparse"},
    site_scores={"site-0": 0.9, "site-3": 0.2},
    scores={"completeness": 0.95},
    files={"quality.json": b"{}"},
)


def test_an_excluded_site_hears_only_of_the_end_even_after_a_restart(tmp_path, monkeypatch):
    heard, respond = [], Worker.respond

    def overheard(worker, request):
        if worker._home.name == "site-3":
            heard.append((request.announcement.step, request.parcel.model))
        return respond(worker, request)

    monkeypatch.setattr(Worker, "respond", overheard)
    monkeypatch.setattr(FlatModel, "review", lambda *_: REVIEW)
    for rounds in 1, 2:
        federation = Federation(tmp_path, similar_updates(4, 50), 50, rounds=rounds, encryption="none")
        assert federation.run().phase == Phase.SUCCEEDED

    assert heard == [(Step.SURVEY, None), (Step.FINISH, None), (Step.FINISH, None)]
    assert federation.events[1].excluded["site-3"].message == "it is sparse"
    assert [record.rejected for record in federation.rounds] == [{"site-3": Reason.LOW_QUALITY}] * 2
    summary = json.loads((federation.out / "summary.json").read_text())
    site = summary["clients"]["site-3"]
    assert (site["state"], site["finding"]["message"]) == (SiteState.EXCLUDED, "it is sparse")
    assert (site["quality"], summary["clients"]["site-0"]["quality"]) == (0.2, 0.9)
    assert summary["quality"] == {"completeness": 0.95}
    assert (federation.out / "quality.json").read_bytes() == b"{}"
