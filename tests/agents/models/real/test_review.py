"""The tiny model writes nonsense, so this shows the wire and not the quality of a review."""

import json
from contextlib import chdir

from tests.cli.colleague import Colleague
from tests.support.repository import Repository


def test_what_a_real_ollama_says_is_kept_and_is_not_taken_for_no_findings(ollama, tmp_path):
    repo = Repository(tmp_path / "shop").write({"pay.py": "total = round(round(net))\n"})
    with chdir(repo.folder):
        done = Colleague(tmp_path / "home", None).run("review", "--with", f"ollama:tiny@{ollama}", "--json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["outcome"], result["findings"]) == (1, "partial", []), done.stderr
    assert [each["name"] for each in result["unparsed"]] == ["tiny"]
    # More than the server's default context.
    assert result["seats"][0]["input_tokens"] > 256
