"""Logs as one JSON object per line, each saying which job, site and round it is about."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

from pythonjsonlogger.json import JsonFormatter

_FIRST_LOGGED, _THEN_EVERY = 100, 500
_subject = ContextVar("subject", default=MappingProxyType[str, str | int]({}))


def log_as_json(**always: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "exception"},
            static_fields=always,
            timestamp="time",
        )
    )
    handler.addFilter(_with_subject)
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)


@contextmanager
def about(**fields: str | int) -> Iterator[None]:
    """Add fields to all that this block logs, also from the tasks and threads that it awaits."""
    token = _subject.set(MappingProxyType({**_subject.get(), **fields}))
    try:
        yield
    finally:
        _subject.reset(token)


def routine_level(round: int) -> int:
    """For a line that every round has. The ledger and the receipts keep them all, so a long job logs few."""
    return logging.INFO if round <= _FIRST_LOGGED or round % _THEN_EVERY == 0 else logging.DEBUG


def readable(log: str) -> list[str]:
    """A log's lines for people. What a task printed by itself is kept as it is."""
    lines = []
    for line in log.splitlines():
        try:
            entry = json.loads(line)
            lines += f"{entry['message']}\n{entry.get('exception', '')}".splitlines()
        except (ValueError, KeyError, TypeError):
            lines.append(line)
    return lines


def _with_subject(record: logging.LogRecord) -> bool:
    vars(record).update(_subject.get())
    return True
