"""The life of `relay serve`, from its socket to its last request."""

import asyncio
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module

from pydantic import SecretStr

from relay.server.operator.postgres.disk_watch import watch_disk
from relay.server.operator.postgres.private import explain_folder_failure, private_postgres
from relay.server.operator.serve.listen_socket import allow_many_connections, listen, local_origin
from relay.server.platform import logs
from relay.server.platform.db.schema_script import fill_if_new
from relay.server.settings import Settings
from relay.shared import lan_file
from relay.shared.origin import LOOPBACK_HOSTS, authority


def serve(
    settings: Settings, host: str | None, port: int, workers: int, *, lan: bool = False, durable: bool = True
) -> None:
    logs.configure(settings.log_level)
    allow_many_connections()
    with ExitStack() as cleanup:
        if lan:
            from relay.server.operator.serve.lan import announce, listen_on_lan

            listeners, url = cleanup.enter_context(listen_on_lan(host, port, settings.url))
        else:
            listeners = [cleanup.enter_context(listen(LOOPBACK_HOSTS[0] if host is None else host, port))]
            url = settings.url or local_origin(listeners[0])
        # Making a private Postgres takes as long as loading the app, and the two need not take turns.
        with ThreadPoolExecutor() as meanwhile:
            meanwhile.submit(import_module, "relay.server.operator.serve.workers")
            database_url = cleanup.enter_context(_database(settings, durable))
            is_filled = settings.database_url is None and asyncio.run(fill_if_new(database_url))
        from relay.server.operator.serve.workers import run_workers

        if not is_filled:
            from relay.server.platform.db.migrate import migrate

            asyncio.run(migrate(database_url))
        if settings.admin_token is None:
            from relay.server.operator.serve.first_token import provide_first_token

            asyncio.run(provide_first_token(database_url, settings.data_dir))

        bound = " and ".join(authority(*each.getsockname()[:2]) for each in listeners)
        if lan:
            settings = settings.with_fingerprint(announce(settings.data_dir, listeners, url))
            advice = f"Give a gateway on this computer this address: {local_origin(listeners[0])}"
        else:
            with explain_folder_failure(settings.data_dir):
                lan_file.remove(settings.data_dir)
            if settings.url is None and listeners[0].getsockname()[0] not in LOOPBACK_HOSTS:
                print(
                    "Gateways on other computers need HTTPS: add a proxy, and set RELAY_URL to its address."
                )
            advice = f"Give a gateway this address: {url}"
        print(f"Listening on {bound}. {advice}", flush=True)

        resolved = settings.model_copy(update={"url": url, "database_url": SecretStr(database_url)})
        run_workers(resolved, listeners, workers, private=settings.database_url is None)


@contextmanager
def _database(settings: Settings, durable: bool) -> Iterator[str]:
    if settings.database_url is not None:
        yield settings.database_url.get_secret_value()
        return
    with (
        private_postgres(
            settings.data_dir,
            settings.postgres_bin,
            on_loss=lambda: os.kill(os.getpid(), signal.SIGTERM),
            durable=durable,
        ) as url,
        watch_disk(url, settings.data_dir, settings.max_attachment_bytes),
    ):
        yield url
