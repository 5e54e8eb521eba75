"""Whole numbers that follow the map's size, such as "9 * area". They are parsed, never executed."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from pcgrl.errors import InputError, unknown_name

Formula = int | str
Span = tuple[Formula, Formula]

MAX_LENGTH = 200
MAX_VALUE = 10**9
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
}


def evaluate_formula(formula: Formula, names: Mapping[str, int]) -> int:
    """The formula's value, rounded to the nearest whole number."""
    text = str(formula).strip()
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula may have at most {MAX_LENGTH} characters: {text[:30]!r}...")
    if ".." in text:
        raise InputError(f'In a game file, write a range as [15, 30] or [15, "unlimited"], not {text!r}.')
    try:
        value = round(_value(ast.parse(text, mode="eval").body, names))
    except (SyntaxError, ArithmeticError, TypeError, ValueError) as error:
        raise InputError(f"Cannot work out the formula {text!r}: {str(error).rstrip('.')}.") from None
    return max(-MAX_VALUE, min(MAX_VALUE, value))


def evaluate_span(span: Formula | Span, names: Mapping[str, int]) -> tuple[int, int]:
    low, high = span if isinstance(span, tuple) else (span, span)
    return evaluate_formula(low, names), evaluate_formula(high, names)


def size_names(width: int, height: int) -> dict[str, int]:
    return {"width": width, "height": height, "area": width * height}


def place_range(span: Formula | Span, width: int, height: int, last: int) -> tuple[int, int]:
    """Columns or rows on a map of this size, cut to 0..last. It may be empty."""
    low, high = evaluate_span(span, size_names(width, height))
    return max(low, 0), min(high, last)


def _value(node: ast.expr, names: Mapping[str, int]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name):
            if name not in names:
                raise unknown_name("name", name, names)
            return names[name]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return (-1 if isinstance(sign, ast.USub) else 1) * _value(operand, names)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, names), _value(right, names))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*(_value(argument, names) for argument in arguments))
    raise ValueError(f"use only numbers, {', '.join(names)}, + - * / // and {', '.join(_FUNCTIONS)}")
