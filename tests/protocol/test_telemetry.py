import asyncio

import httpx
import pytest

from reminder_runtime.protocol.https.server import new_app


@pytest.mark.parametrize("signal", ["TRACER", "METER", "LOGGER"])
def test_a_server_asks_for_no_opentelemetry_provider(signal, monkeypatch):
    """Asking for one that is not installed would fail the request."""
    monkeypatch.setenv(f"OTEL_PYTHON_{signal}_PROVIDER", "not_installed")
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")

    async def health():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(new_app())) as client:
            return await client.get("http://server/healthz")

    assert asyncio.run(health()).text == "ok"
