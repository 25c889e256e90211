"""Times csv_fdw beside file_fdw, COPY, DuckDB and Polars, and checks that all agree.

The engines take turns on the same cores, with the files in the page cache and the schema
given. PostgreSQL has its default settings, except that it gets no workers on one core. Polars
counts with the faster of its two engines. Each time is the best of several runs, and "vs X" is
X's time divided by csv_fdw's. The exit status is 1 if an engine failed or disagreed.
"""

import argparse
import os
import sys
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import chart
from engines import pin_to_cores, versions
from measure import Job, Workers, difference
from model import ENGINES, FILE_FDW, Case, Store, Suite
from report import LABELS, Results, markdown
from suites import SUITES


def comma_list(text: str) -> list[str]:
    return text.split(",")


def core_counts(text: str) -> list[int]:
    return sorted(map(int, comma_list(text)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (but the last two)")
    add("-q", "--queries", type=comma_list, default=["*"], help="names or patterns: q1,group-*")
    add("-e", "--engines", type=comma_list, default=ENGINES, help=f"of {','.join(ENGINES)}")
    add("-c", "--cores", type=core_counts, help="numbers of cores: 1,2 (as each suite says)")
    add("-r", "--repeats", type=int, help="runs of each query (3, or fewer of a slow one)")
    add("--size", type=float, default=1.0, help="scales the data; 1 makes files of 200 MB")
    add("--seed", type=int, default=1, help="for other data of the same shape")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a PostgreSQL setting")
    add("--output", type=Path, metavar="FILE", help="write the tables to this file too")
    add("--chart", type=Path, metavar="FILE", help="draw the first table as SVG")
    add("--list", action="store_true", help="list the suites and their queries")
    arguments = parser.parse_args()
    if unknown := (set(arguments.suites) - set(SUITES)) | (set(arguments.engines) - set(ENGINES)):
        parser.error(f"no such suite or engine: {', '.join(sorted(unknown))}")
    return arguments


def warm_page_cache(path: Path) -> None:
    for file in path.rglob("*.csv") if path.is_dir() else [path]:
        with file.open("rb") as stream:
            while stream.read(1 << 20):
                pass


def check_answers(results: Results, case: Case) -> None:
    """Mark each answer that differs from the reference: that of another engine, if any ran."""
    answers = {e: o for e, o in results.outcomes[case.name].items() if not o.fault}
    references = [(LABELS[engine], answers[engine]) for engine in reversed(answers)]
    if case.answers_as_baseline:
        baseline = results.outcomes.get(case.baseline or "", {}).values()
        references = [(str(case.baseline), o) for o in baseline if not o.fault] + references
    for outcome in answers.values():
        name, reference = references[0]
        if how := difference(outcome.rows, reference.rows):
            outcome.fault = f"disagrees with {name}: {how}"
            outcome.seconds = None


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        cache = Path(os.environ["CSV_FDW_CACHE"], "bench")
        self.store = Store(cache, arguments.size, arguments.seed)
        self.cpus = sorted(os.sched_getaffinity(0))

    def cases(self, suite: Suite) -> list[Case]:
        patterns = self.arguments.queries
        return [case for case in suite.cases if any(fnmatch(case.name, p) for p in patterns)]

    def core_counts(self, suite: Suite) -> list[int]:
        return [n for n in self.arguments.cores or suite.cores if 0 < n <= len(self.cpus)]

    def engines(self, case: Case, one_core: Results | None) -> list[str]:
        # file_fdw cannot use a second core, so its slow runs are not made twice.
        return [
            engine
            for engine in ENGINES
            if engine in self.arguments.engines
            and engine in case.tasks
            and case.table.readable_by(engine)
            and not (engine == FILE_FDW and one_core)
        ]

    def run_suite(self, suite: Suite, cores: int, one_core: Results | None) -> Results:
        results = Results(suite, cores, one_core)
        settings = ["max_parallel_workers_per_gather=0"] * (cores == 1) + self.arguments.set
        cases = [case for case in self.cases(suite) if self.engines(case, one_core)]
        os.sched_setaffinity(0, self.cpus)
        paths = [self.store.path(case.table) for case in cases]
        os.sync()  # or writing the new files back would compete with the first queries

        pin_to_cores(self.cpus[-cores:])
        with closing(Workers()) as workers:
            for case, path in zip(cases, paths, strict=True):
                warm_page_cache(path)
                results.outcomes[case.name] = {
                    engine: workers.run(
                        Job(suite.name, case.name, engine, path, self.arguments.repeats, settings)
                    )
                    for engine in self.engines(case, one_core)
                }
                check_answers(results, case)
        return results

    def describe(self) -> str:
        cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
        models = [line.split(":")[1].strip() for line in cpuinfo if line.startswith("model name")]
        cpu = models[0] if models else os.uname().machine
        return f"{cpu}; {versions()}; size {self.store.size:g}, seed {self.store.seed}.\n"


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        for suite in SUITES.values():
            print(f"{suite.name}: {' '.join(case.name for case in suite.cases)}")
        return 0

    benchmark = Benchmark(arguments)
    names = arguments.suites or [name for name, suite in SUITES.items() if suite.by_default]
    sections = [benchmark.describe()]
    print(sections[0], flush=True)
    tables: list[Results] = []
    for suite in (SUITES[name] for name in names):
        one_core = None
        for cores in benchmark.core_counts(suite):
            results = benchmark.run_suite(suite, cores, one_core)
            if results.outcomes:
                one_core = results if cores == 1 else one_core
                tables.append(results)
                sections.append(markdown(results))
                print(sections[-1], flush=True)
    if not tables:
        sys.exit("bench/run: nothing matches these queries, engines and cores; see --list")

    if arguments.output:
        arguments.output.write_text("\n".join(sections))
    if arguments.chart:
        arguments.chart.write_text(chart.svg(tables[0]))
    return 1 if any(results.faults() for results in tables) else 0


if __name__ == "__main__":
    sys.exit(main())
