import pytest

from reminder_runtime.api.job import JobSpec
from tests.defense.verdicts import COUNTED, NAMED, judge, result
from tests.harness import Federation, relative_error, similar_updates

SIZE = 128


@pytest.mark.parametrize("encryption", ["ckks", "none"])
@pytest.mark.parametrize("rule", ["reminder", *NAMED])
def test_each_rule_withstands_an_attacker_in_the_real_round(tmp_path, rule, encryption):
    updates = similar_updates(6, SIZE)
    honest = updates[1:].mean(axis=0)
    updates[0] = -20 * honest
    federation = Federation(tmp_path, updates, SIZE, rounds=2, encryption=encryption, quorum=6)
    spec = federation.spec.model_dump()
    spec["defense"] = {"rule": rule, "attackers": 1 if rule in COUNTED else None}
    spec["privacy"]["minContributors"] = 1 if rule == "krum" else 3
    federation.spec = JobSpec.model_validate(spec)
    federation.run()

    assert len(federation.rounds) == 2
    # The plain mean is off by 3.5, and one honest update alone by about 0.8.
    assert relative_error(federation.model, 2 * honest) < 1
    if encryption == "none":
        first = result(judge(rule, updates, attackers=1), updates)
        second = result(judge(rule, updates, attackers=1, last_step=first), updates)
        assert relative_error(federation.model, first + second) < 1e-5
