"""One attempt at the aggregator: uploads come in, are checked and sketched, and at last are summed."""

import itertools
import logging
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import NoReturn

import numpy as np

from reminder_runtime.aggregator.arithmetic import Arithmetic
from reminder_runtime.aggregator.spool import read_spool
from reminder_runtime.aggregator.turns import Turns
from reminder_runtime.aggregator.upload import Upload
from reminder_runtime.crypto.identity import Peer, Trust
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.protocol.frames import FrameReader
from reminder_runtime.protocol.messages import (
    MOST_REFERENCES,
    Announcement,
    Collection,
    Opening,
    Submission,
    Trailer,
    Turn,
    Weighting,
)
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError
from reminder_runtime.protocol.staleness import discounts, fills
from reminder_runtime.vectors import Vector

log = logging.getLogger(__name__)


class Attempt:
    def __init__(
        self, opening: Opening, announcement: Announcement, arithmetic: Arithmetic | None, folder: Path
    ) -> None:
        self.opening = opening
        self.serial = announcement.serial
        self.is_whole = announcement.whole
        self._began = time.monotonic()
        self.deadline = self._began + announcement.timeout
        self.arithmetic = arithmetic
        self.folder = folder
        self.is_open = True
        self.unanswered = set(opening.invitations)
        self.answers: list[tuple[str, int | None]] = []
        """Those given here, in order: the site, and its update's staleness if one was accepted."""
        self.is_crowded = len(opening.invitations) > opening.places
        self.bytes_down = 0
        self._round = announcement.round
        self._bytes_up = 0
        self._references = 0
        self._is_full = False
        self._submissions: dict[str, Submission] = {}
        self._rejected: dict[str, Finding] = {}
        self._spools: dict[str, Path] = {}
        self._staleness: dict[str, int] = {}
        self._seconds: dict[str, float] = {}
        self._turns = Turns(opening.places)
        self._uploading: dict[str, Upload] = {}
        self._tags: dict[str, str] = {}
        self._upload_numbers = itertools.count()

    async def turn(self, name: str, tag: str, patience: float, least: int = 0) -> Turn | None:
        """Wait until the site may send the upload that it calls `tag`, and say how much of it is here."""
        if self._awaits(name) and self._held(name, tag) < least:
            return Turn(is_elsewhere=True)
        has_come = self._awaits(name) and await self._turns.wait(name, patience)
        if self._tags.get(name) == tag:
            return Turn(is_delivered=True)
        self._require_awaited(name)
        return Turn(held=self._held(name, tag)) if has_come else None

    async def receive(
        self, site: Peer, stream: AsyncIterable[bytes], trust: Trust, tag: str = "", start: int = 0
    ) -> None:
        """Take a site's one answer, wholly or not at all. After a broken link it may go on, or start anew."""
        name = site.principal.name
        self._require_awaited(name)
        async with self._turns.take(name):
            self._require_awaited(name)
            upload = self._upload(name, tag, start)
            try:
                trailer = await upload.read(self._counted(stream), start)
                self._require_awaited(name, upload)
                self._accept(site, upload, trailer, trust)
            except MalformedError as error:
                self._reject(name, upload, Finding(reason=Reason.MALFORMED, message=str(error)))
            except RefusedError as error:
                self._reject(name, upload, error.finding)

    def heard(self, name: str, staleness: int | None) -> None:
        """The site has answered, here or at another replica."""
        if name in self.unanswered:
            self.unanswered.remove(name)
            if staleness is not None:
                self._staleness[name] = staleness

    async def sketch_reference(self, chunks: AsyncIterable[bytes]) -> bytes:
        self._references += 1
        if self.arithmetic is None or self._references > MOST_REFERENCES:
            raise RefusedError(Reason.REFUSED, f"a round has at most {MOST_REFERENCES} reference vectors")
        scheme, sketcher = self.arithmetic.scheme, self.arithmetic.evaluator.sketcher()
        try:
            async for chunk in FrameReader(chunks).until_end(scheme.chunk_limit, scheme.chunk_count):
                sketcher.add(chunk)
            return sketcher.finish()
        except MalformedError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None

    @property
    def answered(self) -> set[str]:
        return self.opening.invitations.keys() - self.unanswered

    def needed(self, min_contributors: int) -> set[str]:
        """The sites to wait for. Once the buffer is full, only those at the bound on staleness."""
        buffer = self.opening.buffer
        if buffer and not self._is_full and len(self._staleness) >= buffer.size:
            self._is_full = fills(self._staleness.values(), buffer.size, min_contributors)
        return self.unanswered.intersection(buffer.awaited) if buffer and self._is_full else self.unanswered

    def discounts(self, names: list[str]) -> Vector:
        return discounts(self._staleness[name] for name in names)

    def end(self) -> None:
        """Take no more answers, and cut off those that are on their way."""
        self.is_open = False
        self._turns.end_all()
        self._uploading.clear()

    def close(self, is_online: Callable[[str], bool]) -> Collection:
        self.end()
        buffer, elapsed = self.opening.buffer, time.monotonic() - self._began
        working = set(filter(is_online, self.unanswered.difference(buffer.awaited))) if buffer else set()
        silent = Finding(reason=Reason.NO_ANSWER, message="it went offline or missed the deadline")
        return Collection(
            submissions=self._submissions,
            rejected=dict.fromkeys(self.unanswered - working, silent) | self._rejected,
            working=sorted(working),
            seconds=dict.fromkeys(self.unanswered, elapsed) | self._seconds,
            bytes_up=self._bytes_up,
            bytes_down=self.bytes_down,
        )

    def has_updates(self, names: list[str]) -> bool:
        return self._spools.keys() >= set(names)

    def weighted_sum(self, weighting: Weighting) -> Iterator[bytes]:
        assert self.arithmetic is not None
        updates = [read_spool(self._spools[name]) for name in weighting.weights]
        return self.arithmetic.evaluator.weighted_sum(updates, np.array(list(weighting.weights.values())))

    def _held(self, name: str, tag: str) -> int:
        upload = self._uploading.get(name)
        return upload.held if upload and upload.tag == tag else 0

    def _awaits(self, name: str) -> bool:
        return self.is_open and name in self.unanswered

    def _require_awaited(self, name: str, upload: Upload | None = None) -> None:
        if not self._awaits(name) or (upload and self._uploading[name] is not upload):
            raise RefusedError(Reason.STALE, "this attempt takes no further answer from this site")

    def _upload(self, name: str, tag: str, start: int) -> Upload:
        if earlier := self._uploading.get(name):
            if start and earlier.tag == tag:
                return earlier
            earlier.spool.unlink(missing_ok=True)
        scheme = self.arithmetic.scheme if self.arithmetic else None
        try:
            sketcher = self.arithmetic.evaluator.sketcher() if self.arithmetic else None
        except MalformedError:
            # It is no fault of the site's. The keyholder is told when it collects.
            raise RefusedError(Reason.STALE, "this attempt's key cannot be used") from None
        spool = self.folder / f"upload-{next(self._upload_numbers)}"
        self._uploading[name] = Upload(tag, spool, scheme, sketcher)
        return self._uploading[name]

    async def _counted(self, stream: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        async for piece in stream:
            self._bytes_up += len(piece)
            yield piece

    def _accept(self, site: Peer, upload: Upload, trailer: Trailer, trust: Trust) -> None:
        name = site.principal.name
        manifest = trailer.verified(site.principal, self.opening.announcement, trust)
        if manifest.chunks != upload.digest.hex():
            raise RefusedError(Reason.BAD_SIGNATURE, "the chunks are not those that it signed")
        sketch = upload.sketch()
        self._note_answer(name, None if sketch is None else manifest.staleness or 0)
        self._submissions[name], self._tags[name] = Submission(trailer=trailer, sketch=sketch), upload.tag
        if sketch is not None:
            self._spools[name] = upload.spool

    def _reject(self, name: str, upload: Upload, finding: Finding) -> NoReturn:
        self._require_awaited(name, upload)
        self._note_answer(name, None)
        log.warning("rejected an upload: %s", finding, extra={"site": name, "round": self._round})
        self._rejected[name] = finding
        upload.spool.unlink(missing_ok=True)
        raise RefusedError(finding.reason, finding.message)

    def _note_answer(self, name: str, staleness: int | None) -> None:
        self.heard(name, staleness)
        self.answers.append((name, staleness))
        self._seconds[name] = time.monotonic() - self._began
        del self._uploading[name]
