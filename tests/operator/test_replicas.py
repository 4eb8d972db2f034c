from datetime import UTC, datetime

from reminder_operator.builders import network
from reminder_operator.builders.pods import Pods
from reminder_operator.membership import membership
from reminder_operator.status.job import Observed, running
from reminder_runtime.protocol.reasons import Finding, Reason
from reminder_runtime.protocol.settings import AggregatorSettings, KeyholderSettings
from reminder_runtime.protocol.status import JobStatus, Phase
from tests.operator.resources import SETTINGS, job, site

JOB = job(aggregator={"replicas": 3, "nodePools": ["east", "west"]})
BUILDER = Pods(JOB, SETTINGS, b"ca")
PODS = [BUILDER.aggregator(index) for index in range(3)]


def settings_of(kind, pod):
    return kind.model_validate_json(pod["metadata"]["annotations"]["fl.reminder.dev/settings"])


def reached_at(endpoint):
    services = {f"{each['metadata']['name']}:8443": each for each in network.services(JOB)}
    selector = services[endpoint]["spec"]["selector"]
    return [index for index, pod in enumerate(PODS) if selector.items() <= pod["metadata"]["labels"].items()]


def test_replicas_are_dealt_to_their_pools_and_spread_over_the_nodes():
    assert [pod["spec"]["nodeSelector"]["fl.reminder.dev/pool"] for pod in PODS] == ["east", "west", "east"]
    [spread] = PODS[0]["spec"]["topologySpreadConstraints"]
    assert all(
        spread["labelSelector"]["matchLabels"].items() <= pod["metadata"]["labels"].items() for pod in PODS
    )


def test_sites_reach_any_replica_and_the_servers_reach_each():
    assert reached_at(network.aggregator_endpoint(JOB)) == [0, 1, 2]
    keyholder = settings_of(KeyholderSettings, BUILDER.keyholder())
    assert list(map(reached_at, keyholder.aggregators)) == [[0], [1], [2]]
    assert list(map(reached_at, settings_of(AggregatorSettings, PODS[1]).peers)) == [[0], [2]]


def test_an_aggregator_may_dial_out_only_if_it_has_peers():
    def may_dial(of):
        own = Pods(of, SETTINGS, b"ca").aggregator()["metadata"]["labels"].items()
        specs = [policy["spec"] for policy in network.network_policies(of, SETTINGS)]
        return any("egress" in spec for spec in specs if spec["podSelector"]["matchLabels"].items() <= own)

    assert (may_dial(JOB), may_dial(job())) == (True, False)


def test_a_job_that_lacks_a_replica_is_still_training_and_says_so():
    sites = membership(JOB, [site(name) for name in "abc"], SETTINGS)
    lost = {"aggregator 1": Finding(reason=Reason.NODE_LOST, message="its node n does not answer")}
    observed = Observed(sites, JobStatus(phase=Phase.TRAINING), absent_replicas=lost)
    status = running(JOB, observed, datetime(2027, 1, 1, tzinfo=UTC))
    assert status.phase == Phase.TRAINING
    assert status.notes == ["The job goes on without aggregator 1: its node n does not answer."]
