"""Splices a replacement into a function, by exchanging the function's code.

The function stays the same object. So it is served under every name that it was ever imported by,
it pickles as before, and the `__array_function__` overrides that are registered for it still apply.
"""

import inspect
from collections.abc import Callable, Iterable
from inspect import Parameter
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numpy import ndarray

from hyla import _policy
from hyla._errors import Unserved

#: Takes the original function, and then its arguments by name. It returns what the original would,
#: or raises `Unserved`. A parameter that some release of the original lacks has a default.
Replacement = Callable[..., Any]

_SOURCE = """
def {name}{parameters}:
    if {any_is_large}:
        result = {gate}.attempt({by_name})
        if result is not None:
            return result
    return {gate}.original({as_given})
"""

# `warnings` passes over the frames of a file whose name has these words in it. So a warning from
# the original still names the caller's line, and meets the caller's filters.
_FILE = "<hyla's gate, which warnings skip as they do importlib._bootstrap>"

_spliced: dict[FunctionType, CodeType] = {}


class _Gate:
    """What the spliced code needs, which it finds among its module's globals."""

    def __init__(self, original: FunctionType, replacement: Replacement) -> None:
        self.original = original
        self._replacement = replacement

    @staticmethod
    def is_large(operand: object) -> bool:
        if type(operand) is tuple and operand:  # a factorization
            operand = operand[0]
        return type(operand) is ndarray and operand.size >= _policy.small

    def attempt(self, **arguments: object) -> object:
        try:
            return self._replacement(self.original, **arguments)
        except Unserved:
            return None


def splice(package: ModuleType, replacements: Iterable[Replacement]) -> None:
    """Each replacement goes into its namesake in `package`, if it knows all its parameters."""
    for replacement in replacements:
        function = _own_function(package, replacement.__name__)
        if function and function not in _spliced and _fits(replacement, function):
            _splice_into(function, replacement)


def restore() -> None:
    """The gates stay among the globals, since another thread may be passing through one."""
    while _spliced:
        function, code = _spliced.popitem()
        function.__code__ = code
        del function.__dict__["__wrapped__"]


def _own_function(package: ModuleType, name: str) -> FunctionType | None:
    """None if the program has put another function in its place, which may do anything."""
    function = _innermost(getattr(package, name, None))
    if function is None or function.__name__ != name:
        return None
    home = function.__globals__.get("__name__")
    return function if f"{home}.".startswith(f"{package.__name__}.") else None


def _innermost(function: Any) -> FunctionType | None:  # noqa: ANN401
    """What lies beneath numpy's dispatch on types, and scipy's loop over stacks."""
    if function is not None:
        function = inspect.unwrap(function, stop=lambda each: each in _spliced)
    return function if type(function) is FunctionType and not function.__closure__ else None


def _fits(replacement: Replacement, function: FunctionType) -> bool:
    if function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        return False
    try:
        inspect.signature(replacement).bind(function, **inspect.signature(function).parameters)
    except TypeError:
        return False
    return True


def _splice_into(function: FunctionType, replacement: Replacement) -> None:
    original = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    original.__kwdefaults__ = function.__kwdefaults__
    original.__annotations__ = function.__annotations__
    gate = f"_hyla_{function.__name__}"
    function.__globals__[gate] = _Gate(original, replacement)
    _spliced[function] = function.__code__
    function.__code__ = _code_through(gate, function)
    function.__dict__["__wrapped__"] = original  # where `inspect` finds the source


def _code_through(gate: str, function: FunctionType) -> CodeType:
    """Code with the function's own parameters, which costs a small call less than *args would."""
    parameters = inspect.signature(function).parameters.values()
    operands = [each.name for each in parameters if each.default is Parameter.empty]
    source = _SOURCE.format(
        name=function.__name__,
        gate=gate,
        parameters=inspect.Signature([Parameter(each.name, each.kind) for each in parameters]),
        any_is_large=" or ".join(f"{gate}.is_large({name})" for name in operands),
        by_name=", ".join(f"{each.name}={each.name}" for each in parameters),
        as_given=", ".join(
            f"{each.name}={each.name}" if each.kind is Parameter.KEYWORD_ONLY else each.name
            for each in parameters
        ),
    )
    module = compile(source, _FILE, "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))
