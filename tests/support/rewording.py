"""A copy of the server in which every sentence for a room has other words, signs and lengths."""

import ast
import codecs
import re
import shutil

from tests.support.project import PROJECT

# Every reworded word ends so.
SIGN = "ø"

_AUTHORS = (
    "work/*/*.py",
    "participants/*.py",
    "messages/attachments/rules.py",
    "messages/entries/ping_budget.py",
    "messages/history/markdown_export.py",
)
_PROSE = re.compile(r"[A-Za-z]:? | [A-Za-z]|[a-z]:$|## ")
_SQL = re.compile(r"[a-z](_[a-z]|\()|=|\b(SELECT|UNION|FROM|AND|OR|IS|IN|AS|BY|DESC|CASE|CAST)\b")
# What a parser looks for keeps its words, as it would if somebody reworded a sentence and forgot it.
_READS = re.compile(r"Sql|compile|strftime|r?(partition|split|find|index)|remove\w+fix|\w+swith|sub|replace")


def _reworded(text):
    text = re.sub("[A-Za-z]+", lambda word: codecs.encode(word[0], "rot13") + SIGN, text)
    return text.replace(":", " ~").replace("#", "№").replace("\n\n", "\n \n").replace("---", "…")


class _Rewording(ast.NodeVisitor):
    def visit_Constant(self, node):
        self._reword([node])

    def visit_JoinedStr(self, node):
        self._reword([each for each in node.values if isinstance(each, ast.Constant)])
        for each in node.values:
            if isinstance(each, ast.FormattedValue):
                self.visit(each.value)

    def visit_Call(self, node):
        if not _READS.fullmatch(getattr(node.func, "attr", None) or getattr(node.func, "id", "")):
            self.generic_visit(node)

    def visit_Compare(self, node):
        pass

    def _reword(self, nodes):
        whole = "{}".join(each.value for each in nodes if isinstance(each.value, str))
        if _PROSE.search(whole) and not _SQL.search(whole):
            for each in nodes:
                each.value = _reworded(each.value)


def reworded_server(folder):
    """Give the settings with which a relay runs that copy."""
    for name in ("relay", "migrations"):
        shutil.copytree(PROJECT / name, folder / name)
    for pattern in _AUTHORS:
        for path in (folder / "relay/server").glob(pattern):
            # What earlier releases stored cannot be reworded.
            if path.name != "old_entries.py":
                _Rewording().visit(tree := ast.parse(path.read_bytes()))
                path.write_text(ast.unparse(tree), encoding="utf-8")
    return {"PYTHONPATH": folder, "PYTHONSAFEPATH": 1}
