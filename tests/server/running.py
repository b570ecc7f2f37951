"""A real server on a real socket, in a thread of the test's own process."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import httpx
from fastapi import routing

from fetchway.admin import keys
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.cli.running import with_store
from fetchway.interfaces.http.app import build
from fetchway.interfaces.http.listening import Server
from fetchway.settings import Settings
from tests.support import wait_until

# Each server would spend most of its start on the same schemas of answers. FastAPI has renamed their maker.
for name in {"create_model_field", "create_response_field"} & vars(routing).keys():
    setattr(routing, name, cache(getattr(routing, name)))


class RunningServer:
    def __init__(self, settings, limits):
        self.store = settings["store"]
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._clients = []
        self.backend = LocalBackend(Settings(**settings))
        self.guard = build(self.backend, limits)
        self._server = Server(self.guard, limits, self.backend.settings.timeout)
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started)
        self.anyone = self.client()

    async def _serve(self):
        try:
            await self._server.serve([self._listener])
        finally:
            await self.backend.close()

    def key(self, name, **limits):
        return self._with_store(lambda store: keys.create(store, {"name": name, **limits}))

    def revoke(self, name):
        self._with_store(lambda store: keys.revoke(store, name))

    def _with_store(self, work):
        with ThreadPoolExecutor(1) as thread:  # Playwright runs a loop in the test's own.
            return thread.submit(with_store, self.store, work).result()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
        self._clients.append(client)
        return client

    def holder(self, name, **limits):
        """A client with a new key."""
        return self.client(self.key(name, **limits))

    def signed_in(self, key):
        """A client with the dashboard's cookie, and no key."""
        client = self.client()
        assert client.post("/sign-in", data={"key": key}).status_code == 303
        return client

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def close(self):
        for client in self._clients:
            client.close()
        self._server.should_exit = True
        self._thread.join(60)
        assert not self._thread.is_alive()


def fetch(client, url, **arguments):
    response = client.post("/v1/fetch", json={"url": url, **arguments})
    assert response.status_code == 200, response.text
    return response.json()
