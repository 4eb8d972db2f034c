"""Flower's `start_server` and `start_client`: python -m flower_plain server|site HOST PORT"""

import socket
import sys
import time

import flwr
from flower_parts import CONFIG, Noise, strategy


def connected(host: str, port: int) -> socket.socket:
    """Sites start beside the server, so that all do their imports at once."""
    while True:
        try:
            return socket.create_connection((host, port))
        except ConnectionRefusedError:
            time.sleep(0.01)


if __name__ == "__main__":
    role, host, port = sys.argv[1:]
    if role == "server":
        flwr.server.start_server(server_address=f"{host}:{port}", config=CONFIG, strategy=strategy())
    else:
        connected(host, int(port)).close()
        flwr.client.start_client(server_address=f"{host}:{port}", client=Noise().to_client(), insecure=True)
