# SPDX-License-Identifier: GPL-2.0
"""The part of Linux's kernel-doc directive that this manual uses: ":doc:"."""
# Sphinx is not in the tree that mypy runs in.
# mypy: disable-error-code="import-untyped, import-not-found, misc"
import re
from pathlib import Path

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, switch_source_input

TOP = Path(__file__).resolve().parents[2]
# Kernel-doc's marks for code: &struct name, %CONSTANT, @argument, function().
CODE = re.compile(r"(?<![\w`])(?:&((?:struct |enum )?\w+(?:(?:\.|->)\w+)*)"
                  r"|[%@](-?\w+)|(\w+\(\)))(?![`\w])")


def as_rest(line: str) -> str:
    text = re.sub(r"^ \* ?", "", line).expandtabs()
    # An indented line may be part of a literal block.
    if text.startswith(" "):
        return text
    return CODE.sub(lambda mark: f"``{mark[mark.lastindex or 0]}``", text)


class KernelDoc(SphinxDirective):
    required_arguments = 1
    option_spec = {"doc": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        file, title = TOP / self.arguments[0], self.options["doc"]
        self.env.note_dependency(str(file))
        lines = file.read_text().splitlines()
        if f" * DOC: {title}" not in lines:
            raise self.error(f"{self.arguments[0]} has no 'DOC: {title}'")
        first = lines.index(f" * DOC: {title}") + 1
        text = StringList()
        for number in range(first, lines.index(" */", first)):
            text.append(as_rest(lines[number]), str(file), number)
        holder = nodes.container()
        with switch_source_input(self.state, text):
            self.state.nested_parse(text, 0, holder)
        return [*holder.children]


def setup(app: Sphinx) -> None:
    app.add_directive("kernel-doc", KernelDoc)
