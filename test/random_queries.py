"""Seeded tables of edge values, and well-typed queries over them.

Every query has one right answer. Where SQL leaves a choice open, such as which of
1.0 and 1.00 stands for their group, the output is marked loose.
"""

# ruff: noqa: SIM905  (list literals would be formatted to one value a line)

import re
from dataclasses import dataclass

from harness import csv_text, literal

TEXTS = ["", " ", "a", "a ", "A", "ab", "abc", "b", "é", "日本", "a%", "a_c", "a\\", "10"]
TEXTS += ['q"q', "x,y", "l\nf", "a" * 8, "a" * 9, "a" * 16 + "b", "a" * 16 + "c", "z" * 70]
DAYS = "1999-12-31 2000-01-01 2024-02-29 2024-03-01 2024-03-31 1969-07-20".split()
CLOCKS = ["00:00:00", "01:30:00", "12:00:00.5", "23:59:59.999999"]
MOMENTS = [f"{day} {clock}" for day in DAYS for clock in CLOCKS]
FAR = ["infinity", "-infinity", "0001-01-01", "0044-03-15 BC", "10000-01-01"]
INFINITE = ["NaN", "Infinity", "-Infinity"]

# A column's kind of expression, its type, and its values.
TAME = {
    "i2": ("int", "smallint", range(-9, 10)),
    "i4": ("int", "int", range(-1000, 1000)),
    "i8": ("int", "bigint", [0, 1, -1, 7, 2**31, -(2**31) - 1, 10**10]),
    "price": ("numeric", "numeric(12,2)", ["0", "0.01", "-0.5", "1.005", "19.99", "1e6"]),
    "num": ("numeric", "numeric", ["0", "0.00", "1", "1.0", "1.50", "-2.125", "1e-7", "1e3"]),
    # Quarters add up exactly, in any order.
    "f4": ("float", "real", ["0", "-0", "0.25", "-1.5", "3", "100"]),
    "f8": ("float", "float8", ["0", "-0", "0.75", "-2.5", "1", "4096.25"]),
    "txt": ("text", "text", TEXTS),
    "vc": ("text", "varchar(3)", ["", "a", "a ", "abc   ", "é", "B"]),
    "bp": ("text", "char(4)", ["", "a", "a ", " a", "ab", "é", "abcd"]),
    "ok": ("bool", "boolean", ["t", "f", "true", "FALSE", "yes", "0"]),
    "d": ("time", "date", DAYS),
    "ts": ("time", "timestamp", MOMENTS),
    "tz": ("time", "timestamptz", [m + z for m in MOMENTS for z in ("Z", "+05:30")]),
    "u": ("uuid", "uuid", [c * 31 + e for c in "07f" for e in "0f"]),
}
WILD = {
    "wi2": ("int", "smallint", [0, 1, -1, 32767, -32768]),
    "wi4": ("int", "int", [0, -1, 46341, 2**31 - 1, -(2**31)]),
    "wi8": ("int", "bigint", [0, -1, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "wide": ("numeric", "numeric", ["9" * 18, "9" * 19, "-" + "9" * 38, "1e40", "1e-30", "1"]),
    "wnum": ("numeric", "numeric", ["1", "-0.10", *INFINITE]),
    "wf4": ("float", "real", ["0.1", "16777217", "3e38", "1e-40", *INFINITE]),
    "wf8": ("float", "float8", ["0.1", "-0", "1e308", "5e-324", str(2**53), *INFINITE]),
    "wd": ("time", "date", DAYS[:2] + FAR),
    "wts": ("time", "timestamp", MOMENTS[:2] + FAR),
}
SCHEMA = TAME | WILD
COLUMNS = "id int, " + ", ".join(f"{name} {c[1]}" for name, c in SCHEMA.items())

# In a form, {kind} is any expression of that kind.
FORMS = {
    "int": """{int} + {int}; {int} - {int}; {int} * {int}; {int} / {int}; {int} % 7;
        {int} / 3; - {int}; abs({int}); {int}::bigint; {bool}::int; length({text});
        {numeric}::bigint; {float}::int; {time}::date - '2000-01-01'; {int} & 5;
        position('a' IN {text}); {int}::smallint; nullif({int}, 0)""",
    "numeric": """{numeric} + {numeric}; {numeric} - {int}; {numeric} * {numeric};
        {numeric} * (1 - {numeric}); {numeric} / 3; {numeric} / {numeric}; - {numeric};
        abs({numeric}); round({numeric}, 1); floor({numeric}); {int}::numeric;
        {numeric}::numeric(14,1); extract(year FROM {time}); extract(month FROM {time});
        extract(dow FROM {time}); extract(hour FROM {time}::timestamp)""",
    "float": """{float} + {float}; {float} - {int}; {float} * {float}; {float} / {float};
        - {float}; abs({float}); floor({float}); {int}::float8; {numeric}::float8;
        {float}::real; {float} * {numeric}; date_part('day', {time})""",
    "text": """lower({text}); upper({text}); {text} || {text}; left({text}, 1);
        substr({text}, 2, 2); trim({text}); {int}::text; {text}::text; {text}::char(2);
        nullif({text}, 'a'); CASE {int} WHEN 0 THEN 'zero' WHEN 1 THEN {text} END""",
    "time": """date_trunc('month', {time}); date_trunc('day', {time});
        date_trunc('year', {time}); date_trunc('hour', {time}); date_trunc('week', {time});
        {time}::date; {time}::timestamp; {time}::date + 30; {time} + interval '1 month'""",
    "uuid": "coalesce({uuid}, {uuid})",
}
ANY_KIND = """CASE WHEN {bool} THEN {same} ELSE {same} END; coalesce({same}, {same});
    CASE WHEN {bool} THEN {same} WHEN {bool} THEN {same} END"""
PATTERNS = ["a%", "%a", "%b%", "a", "", "%", "_", "a_", "%a%c", "a\\%", "%\\_%", "_本", '%"%']
COMPARISONS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]
NUMBERS = ["int", "numeric", "float"]
KINDS = list(FORMS)
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
# Ranks are the same for all peers; places need a full order.
RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
PLACES = ["row_number()", "ntile(1)", "ntile(7)", "ntile(5000)"]
BOUNDS = ["UNBOUNDED PRECEDING", "70 PRECEDING", "2 PRECEDING", "CURRENT ROW", "1 FOLLOWING"]
BOUNDS += ["40 FOLLOWING", "UNBOUNDED FOLLOWING"]
STEPS = [(name, "{}") for name in ("i2", "i4", "wi8", "num", "wnum", "f4", "wf8")]
STEPS += [(name, "'{} days'") for name in ("d", "ts", "tz")]


def random_content(r, count):
    """Some columns have no NULLs and some nearly nothing else."""
    nulls = {name: r.choice([0, 0.1, 0.1, 0.9]) for name in SCHEMA}

    def value(name):
        return None if r.random() < nulls[name] else r.choice(SCHEMA[name][2])

    return csv_text([i, *map(value, SCHEMA)] for i in range(count))


@dataclass
class Query:
    sql: str  # Over the table `t`.
    loose: list  # For each output: whether equal values may be spelled differently.
    ordered: bool = False

    def over(self, table):
        return re.sub(r" FROM t\b", f" FROM {table}", self.sql)


class Generator:
    def __init__(self, r):
        self.r = r

    def column(self, kind):
        wild = [name for name in WILD if WILD[name][0] == kind]
        if wild and self.r.random() < 0.2:
            return self.r.choice(wild)
        return self.r.choice([name for name in TAME if TAME[name][0] == kind])

    def constant(self, kind, like=None):
        _, sql_type, values = SCHEMA[like or self.column(kind)]
        text = "NULL" if self.r.random() < 0.04 else literal(self.r.choice(values))
        constant = f"{text}::{sql_type}"
        return f"(SELECT {constant})" if self.r.random() < 0.05 else constant

    def fill(self, form, kind, depth):
        """Replace each {kind}. The first holds a column, so little folds away."""
        head, *rest = form.strip().replace("{same}", f"{{{kind}}}").split("{")
        for i, part in enumerate(rest):
            inner, tail = part.split("}")
            constant = i > 0 and inner != "bool" and self.r.random() < 0.4
            operand = self.constant(inner) if constant else self.expression(inner, depth)
            head += operand + tail
        return f"({head})"

    def expression(self, kind, depth=2):
        if kind == "bool":
            return self.condition(depth - 1)
        if depth <= 0 or self.r.random() < 0.5:
            return self.column(kind)
        forms = ANY_KIND if self.r.random() < 0.2 else FORMS[kind]
        return self.fill(self.r.choice(forms.split(";")), kind, depth - 1)

    def condition(self, depth=2):
        r = self.r
        if depth > 0 and r.random() < 0.45:
            forms = ["{bool} AND {bool}", "{bool} OR {bool}"] * 2 + ["NOT {bool}"]
            forms.append("{bool} IS " + r.choice(["TRUE", "NOT FALSE", "UNKNOWN"]))
            return self.fill(r.choice(forms), "bool", depth)
        kind = r.choice(KINDS + NUMBERS + ["text"])
        other = r.choice(NUMBERS) if kind in NUMBERS and r.random() < 0.3 else kind
        left, maybe = self.expression(kind, depth), r.choice(["", "NOT "])

        def constant():
            like = left if left in SCHEMA and other == kind and r.random() < 0.7 else None
            return self.constant(other, like)

        def operand():
            return constant() if r.random() < 0.7 else self.expression(other, depth)

        def constants():
            return ", ".join(constant() for _ in range(r.choice([1, 2, 3, 12])))

        def pattern():
            verb = r.choice(["LIKE", "LIKE", "LIKE", "ILIKE"])
            return f"{self.expression('text', depth)} {maybe}{verb} {literal(r.choice(PATTERNS))}"

        forms = [
            *[lambda: f"{left} {r.choice(COMPARISONS)} {operand()}"] * 5,
            lambda: f"{operand()} {r.choice(COMPARISONS)} {left}",
            lambda: f"{left} {maybe}BETWEEN {operand()} AND {operand()}",
            lambda: f"{left} {maybe}IN ({constants()})",
            lambda: f"{left} {r.choice(['= ANY', '> ALL'])} (ARRAY[{constants()}])",
            lambda: f"{left} IS {maybe}NULL",
            lambda: f"{maybe}ok",
            lambda: f"starts_with({self.column('text')}, {self.constant('text')})",
            lambda: f"{self.column('text')} ~ '^a'",
            *[pattern] * 2,
        ]
        return f"({r.choice(forms)()})"

    def aggregate(self):
        """An aggregate call, and whether its result is loose."""
        r = self.r
        total, extreme = r.choice(["sum", "sum", "avg"]), r.choice(["min", "max"])
        exact = r.choice(["int", "numeric"])
        quarters = r.choice(["f4", "f8", "f8 * i2", "f8 + f4"])
        forms = [
            lambda: "count(*)",
            lambda: f"count({self.expression(r.choice(KINDS))})",
            lambda: f"count(DISTINCT {self.expression(r.choice(KINDS))})",
            *[lambda: f"{total}({self.expression(exact)})"] * 4,
            lambda: f"{total}(DISTINCT {self.expression('int')})",
            lambda: f"{total}({quarters})",
            *[lambda: f"{extreme}({self.expression(r.choice(KINDS[:-1]))})"] * 3,
            lambda: f"{r.choice(['bool_and', 'bool_or'])}({self.condition(1)})",
        ]
        call = r.choice(forms)()
        if r.random() < 0.25:
            call += f" FILTER (WHERE {self.condition(1)})"
        return call, call.startswith(extreme)

    def where(self, chance):
        return f" WHERE {self.condition()}" if self.r.random() < chance else ""

    def filter_query(self):
        outputs = ["id", *self.r.sample(list(SCHEMA), self.r.randrange(4))]
        sql = f"SELECT {', '.join(outputs)} FROM t{self.where(1)}"
        return Query(sql, [False] * len(outputs))

    def aggregate_query(self):
        r = self.r
        kinds = r.choices([*KINDS, "bool"], k=r.choice([0, 0, 1, 1, 1, 2, 3]))
        keys = [self.expression(kind, r.choice([0, 2])) for kind in kinds]
        if r.random() < 0.1:
            keys.append("id / 2")
        outputs = [(key, True) for key in keys]
        outputs += [self.aggregate() for _ in range(r.randint(0 if keys else 1, 4))]
        sql = f"SELECT {', '.join(text for text, _ in outputs)} FROM t{self.where(0.5)}"
        if keys:
            sql += " GROUP BY " + ", ".join(str(i + 1) for i in range(len(keys)))
        if r.random() < 0.2:
            having = ["count(*) > 2", "sum(price) > avg(i4)", "min(txt) < 'b' OR bool_and(ok)"]
            sql += f" HAVING {r.choice(having)}"
        return Query(sql, [loose for _, loose in outputs])

    def directed(self, keys):
        return ", ".join(key + self.r.choice(DIRECTIONS) for key in keys)

    def sort_keys(self, most):
        kinds = self.r.choices([*KINDS, "bool"], k=self.r.randint(0, most))
        return [self.expression(kind, self.r.choice([0, 0, 1])) for kind in kinds]

    def sort_query(self):
        outputs = ["id", *self.r.sample(list(SCHEMA), self.r.randrange(6))]
        order = self.directed([*self.sort_keys(4), "id"])
        sql = f"SELECT {', '.join(outputs)} FROM t{self.where(0.3)} ORDER BY {order}"
        return Query(sql, [False] * len(outputs), ordered=True)

    def window_call(self, partition, order):
        """A call over the windows of one sort, and whether its result is loose."""
        r = self.r
        aggregate, loose = self.aggregate()
        aggregate = aggregate.replace("(DISTINCT ", "(", 1)
        value, other = (self.column(kind) for kind in [r.choice(KINDS)] * 2)
        first, last = sorted(r.choices(range(len(BOUNDS)), k=2))
        frame = f"ROWS BETWEEN {BOUNDS[min(first, 5)]} AND {BOUNDS[max(last, 1)]}"
        shift = r.choice(["", ", 0", ", 3", ", -2", ", 700", f", 2, {other}"])
        shift = f"{r.choice(['lag', 'lead'])}({value}{shift})"
        pick = r.choice(["first_value({})", "last_value({})", "nth_value({}, 3)"]).format(value)
        peers = f"ORDER BY {', '.join(order[:-1])}" if order[:-1] else ""
        full = f"ORDER BY {', '.join(order)}"
        key, step = r.choice(STEPS)
        ranged = re.sub(r"\d+", lambda n: step.format(n[0]), frame.replace("ROWS", "RANGE"))
        call, window = r.choice(
            [
                (r.choice(RANKS), peers),
                (r.choice([*PLACES, shift, shift, pick]), full),
                (pick, f"{full} {frame}"),
                (aggregate, r.choice(["", peers])),
                (aggregate, f"{full} {frame}"),
                (aggregate, f"ORDER BY {self.directed([key])} {ranged}"),
                (pick, f"ORDER BY {self.directed(['id'])} {frame.replace('ROWS', 'RANGE')}"),
            ]
        )
        return f"{call} OVER ({partition} {window})", loose and call is aggregate

    def window_query(self):
        r = self.r
        outputs = [(name, False) for name in ["id", *r.sample(list(SCHEMA), r.randrange(3))]]
        for _ in range(r.choice([1, 1, 2, 3])):
            parts = self.sort_keys(2)
            partition = f"PARTITION BY {', '.join(parts)}" if parts else ""
            order = [self.directed([key]) for key in [*self.sort_keys(2), "id"]]
            outputs += [self.window_call(partition, order) for _ in range(r.choice([1, 1, 3]))]
        sql = f"SELECT {', '.join(text for text, _ in outputs)} FROM t{self.where(0.3)}"
        return Query(sql, [loose for _, loose in outputs])

    def top_query(self):
        """Only the first key can raise: later ones need not be computed for every row."""
        r = self.r
        keys = [self.expression(r.choice(KINDS)), *r.sample(list(SCHEMA), r.randrange(3))]
        order = self.directed([*keys, "id"])
        outputs = ["id", *r.sample(list(SCHEMA), r.randrange(4))]
        sql = f"SELECT {', '.join(outputs)} FROM t{self.where(0.4)} ORDER BY {order}"
        sql += f" LIMIT {r.choice([1, 3, 10, 100, 5000])} OFFSET {r.choice([0, 0, 7])}"
        return Query(sql, [False] * len(outputs), ordered=True)

    def query(self):
        shapes = [self.filter_query, self.aggregate_query, self.top_query]
        shapes += [self.sort_query, self.window_query]
        return self.r.choices(shapes, weights=[3, 5, 2, 2, 4])[0]()
