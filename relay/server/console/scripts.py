"""A page's JavaScript modules, joined into one answer.

Over HTTP/1.1 a browser fetches six files at a time, so a room's sixty modules would cost ten round trips.
Only their `import` and `export` lines are rewritten. Each keeps its scope, and its turn to run.
"""

import posixpath
import re
from collections.abc import Callable

_IMPORT = re.compile(r'^import (?:\{([^}]*)\} from )?"(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(const|class|function\*?|async function\*?) ([\w$]+))", re.MULTILINE)
# A type in a comment, as in `{import("./a.js").A}`, is none.
_OTHER_FORM = re.compile(r"^(?:import|export)\b.*|(?<![{<])\bimport(?:\(|\.meta).*", re.MULTILINE)

# A module yields twice: its functions before any module runs, as a circle of imports needs, and then all.
_RUN = """
const users = [];
const use = (path, take) => users.push({ path, take });
const give = (path, { value }) => users.forEach((user) => user.path === path && user.take(value));
const started = [];
for (const [path, module] of Object.entries($modules)) {
  const steps = module(use);
  started.push({ path, steps, functions: await steps.next() });
}
for (const { path, functions } of started) give(path, functions);
for (const { path, steps } of started) give(path, await steps.next());
"""


def _imports(path: str, source: str) -> list[tuple[str, list[list[str]]]]:
    """Each module that it imports, with the names that it takes: `[name]`, or `[name, alias]`."""
    return [
        (
            posixpath.normpath(posixpath.join(posixpath.dirname(path), target)),
            [name.strip().split(" as ") for name in names.split(",") if name.strip()],
        )
        for names, target in _IMPORT.findall(source)
    ]


def _wrapped(path: str, source: str) -> str:
    lines = [f'async *"{path}"($use) {{']
    for target, names in _imports(path, source):
        if names:
            local, taken = ", ".join(each[-1] for each in names), ", ".join(map(": ".join, names))
            lines.append(f'let {local}; $use("{target}", ($given) => ({{ {taken} }} = $given));')
    exports = _EXPORT.findall(source)
    functions = ", ".join(name for kind, name in exports if "function" in kind)
    everything = ", ".join(name for _, name in exports)
    body = _EXPORT.sub("", _IMPORT.sub("", source))
    if other := _OTHER_FORM.search(body):
        raise ValueError(f"{path} has a form of import or export that cannot be joined: {other[0]}")
    return "\n".join([*lines, f"yield {{ {functions} }};", body, f"yield {{ {everything} }};", "},"])


def joined(first: str, read: Callable[[str], str]) -> str:
    """`first` and all that it imports."""
    seen, modules = {first}, []

    def add(path: str) -> None:
        source = read(path)
        for target, _ in _imports(path, source):
            if target not in seen:
                seen.add(target)
                add(target)
        modules.append(_wrapped(path, source))

    add(first)
    # The runner is in a block, so that no module sees its names.
    return "\n".join(["const $modules = {", *modules, "};", "{", _RUN, "}"])
