"""Manifest files, read with errors that name the file, the line and the field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import yaml
from pydantic import ValidationError

from reminder_runtime.api.base import GROUP
from reminder_runtime.api.dialect import Constructor, Loader
from reminder_runtime.api.edge_client import EdgeClient
from reminder_runtime.api.job import FederatedJob
from reminder_runtime.api.mistakes import Location, explain
from reminder_runtime.errors import InputError

MAX_BYTES = 8 << 20
MAX_DEPTH = 64
MAX_VALUES = 200_000
MAX_TEXT = 256 << 10
"""Of one value. Kubernetes allows no more in all of a resource's annotations."""

_KINDS: dict[str, type[FederatedJob | EdgeClient]] = {"FederatedJob": FederatedJob, "EdgeClient": EdgeClient}


@dataclass(frozen=True)
class Loaded:
    resource: FederatedJob | EdgeClient
    file: Path


def load_manifests(files: Sequence[Path]) -> list[Loaded]:
    """Our resources in these files. Other Kubernetes objects, such as a claim, are passed over."""
    return [Loaded(resource, file) for file in files for resource in _resources(file)]


def _resources(file: Path) -> Iterator[FederatedJob | EdgeClient]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{file} is larger than {MAX_BYTES >> 20} MiB; is it a manifest?")
        _check_limits(content, file)
        for node in yaml.compose_all(content, Loader):
            _check_keys(node, file)
            if resource := _resource(node, file):
                yield resource
    except OSError as error:
        raise InputError(f"cannot read the manifest {file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{file}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{file} is not valid YAML in UTF-8: {str(error).splitlines()[0]}") from None


def _check_limits(content: bytes, file: Path) -> None:
    """Measure the file as if every alias were written out, before anything is built."""
    values = letters = 0
    anchored: dict[str | None, tuple[int, int, int]] = {}
    """The values, letters and levels that each stands for."""
    enclosing: list[tuple[str | None, int, int]] = []
    levels = [0]
    for event in yaml.parse(content, yaml.CSafeLoader):
        added = 1, 0, 0
        if isinstance(event, yaml.ScalarEvent):
            added = anchored[event.anchor] = 1, len(event.value), 0
            if added[1] > MAX_TEXT:
                raise InputError(f"{file} has a value of over {MAX_TEXT:,} characters; is it a manifest?")
        elif isinstance(event, yaml.AliasEvent):
            added = anchored.get(event.anchor, added)
        elif isinstance(event, yaml.CollectionStartEvent):
            enclosing.append((event.anchor, values, letters))
            levels.append(0)
            # Until it is closed, an alias to it would be endless.
            anchored[event.anchor] = MAX_VALUES, 0, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, earlier_values, earlier_letters = enclosing.pop()
            added = 0, 0, levels.pop() + 1
            anchored[anchor] = values - earlier_values, letters - earlier_letters, added[2]
        values, letters, levels[-1] = values + added[0], letters + added[1], max(levels[-1], added[2])
        if len(enclosing) + added[2] > MAX_DEPTH or values > MAX_VALUES:
            raise InputError(f"{file} has more than {MAX_DEPTH} levels or {MAX_VALUES:,} values; simplify it")
        if letters > MAX_BYTES:
            raise InputError(f"{file} is larger than {MAX_BYTES >> 20} MiB with its aliases written out")


def _check_keys(node: yaml.Node, file: Path) -> None:
    """YAML would keep only the last of two equal keys, and so could drop a privacy setting."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item, file)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise InputError(
                    f"{file}, line {key.start_mark.line + 1}: {key.value} is given twice; "
                    "keep one, or put --- between two resources"
                )
            seen.add(str(key.value))
            _check_keys(value, file)


def _resource(node: yaml.Node, file: Path) -> FederatedJob | EdgeClient | None:
    place = f"{file}, line {node.start_mark.line + 1}"
    try:
        document = Constructor().construct_document(node)
    except (LookupError, AttributeError):
        # PyYAML takes a tag's word for what follows it.
        raise InputError(f"{place}: a value does not fit its tag, such as !!int; remove the tag") from None
    if document is None:
        return None
    if not isinstance(document, dict) or "kind" not in document:
        raise InputError(f"{place}: a manifest starts with apiVersion and kind (FederatedJob or EdgeClient)")
    kind = str(document["kind"])
    if kind not in _KINDS:
        if "apiVersion" in document and not str(document["apiVersion"]).startswith(GROUP):
            return None
        [nearest] = get_close_matches(kind, _KINDS, 1, 0)
        raise InputError(f"{place}: kind: there is no {kind}; did you mean {nearest}?")
    try:
        return _KINDS[kind].model_validate(document, by_name=False, strict=True)
    except ValidationError as error:
        lines = (f"{file}, line {_line(node, at)}: {text}" for at, text in explain(error, _KINDS[kind]))
        raise InputError("\n".join(lines)) from None


def _line(node: yaml.Node, location: Location) -> int:
    line = node.start_mark.line
    for part in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(part):
                    node, line = value, key.start_mark.line
                    break
    return int(line) + 1
