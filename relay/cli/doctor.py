"""`relay doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False) -> None:
    """Check the settings, the database and the public URL, changing nothing."""
    from relay.server.operator.doctor.checks import examine

    findings = examine()
    healthy = all(finding.status != "failure" for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "findings": [asdict(finding) for finding in findings]}, indent=2))
    else:
        for finding in findings:
            line = f"{finding.status:<8} {finding.check:<11} {finding.message}"
            # A path or a server's answer may hold line breaks or terminal escapes.
            print("".join(character if character.isprintable() else " " for character in line))
            if finding.mend:
                print(f"{'':<20} {finding.mend}")
    raise typer.Exit(0 if healthy else 1)
