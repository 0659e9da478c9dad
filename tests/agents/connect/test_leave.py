"""`relay leave` for a name that an agent is connected as."""

import pytest

pytestmark = pytest.mark.slow


def test_leaving_names_the_agent_that_is_still_set_up(lead, tmp_path):
    lead.text("connect", "claude", "--as", "scout")
    assert "--remove" not in lead.text("leave", "--as", "lead")
    said = lead.text("leave", "--as", "scout")
    assert f"as scout in {tmp_path / 'project'}" in said and "`relay connect claude --remove`" in said
