"""Reads a calculated field's expression.

The parsed tree is never run. A new one is built from known fields, literals and listed operations, so whatever else
the text holds has no way into a query.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal

import sqlglot
from sqlglot import exp

from pywebmcp._core.problems import shorten
from pywebmcp.dashboard._conditions import all_of, condition, exact_number
from pywebmcp.dashboard._operations import FUNCTIONS, OPERATORS, Constant, Operation, alike, alternatives, require
from pywebmcp.dashboard._sql import NUMERIC, TEMPORAL, TOO_COMPLEX, Dialect, Node, Term, invalid, ordered, sql, text

_COMPARISONS = {exp.EQ: "=", exp.NEQ: "!=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_MIRRORED = str.maketrans("<>", "><")
# A field that uses another twice doubles in size, and the parser backtracks, so short text can be a lot of work.
_MOST_NODES = 2000
_MOST_DEPTH = 100


def compile_expression(expression: str, find: Callable[[str], Term], dialect: Dialect) -> Term:
    """`find` gives the field of a name, as the expression spells it."""
    try:
        tree = sqlglot.parse_one(expression, into=exp.Condition, max_nodes=_MOST_NODES)
    except Exception as error:  # Not only its own: a wrong number of arguments can end in an IndexError.
        near = next((each["highlight"] for each in getattr(error, "errors", ())), None)
        where = f" near {shorten(near, 40)!r}" if near else ""
        raise invalid(f"The expression cannot be read{where}. Keep it simple, and quote an unusual name.") from None
    if tree.find(exp.Column) is None:
        raise invalid("The expression must use at least one field.")
    try:
        return _Reader(find, dialect).read(tree)
    except RecursionError:
        raise invalid(TOO_COMPLEX) from None


class _Reader:
    def __init__(self, find: Callable[[str], Term], dialect: Dialect) -> None:
        self._find = find
        self._dialect = dialect

    def read(self, node: Node) -> Term:
        term = self._read(node)
        nodes = list(term.node.walk())  # Breadth first, so the last is the deepest.
        if len(nodes) > _MOST_NODES or nodes[-1].depth - term.node.depth > _MOST_DEPTH:
            raise invalid(TOO_COMPLEX)
        return term

    def _read(self, node: Node) -> Term:
        kind = type(node)
        if kind is exp.Paren:
            return self.read(node.this)
        if kind is exp.Column and isinstance(node.this, exp.Identifier):
            return self._find(".".join(each.name for each in node.parts))
        if kind in (exp.Literal, exp.Boolean, exp.Null):
            return _constant(node)
        if kind is exp.Neg and node.this.is_number and type(node.this) is exp.Literal:
            return _number(f"-{node.this.name}")
        if kind in _COMPARISONS:
            return Term(self._compare(self.read(node.this), _COMPARISONS[kind], self.read(node.expression)), "boolean")
        if kind is exp.Is and isinstance(node.expression, exp.Null):
            op = "not_null" if node.args.get("negate") else "is_null"
            return Term(condition(self.read(node.this), op, None, self._dialect), "boolean")
        if kind is exp.Between and not node.args.get("symmetric"):
            term, ends = self.read(node.this), {">=": node.args["low"], "<=": node.args["high"]}
            return Term(all_of(self._compare(term, op, self.read(end)) for op, end in ends.items()), "boolean")
        if kind is exp.In and node.expressions:
            term = self.read(node.this)
            tests = self._each(node.expressions, lambda each: self._compare(term, "=", self.read(each)))
            return Term(exp.paren(exp.or_(*tests, copy=False), copy=False), "boolean")
        if kind is exp.Case:
            return self._choose(node.this, node.args["ifs"], node.args.get("default"))
        if kind is exp.If:
            return self._choose(None, [node], node.args.get("false"))
        if kind in OPERATORS:
            return self._apply(node.key, OPERATORS[kind], list(node.iter_expressions()))
        return self._call(node)

    def _call(self, node: Node) -> Term:
        name = node.name if type(node) is exp.Anonymous else node.sql_name() if isinstance(node, exp.Func) else ""
        if name.lower() not in FUNCTIONS or node.args.get("position"):  # ltrim is parsed as trim with a position.
            what = f"The function {shorten(name.lower(), 40)}" if name else f"That syntax ({node.key})"
            raise invalid(f"{what} is not allowed. The functions are: if, {', '.join(FUNCTIONS)}.")
        return self._apply(name.lower(), FUNCTIONS[name.lower()], list(node.iter_expressions()))

    def _apply(self, name: str, operation: Operation, arguments: list[Node]) -> Term:
        if not operation.fewest <= len(arguments) <= operation.most:
            raise invalid(f"{name} cannot take {len(arguments)} arguments.")
        return operation.apply(self._dialect, *map(self.read, arguments))

    def _compare(self, left: Term, op: str, right: Term) -> Node:
        if isinstance(left, Constant) and not isinstance(right, Constant):
            left, op, right = right, op.translate(_MIRRORED), left
        if isinstance(right, Constant) and (
            right.value is None or left.kind in TEMPORAL or {left.kind, right.kind}.issubset(NUMERIC)
        ):
            return condition(left, op, right.value, self._dialect)
        a, b = (ordered(each, self._dialect) for each in alike([left, right]))
        return sql(f"(:a {op} :b)", a=a, b=b)

    def _choose(self, subject: Node | None, branches: list[Node], otherwise: Node | None) -> Term:
        def test(branch: Node) -> Node:
            asked = self.read(branch.this)
            return require(asked, "boolean") if subject is None else self._compare(self.read(subject), "=", asked)

        tests = self._each(branches, test)
        outcomes = [*(each.args["true"] for each in branches), otherwise or exp.null()]
        *values, last = alternatives([self.read(each) for each in outcomes], self._dialect)
        ifs = [exp.If(this=test.copy(), true=value.node.copy()) for test, value in zip(tests, values, strict=True)]
        return replace(last, node=exp.Case(ifs=ifs, default=last.node.copy()))

    @staticmethod
    def _each(nodes: Iterable[Node], build: Callable[[Node], Node]) -> list[Node]:
        """Stops as soon as the parts are too large together."""
        built, room = [], _MOST_NODES
        for node in nodes:
            built.append(build(node))
            room -= sum(1 for _ in built[-1].walk())
            if room < 0:
                raise invalid(TOO_COMPLEX)
        return built


def _constant(node: Node) -> Constant:
    if isinstance(node, exp.Null):
        return Constant(exp.null(), "text")
    if isinstance(node, exp.Boolean):
        return Constant(exp.Boolean(this=bool(node.this)), "boolean", value=str(bool(node.this)).lower())
    if node.is_string:
        return Constant(sql("CAST(:x AS TEXT)", x=text(node.name)), "text", value=node.name)
    return _number(node.name)


def _number(digits: str) -> Constant:
    try:
        node, scale = exact_number(digits), len(f"{Decimal(digits):f}".partition(".")[2])
        return Constant(node, "integer" if digits.lstrip("-").isdigit() else "number", scale=scale, value=digits)
    except (ValueError, ArithmeticError):
        raise invalid(f"{shorten(digits, 40)} is not a number of at most 38 digits.") from None
