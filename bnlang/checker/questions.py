"""Checks evidence, and the questions that can be put to a network: `P`, `map`, `dsep` and their kin."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from bnlang import limits
from bnlang.checker import formulas, operators, options, selection
from bnlang.checker.scope import Scope, gather, together
from bnlang.checker.terms import Ask
from bnlang.diagnostics import LimitError, QueryError, Span, listing, placed
from bnlang.model import numbers
from bnlang.model.formula import Formula, Is
from bnlang.model.query import Do, Engine, Evidence, Finding, Query, Soft
from bnlang.model.variable import Variable, quote_state
from bnlang.syntax import ast

# How each question is written.
FORMS = {
    "P": "P(A, B=b | C=c)",
    "map": "map(A, B | C=c, k: 3)",
    "mpe": "mpe(C=c, k: 3)",
    **{name: f"{name}(A, B; C | D)" for name in ("dsep", "independent", "mi")},
    "entropy": "entropy(A | C=c)",
    "mean": "mean(X + Y | C=c)",
    **{name: f"{name}(X)" for name, kind in operators.QUESTIONS.items() if kind == "set"},
    **{name: f"{name}()" for name in ("parameters", "polytree")},
    "factors": "factors(P(A | C=c), order: [B, D])",
}


def ask(scope: Scope, call: ast.Call, given: ast.Expressions = ()) -> Ask:
    """`given` is the statement's clause, which joins what follows the bar."""
    function = "P" if call.name.text == "Pr" else call.name.text
    wrong = QueryError(f"this is not how {function} is written", f"the form is {FORMS[function]}", call.span)
    if len(call.after) > 1:
        raise wrong
    if function == "factors":
        return _factors(scope, call, given, wrong)
    groups, after = [list(group) for group in call.before], [*(call.after[0] if call.after else ()), *given]
    k = _best(scope, [*groups, after]) if function in ("map", "mpe") else None
    if function == "mpe" and len(groups) == 1:
        after = groups.pop() + after
    if len(groups) != FORMS[function].count(";") + (function not in ("mpe", "parameters", "polytree")):
        raise wrong
    if "|" not in FORMS[function] and function != "mpe":
        if call.after:
            raise wrong
        return Ask(function, Query(formulas.variables(scope, groups[0]) if groups else ()), span=call.span)

    (query, others), (conditions, findings) = together(
        lambda: _subjects(scope, function, groups, wrong), lambda: after_bar(scope, after)
    )
    return Ask(function, query._replace(conditions=conditions, evidence=findings), others, k, span=call.span)


def _subjects(
    scope: Scope, function: str, groups: list[list[ast.Expression]], wrong: QueryError
) -> tuple[Query, tuple[Variable, ...]]:
    """What stands before the bar."""
    if function == "mpe":
        return Query(), ()
    if function == "P":
        if isinstance(groups[0][0], ast.Star) and len(groups[0]) == 1:
            return Query(every=True), ()
        ranging, rest = _split(scope, groups[0])
        return Query(ranging, tuple(gather(lambda item: formulas.event(scope, item), rest))), ()
    if function == "mean":
        return Query(events=(numeric(scope, groups[0]),)), ()
    sides = gather(lambda group: formulas.variables(scope, group), groups)
    if not all(sides):
        raise wrong
    return Query(sides[0]), sides[1] if len(sides) > 1 else ()


def numeric(scope: Scope, nodes: Sequence[ast.Expression]) -> Formula:
    """The formula whose mean is asked."""
    if len(nodes) != 1:
        raise QueryError("mean takes one formula", f"the form is {FORMS['mean']}")
    found = formulas.formula(scope, nodes[0])
    if operators.kind(found) == "truth":
        hint = f"ask for P({operators.as_event(found, nodes[0])}), or for mean(count(...))"
        raise QueryError(f"{nodes[0].span.text} is an event, and has no mean", hint, nodes[0].span)
    return operators.apply("sum", [found], nodes)


def check_answerable(ask: Ask, engine: Engine) -> None:
    maximum = ask.function in ("map", "mpe")
    if engine.sampled and (maximum or ask.function == "independent"):
        hint = "leave the engine out, or choose an exact one"
        raise QueryError(f"a sampler cannot answer {ask.function}(...)", hint, ask.span)
    if maximum or ask.query.every:
        check_fixed(ask.query.conditions, ask.span)


def _split(
    scope: Scope, nodes: Iterable[ast.Expression]
) -> tuple[tuple[Variable, ...], list[ast.Expression]]:
    """The variables that stand alone, and the other items."""
    alone: list[ast.Expression] = []
    rest: list[ast.Expression] = []
    for item in formulas.expand(scope, nodes, splice=True):
        (alone if formulas.variable_named(scope, item) else rest).append(item)
    return formulas.variables(scope, alone), rest


