"""The life of `relay serve`, from its socket to its last request."""

import asyncio
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import SecretStr

from relay.server.operator.postgres.disk_watch import watch_disk
from relay.server.operator.postgres.private import private_postgres
from relay.server.operator.serve.first_token import provide_first_token
from relay.server.operator.serve.listen_socket import allow_many_connections, listen, local_origin
from relay.server.operator.serve.workers import run_workers
from relay.server.platform import logs
from relay.server.platform.db.migrate import migrate
from relay.server.settings import Settings
from relay.shared.origin import LOOPBACK_HOSTS, authority


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    logs.configure(settings.log_level)
    allow_many_connections()
    with listen(host, port) as listener, _database(settings) as database_url:
        asyncio.run(migrate(database_url))
        if settings.admin_token is None:
            asyncio.run(provide_first_token(database_url, settings.data_dir))

        url = settings.url or local_origin(listener)
        host, port = listener.getsockname()[:2]
        if settings.url is None and host not in LOOPBACK_HOSTS:
            print("Gateways on other computers need HTTPS: add a proxy, and set RELAY_URL to its address.")
        print(f"Listening on {authority(host, port)}. Give a gateway this address: {url}", flush=True)

        resolved = settings.model_copy(update={"url": url, "database_url": SecretStr(database_url)})
        run_workers(resolved, listener, workers, private=settings.database_url is None)


@contextmanager
def _database(settings: Settings) -> Iterator[str]:
    if settings.database_url is not None:
        yield settings.database_url.get_secret_value()
        return
    with (
        private_postgres(
            settings.data_dir, settings.postgres_bin, on_loss=lambda: os.kill(os.getpid(), signal.SIGTERM)
        ) as url,
        watch_disk(url, settings.data_dir, settings.max_attachment_bytes),
    ):
        yield url
