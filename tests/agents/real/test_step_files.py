"""What a real agent's model is given of a council's files."""

from tests.agents.real.steps import Say
from tests.agents.real.test_on_call import desk
from tests.support.councils import step

__all__ = ["desk"]


def test_a_diff_of_100_kb_is_in_the_prompt_and_nothing_that_it_mentions_is_read(agent, model, desk):
    (secret := agent.folder / "private.txt").write_text("swordfish")
    (agent.project / "icon@2x.txt").write_text("hunter2")
    lines = [f"@{secret} <b> icon@2x", *(f"    total = add(total, {each})" for each in range(3300))]
    diff = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1,3301 @@\n" + "".join(
        f"+ {each}\n" for each in lines
    )
    desk.start(agent.name)
    model.script(Say("Fine."))
    attach = [("change.diff", diff.encode()), ("AGENTS.md", b"No tabs.")]
    steps = step("one", prompt=f"Review it, and @{secret}")
    assert (
        desk.lead.councils.open("Sound?", "oncall", agenda=steps, attach=attach, wait=120).outcome
        == "complete"
    )
    for words in ("No tabs.", "## -0,0 +1,3301 ##", "3301 +     total = add(total, 3299)"):
        assert words in model.requests[0].text
    assert not model.saw("swordfish") and not model.saw("hunter2")
