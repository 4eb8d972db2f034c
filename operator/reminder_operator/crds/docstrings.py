"""The docstrings of a model's fields. pydantic can find them, but only as every program imports the model."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from pydantic import BaseModel


def docstrings(model: type[BaseModel]) -> dict[str, str]:
    """By the field's alias. A field that a subclass declares again has only that class's docstring."""
    found = {name: text for kind in reversed(model.__mro__) for name, text in _declared(kind)}
    return {field.alias or name: text for name, field in model.model_fields.items() if (text := found[name])}


def _declared(kind: type) -> Iterator[tuple[str, str]]:
    if not issubclass(kind, BaseModel) or kind is BaseModel:
        return
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    assert isinstance(definition, ast.ClassDef)
    for statements in pairwise([*definition.body, None]):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, text
            case ast.AnnAssign(target=ast.Name(id=name)), _:
                yield name, ""
