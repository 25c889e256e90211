"""scripts/try, on files of the user's own."""

import subprocess
from pathlib import Path

TRY = Path(__file__).resolve().parent.parent / "scripts/try"


def run_try(folder, *arguments):
    return subprocess.run(
        [TRY, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def test_sql_over_private_files_and_folders(tmp_path):
    (tmp_path / "Sales 2024.csv").write_text("id;price\n1;2,50\n2;4,25\n")
    (tmp_path / "Sales 2024.csv").chmod(0o600)
    (tmp_path / "order/k=7").mkdir(parents=True, mode=0o700)
    (tmp_path / "order/k=7/part.csv").write_text("id\n2\n")
    sql = "SELECT price * k AS product FROM sales_2024 JOIN t_order USING (id)"
    result = run_try(tmp_path, "Sales 2024.csv", "order", sql)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split()[2] == "29.75"


def test_without_sql_it_prints_columns_and_rows(tmp_path):
    (tmp_path / "trees.csv").write_text("Name,Planted\noak,2024-01-02\n")
    result = run_try(tmp_path, "trees.csv")
    assert result.returncode == 0, result.stderr
    assert {"trees", "planted", "date", "oak", "2024-01-02"} <= set(result.stdout.split())


def test_bad_file_is_named_as_the_user_named_it(tmp_path):
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n3\n")
    result = run_try(tmp_path, "bad.csv")
    assert result.returncode != 0
    assert "bad.csv" in result.stderr
    assert "line 3" in result.stderr
