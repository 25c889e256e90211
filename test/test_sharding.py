"""Three clusters: a postgres_fdw coordinator over two nodes that read CSV."""

import pytest

COLUMNS = "node int, id int, amount numeric"


@pytest.fixture
def nodes(db, new_cluster):
    """Makes `sales`, partitioned by node, and `totals`, of each node's own sums."""
    db.run(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE TABLE sales ({COLUMNS}) PARTITION BY LIST (node);
        CREATE TABLE totals (n bigint, amount numeric)""")
    nodes = [new_cluster(), new_cluster()]
    for number, node in enumerate(nodes):
        content = "".join(f"{number},{i},{i}.50\n" for i in range(1000))
        node.table(COLUMNS, content, name="sales")
        node.run("CREATE VIEW totals AS SELECT count(*) n, sum(amount) amount FROM sales")
        server = db.server("postgres_fdw", async_capable=True, **node.parameters)
        remote = f"SERVER {server} OPTIONS (schema_name '{node.schema}', table_name"
        db.run(f"""
            CREATE USER MAPPING FOR CURRENT_USER SERVER {server};
            CREATE FOREIGN TABLE sales{number} PARTITION OF sales
              FOR VALUES IN ({number}) {remote} 'sales');
            CREATE FOREIGN TABLE totals{number} () INHERITS (totals) {remote} 'totals')""")
    db.set(enable_partitionwise_aggregate=True)
    return nodes


def test_filters_and_aggregates_run_on_the_nodes(db, nodes):
    def assert_on_nodes(query, rows_from_each, *properties):
        scans = [step for step in db.plan(query, analyze=True) if "Remote SQL" in step]
        assert [scan["Actual Rows"] for scan in scans] == [rows_from_each] * 2
        assert all(scan["Async Capable"] for scan in scans)
        for node, scan in zip(nodes, scans, strict=True):
            assert set(properties) <= set(node.scan(scan["Remote SQL"]))

    lookup = "SELECT node, amount FROM sales WHERE id = 7"
    assert sorted(db.rows(lookup)) == [(0, 7.5), (1, 7.5)]
    assert_on_nodes(lookup, 1, "Pushed Filter")

    by_node = "SELECT node, sum(amount) FROM sales WHERE id < 10 GROUP BY node"
    assert sorted(db.rows(by_node)) == [(0, 50), (1, 50)]
    assert_on_nodes(by_node, 1, "Pushed Filter", "Pushed Aggregates")

    overall = "SELECT sum(n), sum(amount) FROM totals"
    assert db.rows(overall) == [(2000, 1_000_000)]
    assert_on_nodes(overall, 1, "Pushed Aggregates")
