"""The manual's pages, taken apart into headings, links, tables and code."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass
class Cell:
    """A table's cell. `code` lists what it has between backticks."""

    text: str
    code: list[str]


@dataclass
class Page:
    """One Markdown file. A row of a table is a dict by the columns' headers."""

    path: Path
    anchors: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    rows: list[dict[str, Cell]] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    """The blocks of Python."""
    commands: list[str] = field(default_factory=list)
    """The lines of the indented blocks, with continued lines joined and comments left out."""
    spans: list[str] = field(default_factory=list)
    """What stands between backticks."""


def read_pages():
    """Return the README and the pages of docs/."""
    return [read_page(path) for path in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]]


def read_page(path):
    tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    page = Page(path)
    for node in SyntaxTreeNode(tokens).walk():
        if node.type == "heading":
            page.anchors.append(_anchor(node))
        elif node.type == "link":
            page.links.append(node.attrs["href"])
        elif node.type == "image":
            page.links.append(node.attrs["src"])
        elif node.type == "table":
            page.rows += _rows(node)
        elif node.type == "fence" and node.info == "python":
            page.examples.append(node.content)
        elif node.type == "code_block":
            lines = node.content.replace("\\\n", " ").splitlines()
            page.commands += [re.sub(r"(^|\s)# .*", "", line) for line in lines]
        elif node.type == "code_inline":
            page.spans.append(node.content)
    return page


def _anchor(heading):
    """GitHub's rule: lower case, no punctuation, and hyphens for spaces."""
    return re.sub(r"[^\w\- ]", "", _cell(heading).text.lower()).replace(" ", "-")


def _rows(table):
    lines = [node for node in table.walk() if node.type == "tr"]
    headers = [_cell(node).text for node in lines[0].children]
    return [dict(zip(headers, map(_cell, line.children), strict=True)) for line in lines[1:]]


def _cell(node):
    pieces = [piece for piece in node.walk() if piece.type in ("text", "code_inline")]
    code = [piece.content for piece in pieces if piece.type == "code_inline"]
    return Cell("".join(piece.content for piece in pieces), code)
