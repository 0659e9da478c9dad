"""Checks of an installation. They change nothing, and each fault comes with its cure."""

import asyncio
import json
import os
import ssl
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from relay.server.operator.doctor import failovers, storage
from relay.server.operator.postgres.find_existing import has_private_database, running_private_url
from relay.server.platform.db import catalog
from relay.server.platform.db.address import connect, explain_failure, parse_address
from relay.server.platform.db.catalog import OLDEST_MAJOR
from relay.server.platform.db.disk import MIB, Disk, Use
from relay.server.platform.db.migrate import known_revisions
from relay.server.platform.db.sql import Row, Sql
from relay.server.platform.jobs import queue
from relay.server.settings import Settings, load_settings, misspelt_names
from relay.server.tables import metadata
from relay.shared import fingerprints, lan_file
from relay.shared.errors import CommandError

_WAIT_SECONDS = 10
# Postgres writes its log in files of 16 MB, and stops when it cannot make the next.
_LEAST_FREE_BYTES = 32 * 2**20

_FACTS = Sql("""
    SELECT current_setting('server_version_num')::int / 10000 AS major,
        current_setting('server_encoding') AS encoding,
        current_setting('fsync') AS fsync,
        current_setting('synchronous_commit') AS synchronous_commit,
        current_setting('full_page_writes') AS full_page_writes,
        current_setting('transaction_read_only') = 'on' AS read_only,
        coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS may_create
""")


@dataclass(frozen=True)
class Finding:
    check: Literal[
        "settings", "database", "disk", "durability", "access", "failover", "schema", "jobs", "url", "proxies"
    ]
    status: Literal["ok", "warning", "failure"]
    message: str
    mend: str | None = None


def examine() -> list[Finding]:
    try:
        settings = load_settings()
    except CommandError as error:
        mend = "Correct it in the environment or in .env. The other checks need valid settings."
        return [Finding("settings", "failure", str(error), mend), *_typos()]
    lan = lan_file.read(settings.data_dir)
    return [
        *(list(_typos()) or [Finding("settings", "ok", "The settings are valid.")]),
        *_database(settings),
        *_disk(settings),
        _public_url(lan.url, lan.fingerprint) if lan else _public_url(settings.url),
        *([] if lan else _proxies(settings)),
    ]


def _typos() -> Iterator[Finding]:
    for name, meant in misspelt_names():
        message = f"{name} is not a setting, so it is ignored."
        yield Finding("settings", "warning", message, f"Rename it, if you meant {meant}.")


