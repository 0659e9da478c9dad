import pytest

from tests.faults.fragile_postgres import FragilePostgres
from tests.support.scratch import scratch_folder


@pytest.fixture(scope="session")
def fragile_postgres():
    with scratch_folder() as folder, FragilePostgres(folder) as postgres:
        yield postgres


@pytest.fixture(scope="session")
def postgres(fragile_postgres):
    return fragile_postgres.server


def pytest_terminal_summary(terminalreporter):
    """Print what tests recorded. A test's own output would not leave its pytest-xdist process."""
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            for name, value in report.user_properties:
                terminalreporter.write_line(f"{name}: {value}")
