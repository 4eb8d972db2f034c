"""Our two kinds as typed values."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from pydantic import ValidationError

from reminder_operator import kinds
from reminder_operator.kinds import Body, Key, Kind
from reminder_runtime.api.base import Model
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec
from reminder_runtime.api.mistakes import explain
from reminder_runtime.api.status import Conditioned, EdgeClientStatus, FederatedJobStatus
from reminder_runtime.crypto.identity import Principal, Role
from reminder_runtime.protocol.reasons import FindingError, Reason

_Spec = TypeVar("_Spec", bound=Model)
_Status = TypeVar("_Status", bound=Conditioned)


@dataclass(frozen=True)
class Resource(Generic[_Spec, _Status]):
    body: Body

    kind: ClassVar[Kind]
    _spec_model: ClassVar[type[Model]]
    _status_model: ClassVar[type[Conditioned]]

    @property
    def key(self) -> Key:
        return Key.of(self.body)

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def generation(self) -> int:
        return int(self.body["metadata"]["generation"])

    @property
    def created_at(self) -> datetime:
        return datetime.fromisoformat(self.body["metadata"]["creationTimestamp"])

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.body["metadata"].get("labels", {}))

    @property
    def annotations(self) -> dict[str, str]:
        return dict(self.body["metadata"].get("annotations", {}))

    @property
    def reference(self) -> Body:
        return self.kind.header | {"name": self.key.name, "uid": self.uid}

    @cached_property
    def spec(self) -> _Spec:
        """Raises FindingError for a spec that got past the API server, as under CRDs of another release."""
        try:
            return self._spec_model.model_validate(self.body.get("spec"))  # type: ignore[return-value]
        except ValidationError as error:
            raise FindingError(Reason.INVALID_SPEC, explain(error, self._spec_model)[0][1]) from None

    @cached_property
    def status(self) -> _Status:
        return self._status_model.model_validate(self.body.get("status", {}), extra="ignore")  # type: ignore[return-value]


class Job(Resource[JobSpec, FederatedJobStatus]):
    kind, _spec_model, _status_model = kinds.JOB, JobSpec, FederatedJobStatus


class Site(Resource[EdgeClientSpec, EdgeClientStatus]):
    kind, _spec_model, _status_model = kinds.SITE, EdgeClientSpec, EdgeClientStatus

    @property
    def principal(self) -> Principal:
        return Principal(Role.SITE, self.key.name, self.key.namespace)

    @property
    def is_external(self) -> bool:
        """Also of a spec that cannot be read, which must not cost the site its enrolment."""
        return "external" in self.body.get("spec", {})
