"""Real Caddy and nginx on loopback, from the shipped files, each with a certificate authority of its own.

    with start_proxy("nginx", relay.port) as proxy:
        proxy.http.get("/readyz")

The `proxy` fixture in conftest.py is each of them in turn, before a relay that knows its public address.
"""

import json
import re
import ssl
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from tests.deploy.shipped import output_of, program, running, shipped
from tests.support.scratch import scratch_folder
from tests.support.server import clean_environment, free_port
from tests.support.waiting import wait_until


@dataclass
class Proxy:
    folder: Path
    port: int
    plain_port: int
    authority: Path | None = None
    http: httpx.Client | None = None

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def trust(self):
        return ssl.create_default_context(cafile=self.authority)

    def logs(self):
        return "".join(log.read_text(encoding="utf-8") for log in self.folder.glob("*.log"))


def _caddy(proxy, upstream_port):
    caddy, config = program("caddy"), proxy.folder / "Caddyfile"
    # Debug is the level at which Caddy says most about a request, so the hardest test of its log filter.
    local = (
        "admin off\ndebug\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\ngrace_period 1s\n"
        f"https_port {proxy.port}\nhttp_port {proxy.plain_port}"
    )
    config.write_text(shipped("deploy/Caddyfile", {"admin off": local}))
    environment = clean_environment(
        RELAY_DOMAIN="127.0.0.1",
        RELAY_UPSTREAM=f"127.0.0.1:{upstream_port}",
        **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), proxy.folder),
    )
    # Checked before it starts: no public authority, no admin port, no change to the system's trust.
    adapted = json.loads(output_of(caddy, "adapt", "--config", config, env=environment))
    policies = adapted["apps"]["tls"]["automation"]["policies"]
    assert {issuer["module"] for policy in policies for issuer in policy["issuers"]} == {"internal"}
    assert adapted["admin"]["disabled"]
    assert adapted["apps"]["pki"]["certificate_authorities"]["local"]["install_trust"] is False
    proxy.authority = proxy.folder / "caddy/pki/authorities/local/root.crt"
    return [caddy, "run", "--config", config], environment


def _nginx(proxy, upstream_port, without=()):
    nginx, folder = program("nginx"), proxy.folder
    proxy.authority = issue_certificate(folder)
    site = shipped(
        "deploy/nginx.conf",
        {
            "127.0.0.1:8787": f"127.0.0.1:{upstream_port}",
            "listen [::]:443 ssl http2;": "",
            "listen [::]:80;": "",
            "listen 443 ": f"listen 127.0.0.1:{proxy.port} ",
            "listen 80;": f"listen 127.0.0.1:{proxy.plain_port};",
            "/etc/letsencrypt/live/relay.example.com": folder,
            "/var/log/nginx": folder,
            **dict.fromkeys(without, ""),
        },
    )
    (limits,) = re.findall(r"```nginx\n(.*?)```", shipped("docs/operate/install.md"), re.DOTALL)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};\n" for kind in kinds)
    config = folder / "nginx.conf"
    config.write_text(f"daemon off;\npid {folder}/nginx.pid;\n{limits}http {{\n{temporary}{site}}}\n")
    return [nginx, "-e", "stderr", "-c", config], clean_environment()


def issue_certificate(folder):
    """Write fullchain.pem and privkey.pem for 127.0.0.1, and return the certificate of their authority."""
    new = [
        program("openssl"),
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
    ]
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=relay -keyout privkey.pem -out fullchain.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        output_of(*new, *options.split(), cwd=folder)
    return folder / "ca.pem"


PROXIES = {"caddy": _caddy, "nginx": _nginx}


@contextmanager
def start_proxy(name, upstream_port, port=None, **options):
    with scratch_folder() as folder:
        proxy = Proxy(folder, port or free_port(), free_port())
        command, environment = PROXIES[name](proxy, upstream_port, **options)
        with running(command, folder / "output.log", env=environment) as process:

            def serves():
                assert process.poll() is None, proxy.logs()
                with suppress(OSError):
                    ssl.get_server_certificate(("127.0.0.1", proxy.port), ca_certs=proxy.authority, timeout=5)
                    return True

            wait_until(serves)
            sockets = psutil.Process(process.pid).net_connections()
            listening = {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}
            assert listening == {("127.0.0.1", proxy.port), ("127.0.0.1", proxy.plain_port)}
            with httpx.Client(
                base_url=proxy.url, verify=proxy.trust(), trust_env=False, timeout=30
            ) as proxy.http:
                yield proxy
