"""Keeping one participant's Secret up to date."""

from datetime import timedelta

from reminder_operator import kinds
from reminder_operator.builders.secrets import keyring_in, with_keyring
from reminder_operator.keyring import Keyring, Schedule, advanced
from reminder_operator.kinds import Body, Key
from reminder_operator.reconcilers.context import Context
from reminder_operator.resources import Site
from reminder_runtime.api import labels
from reminder_runtime.api.base import seconds
from reminder_runtime.crypto.identity import Principal


def schedule(context: Context, rotation: str, request: str = "") -> Schedule:
    overlap = context.settings.keys.overlap
    return Schedule(timedelta(seconds=seconds(rotation)), timedelta(seconds=seconds(overlap)), request)


def site_schedule(context: Context, site: Site) -> Schedule:
    return schedule(context, site.spec.key_rotation, site.annotations.get(labels.ROTATE_KEY, ""))


async def ensure_key(context: Context, secret: Body, principal: Principal, plan: Schedule) -> Keyring:
    live = await context.cluster.get(kinds.SECRET, Key.of(secret))
    held = keyring_in(live, principal, context.authority) if live else None
    ring = advanced(held, principal, plan, context.authority, context.now())
    if ring is not held:
        await context.cluster.apply(kinds.SECRET, with_keyring(secret, ring, context.authority))
    return ring