def after_bar(scope: Scope, nodes: Iterable[ast.Expression]) -> tuple[tuple[Variable, ...], Evidence]:
    """What stands after the bar: the variables that range, and the findings."""
    conditions, rest = _split(scope, nodes)
    findings = [finding for group in gather(lambda item: _findings(scope, item), rest) for finding in group]
    acted = [finding.variable for finding in findings if isinstance(finding, Do) and finding.state is None]
    return tuple(dict.fromkeys([*conditions, *acted])), tuple(findings)


def evidence(scope: Scope, nodes: ast.Expressions) -> Evidence:
    """Findings, where no variable may range."""
    conditions, findings = after_bar(scope, nodes)
    if conditions:
        check_fixed(conditions, nodes[0].span.to(nodes[-1].span))
    return findings


def check_fixed(ranging: Sequence[Variable], span: Span | None = None) -> None:
    if ranging:
        variable = ranging[0]
        example = f"+{variable} or -{variable}" if variable.boolean else variable.label(0)
        raise QueryError(f"{variable} needs a state here", f"write {example}", span)


def _findings(scope: Scope, node: ast.Expression) -> list[Finding]:
    node = scope.resolve(node) if isinstance(scope.constant(node), ast.Call) else node
    if not isinstance(node, ast.Call) or node.name.text not in ("do", "soft"):
        return [formulas.event(scope, node)]
    items = formulas.expand(scope, operators.arguments(node), splice=True)
    if node.name.text == "soft":
        with placed(node.span):
            return [_soft(scope, items)]
    return gather(lambda item: _do(scope, item), items)


def _do(scope: Scope, node: ast.Expression) -> Finding:
    if variable := formulas.variable_named(scope, node):
        return Do(variable, None)
    event: Formula = formulas.event(scope, node)
    if not isinstance(event, Is):
        raise QueryError("do sets a variable to one state", "write do(X=x) or do(+X)", node.span)
    return Do(*event)


def _soft(scope: Scope, items: list[ast.Expression]) -> Soft:
    hint = "write soft(X=a: 0.8, X=b: 0.2), with one soft(...) for each variable"
    subject: Variable | None = None
    weights: dict[int | None, numbers.Real] = {}
    for item in items:
        if not isinstance(item, ast.Pair):
            raise QueryError(f"{item.span.text} has no weight", hint, item.span)
        states: Iterable[int | None] = [None]
        if not ast.is_blank(item.key):
            variable, states = selection.single_variable(scope, item.key)
            if (subject := subject or variable) != variable:
                raise QueryError(f"this soft(...) is about {subject}, not {variable}", hint, item.key.span)
        if not weights.keys().isdisjoint(states):
            raise QueryError(f"{item.key.span.text} has two weights", "keep one", item.span)
        weights |= dict.fromkeys(states, formulas.number(scope, item.value))
    if subject is None:
        raise QueryError("this soft(...) names no variable", hint)
    return soft(subject, [weights.get(state, weights.get(None)) for state in range(subject.size)])


def soft(variable: Variable, weights: list[numbers.Real | None]) -> Soft:
    if missing := [quote_state(s) for s, w in zip(variable.states, weights, strict=True) if w is None]:
        message = f"the soft evidence on {variable} gives no number for {listing(missing)}"
        raise QueryError(message, "give every state one; `_: 1` covers the rest")
    known = [numbers.approximate(weight) for weight in weights if weight is not None]
    if min(known) < 0 or not any(known):
        raise QueryError(
            f"the weights of {variable} are negative or all 0", "they are likelihoods: 0 or more"
        )
    sizes = [weight.adjusted() for weight in known if weight]
    if max(max(sizes) - min(sizes), *map(abs, sizes)) > 300:
        message = f"the weights of {variable} go past {limits.SMALLEST_ENTRY}, or differ by more"
        raise LimitError(message, "split the evidence into several soft(...)")
    return Soft(variable, tuple(Fraction(weight or 0) for weight in weights))


def _best(scope: Scope, groups: list[list[ast.Expression]]) -> int | None:
    """Takes the option `k` out of the arguments."""
    pairs = [item for group in groups for item in group if isinstance(item, ast.Pair)]
    for group in groups:
        group[:] = [item for item in group if not isinstance(item, ast.Pair)]
    k: int | None = options.read(scope, pairs, "map and mpe", ["k"]).get("k")
    return k


def _factors(scope: Scope, call: ast.Call, given: ast.Expressions, wrong: QueryError) -> Ask:
    match operators.arguments(call):
        case (ast.Call(_, ast.Name(_, "P" | "Pr")) as inner, *rest):
            order = options.read(scope, rest, "factors", ["order"]).get("order")
            return Ask("factors", ask(scope, inner, given).query, order=order, span=call.span)
    raise wrong
