import ssl
import time

import httpx
import pytest

from tests.support.far_proxy import FarProxy


@pytest.mark.slow
def test_connecting_costs_its_round_trips_and_a_silent_connection_never_comes_back(relay, tmp_path):
    with FarProxy(relay.url, tmp_path, round_trip=0.1) as far:
        trust = ssl.create_default_context(cafile=far.authority)
        with httpx.Client(base_url=far.url, verify=trust, trust_env=False) as http:
            for round_trips in (3, 1):
                began = time.monotonic()
                assert http.get("/healthz").status_code == 200
                assert time.monotonic() - began >= round_trips * 0.1
            assert far.trips >= 4
            far.go_silent()
            far.come_back()
            with pytest.raises(httpx.ReadTimeout):
                http.get("/healthz", timeout=0.5)
            assert (http.get("/healthz").status_code, far.connections) == (200, 2)
