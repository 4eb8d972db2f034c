"""The sites' pods. Building them is most of a large job's reconcile, so those in order are skipped."""

from dataclasses import dataclass

from reminder_operator import kinds
from reminder_operator.builders.pods import Pods, revision
from reminder_operator.cache import Cache
from reminder_operator.kinds import Body, Key
from reminder_operator.resources import Site
from reminder_operator.status.pods import has_ended


@dataclass(frozen=True, slots=True)
class _Built:
    sources: tuple[str, int, str, int]
    """The job's and the site's UID and generation. The settings and the CA change only with a restart."""
    key: Key
    revision: str


class ClientPods:
    """One job's."""

    def __init__(self) -> None:
        self._built: dict[str, _Built] = {}

    @property
    def keys(self) -> dict[str, Key]:
        """By site, as of the last call of `unsettled`."""
        return {name: built.key for name, built in self._built.items()}

    def unsettled(self, builder: Pods, sites: list[Site], cache: Cache) -> list[Body]:
        """The pods of these sites that may have to be made or replaced."""
        earlier, self._built, job, pods = self._built, {}, builder.job, []
        for site in sites:
            sources, built = (job.uid, job.generation, site.uid, site.generation), earlier.get(site.key.name)
            if not (built and built.sources == sources and _is_in_order(built, cache)):
                pods.append(pod := builder.client(site))
                built = _Built(sources, Key.of(pod), revision(pod))
            self._built[site.key.name] = built
        return pods


def _is_in_order(built: _Built, cache: Cache) -> bool:
    live = cache.get(kinds.POD, built.key)
    return live is not None and revision(live) == built.revision and not has_ended(live)
