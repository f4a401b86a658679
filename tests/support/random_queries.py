"""Seeded random SQL queries whose answers are fully determined, for comparing two ways of running them."""

import random

VALUES = {
    "int": ["0", "1", "2", "3", "-1", "-7", "10", "250"],
    "bigint": ["0", "1", "2", "-3", "40000000000"],
    "double": ["0.0", "0.5", "-2.25", "3.0", "1024.0", "'NaN'"],
    "decimal(7,2)": ["0.00", "1.00", "2.55", "-0.05", "12345.67"],
    "string": ["''", "'a'", "'ab'", "'B'", "' a '", "'12'", "'é%'"],
    "date": ["'1969-12-31'", "'2020-02-29'", "'2021-01-31'", "'2021-03-01'"],
    "boolean": ["true", "false"],
}
NUMBERS = ["int", "bigint", "double", "decimal(7,2)"]
TABLES = ["t0", "t1", "t2"]

# In a template, a letter stands for an expression: of the result's type (x), or of the type with that initial.
INITIALS = {"i": "int", "l": "bigint", "f": "double", "m": "decimal(7,2)", "s": "string", "d": "date", "b": "boolean"}
FOR_ANY_TYPE = [
    "coalesce({x}, {x})",
    "CASE WHEN {b} THEN {x} ELSE {x} END",
    "if({b}, {x}, NULL)",
    "nullif({x}, {x})",
    "greatest({x}, {x})",
]
TEMPLATES = {
    "int": [
        "({i} + {i})",
        "({i} - {i})",
        "length({s})",
        "abs({i})",
        "year({d})",
        "datediff({d}, {d})",
        "try_cast({s} AS int)",
        "cast({m} AS int)",
        "try_mod({i}, {i})",
        "instr({s}, {s})",
        "size(array({i}, {i}))",
        "hash({s}, {i})  % 100",
    ],
    "bigint": ["({l} + {i})", "({l} - {l})", "cast({i} AS bigint) * {i}", "cast(floor({m}) AS bigint)", "({l} div 7)"],
    "double": [
        "({f} + {i})",
        "({f} * {f})",
        "try_divide({i}, 4)",
        "cast({m} AS double)",
        "round({f}, 1)",
        "nanvl({f}, {f})",
    ],
    "decimal(7,2)": [
        "try_cast({m} + {i} AS decimal(7,2))",
        "try_cast({m} * {m} AS decimal(7,2))",
        "try_cast(try_divide({m}, {m}) AS decimal(7,2))",
        "try_cast({f} AS decimal(7,2))",
        "(- {m})",
    ],
    "string": [
        "concat({s}, {s})",
        "upper({s})",
        "trim({s})",
        "substring({s}, {i}, 2)",
        "cast({m} AS string)",
        "cast({d} AS string)",
        "cast({f} AS string)",
        "replace({s}, {s}, {s})",
        "lpad({s}, 3, '*')",
        "concat_ws('-', {s}, {s})",
    ],
    "date": [
        "date_add({d}, 30)",
        "add_months({d}, 1)",
        "({d} - INTERVAL 3 DAY)",
        "last_day({d})",
        "trunc({d}, 'year')",
    ],
    "boolean": [
        "({b} AND {b})",
        "({b} OR {b})",
        "(NOT {b})",
        "({i} < {l})",
        "({f} >= {m})",
        "({m} = {i})",
        "({s} <= {s})",
        "({s} LIKE 'a%')",
        "({d} > {d})",
        "({i} IN (1, 2, {i}))",
        "({s} IS NULL)",
        "({i} <=> {i})",
        "({i} BETWEEN {i} AND {i})",
        "CASE WHEN {b} THEN {b} END",
    ],
}


def constant(dice, kind):
    return f"CAST({'NULL' if dice.random() < 0.15 else dice.choice(VALUES[kind])} AS {kind})"


def setup(seed):
    """The statements that create the tables, each with a column of every type."""
    dice = random.Random(seed)
    statements = []
    for table in TABLES:
        rows = [f"({', '.join(constant(dice, kind) for kind in VALUES)})" for _ in range(dice.randint(5, 12))]
        columns = ", ".join(f"c{n}" for n in range(len(VALUES)))
        statements.append(f"CREATE TEMP VIEW {table} AS SELECT * FROM VALUES {', '.join(rows)} AS t({columns});\n")
    return "".join(statements)


