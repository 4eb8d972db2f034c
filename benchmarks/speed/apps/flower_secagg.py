"""Flower's SecAgg+, as a ServerApp and a ClientApp."""

from flower_parts import CONFIG, SITES, Noise, strategy
from flwr.app import Context
from flwr.client.mod import secaggplus_mod
from flwr.clientapp import ClientApp
from flwr.server import LegacyContext
from flwr.server.workflow import DefaultWorkflow, SecAggPlusWorkflow
from flwr.serverapp import Grid, ServerApp

server = ServerApp()
client = ClientApp(client_fn=lambda context: Noise().to_client(), mods=[secaggplus_mod])


@server.main()
def federate(grid: Grid, context: Context) -> None:
    secure = SecAggPlusWorkflow(num_shares=SITES, reconstruction_threshold=SITES // 2 + 1)
    DefaultWorkflow(fit_workflow=secure)(grid, LegacyContext(context, CONFIG, strategy()))
