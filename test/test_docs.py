"""The manual's SQL runs, and the manual covers every option and page."""

import gzip
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A comment on the line before says why an example cannot run here.
EXAMPLE = re.compile(r"(?<!-->\n)^```sql\n(.*?)^```", re.MULTILINE | re.DOTALL)

FILES = {
    "example.csv": (ROOT / "data/example.csv").read_bytes(),
    "prices.csv": "item;price;since\ntea;2,50;05/03/2024\n",
    "menu-1252.csv": "dish,price\ncafé,€3\n".encode("cp1252"),
    "feed.csv": "id,amount\n1,2.50\n2,oops\n3\n",
    "exports/stock.csv": "item,count\nbolt,4\n",
    "sales/day=2024-01-01/part-0.csv.gz": gzip.compress(b"id,amount\n1,2.50\n"),
    "sales/day=2024-01-02/part-0.csv.gz": gzip.compress(b"id,amount\n2,4.00\n"),
}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(db, new_database, page):
    folder = db.tree(FILES)
    examples = EXAMPLE.findall(page.read_text())
    fresh = new_database("UTF8")
    fresh.run("SET search_path = public")
    if any("CREATE EXTENSION csv_fdw" in example for example in examples):
        fresh.run("DROP EXTENSION csv_fdw CASCADE")
    for example in examples:
        fresh.run(example.replace("'/data", f"'{folder}"))
    assert fresh.value("SELECT count(*) FROM pg_foreign_table") > 0


def test_every_option_and_setting_is_documented():
    options = re.findall(r'\{"(\w+)",[^{}]*?AT\(', (ROOT / "table/options.c").read_text())
    settings = re.findall(r'"(csv_fdw\.\w+)"', (ROOT / "table/settings.c").read_text())
    assert len(options) > 40 and len(settings) > 2
    page = (ROOT / "docs/options.md").read_text()
    assert [name for name in options + settings if f"`{name}`" not in page] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