def _database(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_dir
    try:
        if settings.database_url is not None:
            url = settings.database_url.get_secret_value()
            place = f"at {parse_address(url).place}"
        elif _is_crowded(folder):
            yield _full_disk(f"in {folder}")
            return
        elif running := running_private_url(folder):
            url, place = running, f"in {folder}"
        else:
            yield _idle_folder(settings)
            return
        facts, revision, failing = asyncio.run(_read(url))
        current = revision == known_revisions()[-1] and not facts["read_only"]
        failover = asyncio.run(failovers.examine(url)) if current else []
        may_write = facts["may_create"] and not facts["read_only"]
        tables = [*metadata.tables, catalog.REVISIONS]
        full, access = asyncio.run(storage.examine(url, tables, may_write=may_write))
    except CommandError as error:
        mend = "Run this with the relay's own user and settings, while its Postgres runs."
        yield Finding("database", "failure", str(error), mend)
        return
    answers = Finding("database", "ok", f"Postgres {facts['major']} {place} answers and is writable.")
    yield from list(_unfitness(facts)) or [_full_disk(place) if full else answers]
    yield from list(_losses(facts)) or [Finding("durability", "ok", "Commits are written to the disk.")]
    yield from (Finding("access", *each) for each in access)
    yield _schema(revision)
    yield from (Finding("failover", *each) for each in failover)
    for job in failing:
        message = (
            f"The job {job['kind']} {job['subject']} has failed {job['failures']} times: {job['error']}."
        )
        yield Finding("jobs", "failure", message, 'It is tried every minute. See "A job failed" in the log.')


def _is_crowded(folder: Path) -> bool:
    """A full disk may be why the private Postgres does not run, so this does not ask Postgres."""
    try:
        return Disk(folder).free < _LEAST_FREE_BYTES
    except OSError:
        return False


def _disk(settings: Settings) -> Iterator[Finding]:
    if settings.database_url is not None:
        return
    disk = Disk(settings.data_dir)
    try:
        refused = disk.refused()
    except OSError:  # The database's check says what is wrong with the folder.
        return
    free = f"The disk of {settings.data_dir} has {disk.free // MIB:,} MiB free"
    needed = disk.needed_for(Use.FILES) + settings.max_attachment_bytes
    mend = (
        "Enlarge the disk, free some space, delete a room or redact entries that have files. "
        f"Writing comes back by itself, and all of it with {needed // MIB:,} MiB free."
    )
    if refused:
        message = f"{free}, so the relay refuses {refused.value}."
        yield Finding("disk", "warning" if refused is Use.FILES else "failure", message, mend)
    elif disk.free < needed:
        yield Finding("disk", "warning", f"{free}, so the relay refuses large files.", mend)
    else:
        yield Finding("disk", "ok", f"{free}.")


def _full_disk(place: str) -> Finding:
    mend = "Free some space, or enlarge the disk or the provider's quota. Never delete Postgres's own files."
    return Finding("database", "failure", f"The disk of the database {place} is full.", mend)


def _idle_folder(settings: Settings) -> Finding:
    folder = settings.data_dir
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        mend = "Set RELAY_DATA_DIR to a folder that this user can write to."
        return Finding("database", "failure", f"This user cannot keep data in {nearest}.", mend)
    if has_private_database(folder):
        message = f"The private Postgres in {folder} is not running, so it was not checked."
        return Finding("database", "warning", message, "Start `relay serve`, and run this again.")
    mend = "`relay serve` makes one. If you have one, set RELAY_DATA_DIR or RELAY_DATABASE_URL to it."
    return Finding("database", "warning", f"There is no database in {folder}.", mend)


async def _read(url: str) -> tuple[Row, str | None, list[Row]]:
    with explain_failure(url):
        db = await connect(url, statement_cache_size=0, command_timeout=_WAIT_SECONDS)
        try:
            async with db.transaction():
                failing = await queue.failing(db) if "jobs" in await catalog.tables(db) else []
                return await _FACTS.one(db), await catalog.revision(db), failing
        finally:
            db.terminate()


def _unfitness(facts: Row) -> Iterator[Finding]:
    if facts["major"] < OLDEST_MAJOR:
        mend = f"Upgrade it to {OLDEST_MAJOR} or later."
        yield Finding("database", "failure", f"Postgres {facts['major']} is too old.", mend)
    if facts["encoding"] != "UTF8":
        mend = "Make a database with `createdb --encoding UTF8 --template template0`."
        yield Finding("database", "failure", f"The encoding is {facts['encoding']}, not UTF8.", mend)
    if facts["read_only"]:
        mend = "Point RELAY_DATABASE_URL at the primary, and turn off default_transaction_read_only."
        yield Finding("database", "failure", "The database is read-only.", mend)
    if not facts["may_create"]:
        mend = "Create the schema if it is missing, and GRANT USAGE, CREATE on it to the relay's user."
        yield Finding("database", "failure", "The user may not create tables, as migrations do.", mend)


def _losses(facts: Row) -> Iterator[Finding]:
    risks: dict[str, tuple[Literal["warning", "failure"], str]] = {
        "fsync": ("failure", "a power cut can destroy the database"),
        "synchronous_commit": ("failure", "a crash can lose entries that gateways have seen"),
        "full_page_writes": ("warning", "a power cut can damage data, unless the storage never tears a page"),
    }
    for name, (status, risk) in risks.items():
        if facts[name] == "off":
            mend = f"Set {name} = on where it is turned off (as in postgresql.conf), and reload Postgres."
            yield Finding("durability", status, f"{name} is off: {risk}.", mend)


def _schema(revision: str | None) -> Finding:
    revisions = known_revisions()
    if revision == revisions[-1]:
        return Finding("schema", "ok", f"The schema is at this release's revision, {revision}.")
    if revision is None:
        mend = "Run `relay serve` or `relay migrate` to make them, or `relay restore` to bring back a backup."
        return Finding("schema", "warning", "The database has none of the relay's tables.", mend)
    if revision in revisions:
        message = f"The schema is at revision {revision}, and this release needs {revisions[-1]}."
        return Finding("schema", "warning", message, "Run `relay backup FILE`, then `relay migrate`.")
    message = f"The schema is at revision {revision}, which is newer than this relay."
    return Finding("schema", "failure", message, "Upgrade the relay, or restore a backup of this release.")


def _public_url(url: str | None, fingerprint: str | None = None) -> Finding:
    if url is None:
        message = "RELAY_URL is not set, so invitation links work only on this computer."
        return Finding(
            "url",
            "warning",
            message,
            "Set it to the HTTPS address of the relay's proxy, or serve with --lan.",
        )
    try:
        status, body = _ask_ready(url, fingerprint)
    except _WrongCertificate:
        mend = "Under --lan, the address must lead to this relay, with no proxy that ends TLS."
        return Finding("url", "failure", f"The certificate of {url} is not this relay's own.", mend)
    except ssl.SSLCertVerificationError as error:
        message = f"The certificate of {url} is not valid: {error.verify_message.rstrip('.')}."
        mend = "Give the proxy a current certificate for this name, with its chain, that gateways trust."
        return Finding("url", "failure", message, mend)
    except (OSError, HTTPException) as error:
        message = f"Cannot reach {url}: {getattr(error, 'strerror', None) or type(error).__name__}."
        mend = "Start the relay and its proxy, and check RELAY_URL's scheme and port, DNS and the firewall."
        if fingerprint:
            mend = "Start `relay serve --lan`, or restart it if this computer's address has changed."
        return Finding("url", "failure", message, mend)
    with suppress(ValueError):
        if status == 200 and json.loads(body) == {"ok": True}:
            return Finding("url", "ok", f"{url} reaches a relay that is ready.")
    if 300 <= status < 400:
        mend = "Set RELAY_URL to the final address, and take any login page off the proxy."
        return Finding("url", "failure", f"{url}/readyz redirects, and gateways do not follow.", mend)
    if status >= 500:
        mend = "Check that the relay runs, that the proxy has its port, and that its database answers."
        return Finding("url", "failure", f"{url}/readyz answers {status}.", mend)
    mend = "Check RELAY_URL, and have the proxy pass every path to the relay unchanged."
    return Finding("url", "failure", f"{url}/readyz answers {status}, but not as a relay does.", mend)


class _WrongCertificate(Exception):
    pass


def _ask_ready(url: str, fingerprint: str | None) -> tuple[int, bytes]:
    parts = urlsplit(url)
    if parts.scheme == "https":
        context = fingerprints.tls_context() if fingerprint else None
        connection: HTTPConnection = HTTPSConnection(parts.netloc, timeout=_WAIT_SECONDS, context=context)
    else:
        connection = HTTPConnection(parts.netloc, timeout=_WAIT_SECONDS)
    with closing(connection):
        connection.connect()
        if fingerprint and fingerprints.shown_on(connection.sock) != fingerprint:
            raise _WrongCertificate
        connection.request("GET", "/readyz", headers={"User-Agent": "council-relay"})
        with connection.getresponse() as response:
            return response.status, response.read(1024)


def _proxies(settings: Settings) -> Iterator[Finding]:
    if settings.trusted_proxies:
        yield Finding("proxies", "ok", f"Forwarded addresses are believed from {settings.trusted_proxies}.")
    elif settings.url and settings.url.startswith("https:"):
        message = "RELAY_TRUSTED_PROXIES is not set, so all clients of the proxy share one address's limits."
        yield Finding("proxies", "warning", message, "Set it to the proxy's address, such as 127.0.0.1.")
