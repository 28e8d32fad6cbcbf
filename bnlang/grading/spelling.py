"""Values as a student would write them, for handouts and keys."""

from decimal import Decimal

from bnlang.checker import calculations
from bnlang.checker.state import Constant
from bnlang.interpreter import arithmetic, showing
from bnlang.model import numbers
from bnlang.model.results import Distribution, MostProbable, Number
from bnlang.model.variable import Variable, quote, string
from bnlang.syntax import ast

READING = 4  # significant digits for a person
MARKING = 12  # and for `=` with no tolerance


def written(value: Constant, digits: int) -> str:
    """What may follow `let name =`. A number that is known exactly stays exact."""
    if isinstance(value, ast.Name):
        return string(value.text)
    if isinstance(value, ast.List):
        items = (quote(x.text) if isinstance(x, ast.Name) else written(x, digits) for x in value.items)
        return f"[{', '.join(items)}]"
    if isinstance(value, ast.Expression):
        return written(value.value, digits) if isinstance(value, ast.Literal) else value.span.text
    match result := calculations.known(value).result:
        case Number(value=number) if number is not None:
            return numbers.show(number, digits) if isinstance(number, Decimal) else numbers.spell(number)
        case Distribution():
            return f"[{', '.join(written(entry, digits) for entry in arithmetic.entries(result))}]"
        case MostProbable():
            return f"[{', '.join(map(Variable.label, result.variables, result.candidates[0].states))}]"
    return showing.inline(result)


def form(value: Constant) -> str:
    """What kind of value is wanted, and nothing of the value itself."""
    if isinstance(value, ast.Expression):
        return "a list, as in [a, b]" if isinstance(value, ast.List) else "a name"
    lists = {
        "table": "a list of probabilities, in the order of the states",
        "set": "a list of variables, in any order",
        "most_probable": "a list of states, as in [+A, B=b]",
    }
    return (calculations.NOUNS | lists).get(calculations.known(value).result.kind, "your answer")
