"""Rewrite a kernel, and every kernel that it calls, to compute in float32.

Numba makes a float64 of every constant, and of an integer that meets a float32. So the kernel's syntax tree is changed:

    0.5, NEAR_M, math.inf   become float32 constants
    a * b, min(a, b)        first make an integer a float32, unless both are integers
    float(x)                gives a float32
    math.sin, cos, atan2    become those of `trigonometry.py`

What is float64 already stays so, as a `Time` must. The result is plain Python too, which CUDA's simulator can run.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import math
import operator
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from hand_retarget.kernels import trigonometry
from hand_retarget.kernels.compiling import Function
from hand_retarget.kernels.jit import KERNELS, kernel

_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_TRIGONOMETRY = {"math.sin": trigonometry.sin, "math.cos": trigonometry.cos, "math.atan2": trigonometry.atan2}
_LEAST = float(np.finfo(np.float32).tiny)


def in_float32(function: Function, known: Mapping[str, Any] | None = None) -> Function:
    """Return a function as it would be written for float32, to be compiled.

    `known` replaces values that are the same in every call, so that the compiler can drop what they rule out. A key is
    a global name, or a record's class and field, such as `Plan.mode`.
    """
    return cast(Function, _Program(known or {}).rewritten(function))


class _Program:
    """The rewritten kernels that call each other."""

    def __init__(self, known: Mapping[str, Any]) -> None:
        self.known = known
        self._suffix = "_float32_" + hashlib.sha256(repr(known).encode()).hexdigest()[:12]
        self._kernels: dict[Callable[..., Any], Callable[..., Any]] = {}

    def rewritten(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return one function. It keeps its file and line numbers, and its name tells Numba's cache what is known."""
        lines, first_line = inspect.getsourcelines(function)
        module = ast.increment_lineno(ast.parse("".join(lines)), first_line - 1)
        rewriter = _Rewriter(self, function)
        module = ast.fix_missing_locations(rewriter.visit(module))
        exec(compile(module, function.__code__.co_filename, "exec"), rewriter.namespace)
        result: Callable[..., Any] = rewriter.namespace[function.__name__]
        result.__qualname__ += self._suffix
        return result

    def narrowed(self, value: Any) -> Any:
        """Return what a float32 kernel uses in place of a global value."""
        if isinstance(value, float):  # One that guards a division must not become zero.
            return np.float32(math.copysign(_LEAST, value) if 0.0 < abs(value) < _LEAST else value)
        if isinstance(value, np.ndarray) and value.dtype == np.float64:
            return value.astype(np.float32)
        if type(value) is tuple:
            return tuple(map(self.narrowed, value))
        if inspect.isfunction(value) and value in KERNELS:
            if value not in self._kernels:
                self._kernels[value] = kernel(self.rewritten(value))
            return self._kernels[value]
        return value


class _Rewriter(ast.NodeTransformer):
    """Changes one function's syntax tree, and gathers the global names that it then needs."""

    def __init__(self, program: _Program, function: Callable[..., Any]) -> None:
        self._program = program
        self._classes: dict[str, str] = {}  # Each parameter's annotation.
        used = {name: value for name, value in function.__globals__.items() if name in function.__code__.co_names}
        self.namespace = {name: program.narrowed(program.known.get(name, value)) for name, value in used.items()}
        self.namespace |= {"__name__": function.__module__, "float": np.float32}

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.decorator_list = []
        node.returns = None
        for parameter in node.args.args:
            self._classes[parameter.arg] = ast.unparse(parameter.annotation) if parameter.annotation else ""
            parameter.annotation = None
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return self._named(node.value) if isinstance(node.value, float) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.value, ast.Name):
            return self.generic_visit(node)
        field = f"{self._classes.get(node.value.id)}.{node.attr}"
        if field in self._program.known:
            return self._named(self._program.known[field])
        module = self.namespace.get(node.value.id)
        if isinstance(module, ModuleType):
            value = _TRIGONOMETRY.get(ast.unparse(node)) or getattr(module, node.attr, None)
            if self._program.narrowed(value) is not value:
                return self._named(value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        left = self.visit(node.left)
        if isinstance(node.op, ast.Div):  # The quotient of two integers would be a float64.
            left = self._applied(operator.mul, left, self._named(1.0))
        return self._applied(_OPERATORS[type(node.op)], left, self.visit(node.right))

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        before = ast.parse(ast.unparse(node.target), mode="eval").body
        assignment = ast.Assign([node.target], ast.BinOp(before, node.op, node.value))
        return self.generic_visit(ast.copy_location(assignment, node))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        choice = {"min": min, "max": max}.get(ast.unparse(node.func))
        self.generic_visit(node)
        return self._applied(choice, *node.args) if choice and len(node.args) > 1 else node

    def _applied(self, function: Any, first: ast.expr, *others: ast.expr) -> ast.expr:
        """Return the tree of `function(*_alike(first, other))`, for each of the others in turn."""
        for other in others:
            operands = ast.Call(self._named(_alike), [first, other], [])
            first = ast.Call(self._named(function), [ast.Starred(operands, ast.Load())], [])
        return first

    def _named(self, value: Any) -> ast.Name:
        """Return a new global name for a value's float32 counterpart."""
        name = f"_global_{len(self.namespace)}"
        self.namespace[name] = self._program.narrowed(value)
        return ast.Name(name, ast.Load())


def _alike(a: Any, b: Any) -> tuple[Any, Any]:
    """Return two operands, both as float32 if that is the widest float among them."""
    floats = {type(a), type(b)} & {np.float32, np.float64}
    return (np.float32(a), np.float32(b)) if floats == {np.float32} else (a, b)


@type_callable(_alike)
def _type_alike(_context: Any) -> Any:
    def signature(a: Any, b: Any) -> Any:
        floats = {a, b} & {types.float32, types.float64}
        operands = (types.float32,) * 2 if floats == {types.float32} else (types.unliteral(a), types.unliteral(b))
        return types.Tuple(operands)(*operands)

    return signature


@lower_builtin(_alike, types.Any, types.Any)
def _lower_alike(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    """Numba has cast the operands to the signature's types already."""
    return context.make_tuple(builder, signature.return_type, operands)
