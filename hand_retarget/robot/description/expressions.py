"""Evaluate xacro's expressions as data: numbers, text, lists and YAML, with no way to reach Python itself.

xacro hands them to `eval`, from which a crafted file escapes. A bag, a motion or a profile can name such a file.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from hand_retarget.core.errors import ModelError

_VALUES = (ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.JoinedStr, ast.FormattedValue)
_OPERATIONS = (ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword, ast.Starred)
_OPERATORS = (ast.unaryop, ast.operator, ast.boolop, ast.cmpop)
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension)
_SYNTAX = (ast.Expression, ast.expr_context, *_VALUES, *_OPERATIONS, *_OPERATORS, *_COLLECTIONS, *_COMPREHENSIONS)
"""All that an expression may hold. It has no lambda and no assignment."""
_METHODS = {
    str: {name for name in dir(str) if not name.startswith(("_", "format"))},  # Its format reads attributes.
    list: {name for name in dir(list) if not name.startswith("_")},
    dict: {"get", "items", "keys", "values", "copy", "pop", "update"},
}
_MOST_BITS = 1024
"""The largest power of whole numbers. No float is larger."""
_FUNCTIONS = {
    one.__name__: one for one in (abs, all, any, bool, dict, float, int, len, list, max, min, round, str, sum)
}


def evaluate(expression: str, symbols: Mapping[str, Any], local_symbols: Mapping[str, Any] | None = None) -> Any:
    """Return an expression's value. It takes the arguments of `eval`."""
    tree = ast.parse(expression.strip(), mode="eval")
    for node in ast.walk(tree):
        name = getattr(node, "id", getattr(node, "attr", ""))
        if not isinstance(node, _SYNTAX) or name.startswith("__"):
            raise _refusal(name or type(node).__name__.lower())
    code = compile(ast.fix_missing_locations(_Checked().visit(tree)), "<expression>", "eval")
    return eval(code, _Names(local_symbols or symbols))


class _Names(dict[str, Any]):
    """Looks names up on demand, because xacro evaluates a property only when it is first used."""

    def __init__(self, symbols: Mapping[str, Any]) -> None:
        super().__init__({"__builtins__": _FUNCTIONS, "__member": _member, "__power": _power})
        self._symbols = symbols

    def __missing__(self, name: str) -> Any:
        return self._symbols[name]


class _Checked(ast.NodeTransformer):
    """Turns `a.b` into `_member(a, "b")`, and `a**b` into `_power(a, b)`."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            return ast.Call(ast.Name("__power", ast.Load()), [node.left, node.right], [])
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Call(ast.Name("__member", ast.Load()), [self.visit(node.value), ast.Constant(node.attr)], [])


def _power(base: Any, exponent: Any) -> Any:
    """Python would spend hours on `9**9**9`."""
    are_whole = isinstance(base, int) and isinstance(exponent, int)
    if are_whole and (abs(base).bit_length() - 1) * exponent > _MOST_BITS:
        raise ModelError("a power is too large to be a number of any robot")
    return base**exponent


def _member(owner: Any, name: str) -> Any:
    """Return a method of text, a list or a mapping, or else an entry of a YAML file or of a namespace."""
    if any(isinstance(owner, kind) and name in methods for kind, methods in _METHODS.items()):
        return getattr(owner, name)
    if isinstance(owner, dict) and name in owner:
        return owner[name]
    raise _refusal(name)


def _refusal(name: str) -> ModelError:
    return ModelError(f"{name!r} is unknown or not allowed, since expressions may work only on numbers, text and YAML")
