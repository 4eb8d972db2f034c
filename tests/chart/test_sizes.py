"""What the chart makes, against the sizes that Kubernetes takes."""

import gzip
import json
from base64 import b64encode

from tests.chart.helm import CHART, MONITORING_KINDS, helm_template, needs, render

SECRET_BYTES = 1 << 20
ANNOTATION_BYTES = 256 << 10

pytestmark = needs("helm")


def test_a_release_fits_the_secret_that_helm_keeps_it_in():
    files = [b64encode(path.read_bytes()).decode() for path in CHART.rglob("*") if path.is_file()]
    release = json.dumps([files, helm_template({}, MONITORING_KINDS).stdout])
    assert len(b64encode(gzip.compress(release.encode()))) < SECRET_BYTES / 2


def test_each_object_fits_the_annotation_that_kubectl_apply_keeps_it_in():
    sizes = [len(json.dumps(each)) for each in render(MONITORING_KINDS)]
    assert max(sizes) < ANNOTATION_BYTES
