"""The site's own EdgeClient. It alone says what the site reads, allows and spends."""

from dataclasses import dataclass
from pathlib import Path

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.edge_client import EdgeClient, EdgeClientSpec
from reminder_runtime.api.manifests import load_manifests
from reminder_runtime.errors import InputError


@dataclass(frozen=True)
class OwnSite:
    spec: EdgeClientSpec
    code: Path
    """The manifest's folder, where a python task's module lies."""

    @classmethod
    def load(cls, file: Path, name: str) -> "OwnSite":
        """The file's only EdgeClient, or of several the one with the site's name."""
        sites = [each.resource for each in load_manifests([file]) if isinstance(each.resource, EdgeClient)]
        own = [site for site in sites if len(sites) == 1 or site.metadata.name == name]
        if len(own) != 1:
            raise InputError(f"{file} holds {len(sites)} EdgeClients; it needs one, or one named {name}")
        spec = own[0].spec
        if not spec.datasets:
            raise InputError(f"{file}: spec.datasets is empty; the site's own manifest must list its data")
        if spec.revoked:
            raise InputError(f"{file}: spec.revoked is true; remove it to take part")
        if spec.policy.allowed_images:
            # A job could claim any image, and would then count as vetted.
            raise InputError(
                f"{file}: policy.allowedImages cannot be enforced here, where no job's image is run; "
                "remove it, and use policy.allowCustomCode to consent to the code at this site"
            )
        datasets = [_located(dataset, file) for dataset in spec.datasets]
        uncapped = [dataset.name for dataset in datasets if dataset.path and not dataset.budget]
        if uncapped and not (spec.external and spec.external.allow_uncapped):
            raise InputError(
                f"{file}: dataset {uncapped[0]} has no budget, so the cluster could turn differential "
                "privacy off; give it one, such as budget: {epsilon: 20}, or set external.allowUncapped"
            )
        return cls(spec.model_copy(update={"datasets": datasets}), file.absolute().parent)


def _located(dataset: Dataset, file: Path) -> Dataset:
    if dataset.path is None:
        return dataset
    path = file.absolute().parent / Path(dataset.path).expanduser()
    if not path.exists():
        raise InputError(f"{file}: {path} does not exist; a path is absolute, or relative to the manifest")
    return dataset.model_copy(update={"path": str(path)})
