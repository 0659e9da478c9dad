"""What the relay cannot join into one script fails here, and not in a browser."""

from pathlib import Path

import pytest

from relay.server.console import scripts


def test_every_script_can_be_joined():
    folder = Path(scripts.__file__).with_name("static")
    sources = {each.relative_to(folder).as_posix(): each.read_text("utf-8") for each in folder.rglob("*.js")}
    assert "room/room.js" in sources
    for name in sources:
        assert f'"{name}"' in scripts.joined(name, sources.__getitem__)


@pytest.mark.parametrize(
    "line",
    [
        'import * as all from "./b.js";',
        'import b from "./b.js";',
        'import { b } from "./b.js"; // why',
        'const b = await import("./b.js");',
        "const here = import.meta.url;",
        "export let count = 0;",
        "export { a };",
        "export default 1;",
        "export const { a, b } = pair;",
    ],
)
def test_another_form_is_refused_by_its_files_name(line):
    with pytest.raises(ValueError, match=r"^a\.js has"):
        scripts.joined("a.js", {"a.js": f"{line}\n"}.__getitem__)