class Builder:
    """A relation is its SQL and the types of its columns c0, c1, …; a scope is a list of (SQL, type)."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.aliases = 0

    def expression(self, kind, scope, depth=2):
        columns = [sql for sql, column_kind in scope if column_kind == kind]
        if depth == 0 or self.dice.random() < 0.3:
            return self.dice.choice(columns) if columns and self.dice.random() < 0.85 else constant(self.dice, kind)
        first, *rest = self.dice.choice(TEMPLATES[kind] * 3 + FOR_ANY_TYPE).split("{")
        return first + "".join(
            self.expression(INITIALS.get(part[0], kind), scope, depth - 1) + part[2:] for part in rest
        )

    def source(self, depth):
        sql, kinds = self.relation(depth)
        self.aliases += 1
        alias = f"r{self.aliases}"
        return f"({sql}) AS {alias}", [(f"{alias}.c{n}", kind) for n, kind in enumerate(kinds)]

    def select(self, items, rest):
        listed = ", ".join(f"{sql} AS c{n}" for n, (sql, _) in enumerate(items))
        return f"SELECT {listed} FROM {rest}", [kind for _, kind in items]

    def some_items(self, scope, kinds=None):
        kinds = kinds or self.dice.choices(list(VALUES), k=self.dice.randint(2, 5))
        return [(self.expression(kind, scope, self.dice.randint(0, 2)), kind) for kind in kinds]

    def relation(self, depth):
        if depth == 0:
            return f"SELECT * FROM {self.dice.choice(TABLES)}", list(VALUES)
        forms = [
            self.filtered,
            self.joined,
            self.joined,
            self.grouped,
            self.windowed,
            self.combined,
            self.limited,
            self.correlated,
            self.exploded,
        ]
        return self.dice.choice(forms)(depth - 1)

    def filtered(self, depth):
        table, scope = self.source(depth)
        return self.select(self.some_items(scope), f"{table} WHERE {self.expression('boolean', scope)}")

    def equality(self, left, right):
        kind = self.dice.choice(["int", "string", "bigint", "date"])
        return (
            f"{self.expression(kind, left, 0)} {self.dice.choice(['=', '=', '<=>'])} {self.expression(kind, right, 0)}"
        )

    def joined(self, depth):
        (left, ours), (right, theirs) = self.source(depth), self.source(self.dice.randint(0, depth))
        how = self.dice.choice(["INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"])
        condition = self.equality(ours, theirs)
        if self.dice.random() < 0.5:
            condition += f" {self.dice.choice(['AND', 'AND', 'OR'])} {self.expression('boolean', ours + theirs, 1)}"
        scope = ours if " " in how else ours + theirs
        where = f" WHERE {self.expression('boolean', scope, 1)}" if self.dice.random() < 0.5 else ""
        return self.select(self.some_items(scope), f"{left} {how} JOIN {right} ON {condition}{where}")

    def aggregate(self, scope, over=""):
        kind = self.dice.choice(list(VALUES))
        value, number = self.expression(kind, scope, 1), self.expression("int", scope, 1)
        money = self.expression("decimal(7,2)", scope, 1)
        choices = [
            (f"min({value}){over}", kind),
            (f"max({value}){over}", kind),
            (f"count({value}){over}", "bigint"),
            (f"sum({number}){over}", "bigint"),
            (f"try_cast(avg({money}){over} AS decimal(7,2))", "decimal(7,2)"),
        ]
        if not over:
            choices += [
                (f"count(DISTINCT {value})", "bigint"),
                (f"count(*) FILTER (WHERE {self.expression('boolean', scope, 1)})", "bigint"),
            ]
        return self.dice.choice(choices)

    def grouped(self, depth):
        table, scope = self.source(depth)
        keys = self.dice.sample(scope, self.dice.randint(0, 2))
        listed = ", ".join(sql for sql, _ in keys)
        grouping = (
            f" GROUP BY {self.dice.choice(['{}', '{}', 'ROLLUP({})', 'CUBE({})']).format(listed)}" if keys else ""
        )
        having = f" HAVING count(*) > {self.dice.randint(0, 2)}" if self.dice.random() < 0.3 else ""
        return self.select([*keys, self.aggregate(scope), self.aggregate(scope)], table + grouping + having)

    def windowed(self, depth):
        table, scope = self.source(depth)
        direction = self.dice.choice(["", " DESC", " NULLS LAST"])
        window = f" OVER (PARTITION BY {self.dice.choice(scope)[0]} ORDER BY {self.dice.choice(scope)[0]}{direction})"
        rank = (self.dice.choice(["rank()", "dense_rank()"]) + window, "int")
        return self.select([*self.some_items(scope), rank, self.aggregate(scope, window)], table)

    def combined(self, depth):
        (left, kinds), (table, scope) = self.filtered(depth), self.source(depth)
        operator = self.dice.choice(["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"])
        return f"({left}) {operator} ({self.select(self.some_items(scope, kinds), table)[0]})", kinds

    def limited(self, depth):
        table, scope = self.source(depth)
        order = ", ".join(sql + self.dice.choice(["", " DESC"]) for sql, _ in scope)
        sql, kinds = self.select(scope, f"{table} ORDER BY {order} LIMIT {self.dice.randint(1, 8)}")
        return f"SELECT {self.dice.choice(['', 'DISTINCT '])}* FROM ({sql})", kinds

    def correlated(self, depth):
        (table, scope), (inner, theirs) = self.source(depth), self.source(0)
        match = f"FROM {inner} WHERE {self.equality(theirs, scope)}"
        value, kind = self.aggregate(theirs)
        tested = self.expression("int", scope, 0)
        member = self.expression("int", theirs, 0)
        tests = [
            f"EXISTS (SELECT 1 {match})",
            f"{tested} IN (SELECT {member} {match})",
            f"{tested} IN (SELECT {member} FROM {inner})",
        ]
        where = self.dice.choice(["", "NOT "]) + self.dice.choice(tests)
        return self.select([*self.some_items(scope), (f"(SELECT {value} {match})", kind)], f"{table} WHERE {where}")

    def exploded(self, depth):
        table, scope = self.source(depth)
        items = f"if({self.expression('boolean', scope, 1)}, array({self.expression('int', scope, 1)}, 5), array())"
        view = f"LATERAL VIEW {self.dice.choice(['', 'OUTER '])}explode({items}) e AS item"
        return self.select([*self.some_items(scope), ("item", "int")], f"{table} {view}")


def query(seed):
    builder = Builder(seed)
    return builder.relation(builder.dice.randint(1, 3))[0] + ";"
