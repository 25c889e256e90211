"""Fixtures. Run the tests with: scripts/with-cluster python3 -m pytest test"""

import os
import shlex
import subprocess
import tarfile
from pathlib import Path

import psycopg2
import pytest

pytest.register_assert_rewrite("harness")

from harness import KERNELS, Database, connect, unique  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent


def install(**parameters):
    connection = connect(**parameters)
    connection.cursor().execute(
        "CREATE EXTENSION IF NOT EXISTS csv_fdw;"
        "CREATE SERVER IF NOT EXISTS csv FOREIGN DATA WRAPPER csv_fdw"
    )
    connection.close()


@pytest.fixture(scope="session")
def installed():
    if "CSV_FDW_SCRATCH" not in os.environ:
        pytest.exit("run these tests through scripts/with-cluster", returncode=2)
    install()


@pytest.fixture
def db(installed):
    """A connection with an empty schema and folder, and the server `csv`."""
    database = Database()
    yield database
    database.close()


@pytest.fixture(scope="session")
def data():
    """A copy of data/ that the server can read."""
    return Path(os.environ["CSV_FDW_TEST_DATA"])


@pytest.fixture(scope="session")
def kernels(installed):
    """The kernels that this CPU can run."""
    database = Database()
    # The setting is checked only once the module is loaded.
    database.read("id int", "1\n")
    usable = []
    for kernel in KERNELS:
        try:
            database.set(kernel=kernel)
        except psycopg2.Error:
            continue
        usable.append(kernel)
    database.close()
    return usable


@pytest.fixture
def new_database(db):
    """Makes a further database, in any encoding, and connects to it."""
    made = []

    def make(encoding="UTF8", extension=True):
        name = unique("d")
        db.run(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        if extension:
            install(dbname=name)
        made.append(Database(dbname=name))
        return made[-1]

    yield make
    for database in made:
        database.close()
        db.run(f"DROP DATABASE {database.parameters['dbname']} (FORCE)")


@pytest.fixture
def new_cluster(db):
    """Starts a further cluster with the given `name=value` settings, and connects."""
    command = shlex.split(os.environ["CSV_FDW_CLUSTER"])
    folders, made = [], []

    def make(*settings):
        folder = str(db.dir / f"c{len(folders)}")
        flags = [word for setting in settings for word in ("-c", setting)]
        subprocess.run([*command, "start", folder, *flags], check=True)
        folders.append(folder)
        install(host=folder, dbname="postgres")
        made.append(Database(host=folder, dbname="postgres"))
        return made[-1]

    yield make
    try:
        for database in made:
            database.close()
    finally:
        for folder in folders:
            subprocess.run([*command, "stop", folder], check=True)


@pytest.fixture(scope="session")
def corpus():
    """Reads a public test set, NAME.tar.xz, as a dict of paths and bytes."""
    folder = Path(os.environ.get("CSV_FDW_CORPORA", ROOT / "../shared/corpora"))

    def load(name):
        path = folder / f"{name}.tar.xz"
        if not path.exists():
            pytest.skip(f"no {path.name}: set CSV_FDW_CORPORA to the folder that has it")
        with tarfile.open(path) as archive:
            return {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}

    return load
