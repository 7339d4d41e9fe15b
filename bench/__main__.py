"""Times orcfan beside its peers, checks the rows of every output, and prints a table.

    scripts/bench                                   the headline cases, with every peer
    scripts/bench '*'                               every case; this takes hours
    scripts/bench 'zlib/*/few' --peers pyarrow --rows 400000
    scripts/bench --report --chart speed.svg        show the saved results; run nothing
    scripts/bench scan --help                       what queries cost on the files

orcfan's time is its whole process; a peer's leaves out its start-up. Inputs and results are kept
in the cache folder of scripts/tools, under bench/. The benchmark runs on Linux.
"""

import argparse
import fnmatch
import os
import signal
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import chart, report
from .cases import Case, cases
from .contenders import perform
from .process import Cost, Failed
from .workspace import Workspace

HEADLINE = ["zlib/events/*"]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="CASE", help="a case's name, a pattern, or a group such as zstd")
    add("--list", action="store_true", help="name the cases and their peers")
    add("--peers", metavar="A,B", help="of pyarrow, clickhouse, duckdb, spark, mapreduce, dfs, cpp and bzip2; or none")
    add("--rows", type=int, default=4_000_000, help="of the usual table (default: %(default)s)")
    add("--repeat", type=int, default=3, help="runs of orcfan; the median counts (default: %(default)s)")
    add("--repeat-peers", type=int, default=1, help="runs of each peer (default: %(default)s)")
    add("--binary", type=Path, help="the orcfan to time (default: built from the checkout)")
    add("--scratch", type=Path, default="/dev/shm", help="where outputs go (default: %(default)s)")
    add("--results", type=Path, help="the file that results are added to (default: one for each --rows)")
    add("--prepare", action="store_true", help="only make the inputs")
    add("--report", action="store_true", help="only print the saved results")
    add("--chart", type=Path, metavar="SVG", help="draw the chosen cases' saved results")
    options = parser.parse_args()
    if min(options.rows, options.repeat, options.repeat_peers) < 1:
        parser.error("--rows, --repeat and --repeat-peers must be at least 1")
    return options


def choose(patterns: list[str], peers: str | None) -> list[Case]:
    chosen: list[Case] = []
    for pattern in patterns:
        found = [c for c in cases() if fnmatch.fnmatch(c.name, pattern) or fnmatch.fnmatch(c.name, f"{pattern}/*")]
        if not found:
            sys.exit(f"no case matches {pattern}; --list names them")
        chosen += [case for case in found if case not in chosen]
    if peers is None:
        return chosen
    known = {rival.label.split("_")[0] for case in cases() for rival in case.rivals}
    if unknown := set(peers.split(",")) - known - {"none"}:
        sys.exit(f"no peer is called {', '.join(unknown)}")
    kept = ("orcfan", *peers.split(","))
    return [replace(c, rivals=tuple(r for r in c.rivals if r.label.startswith(kept))) for c in chosen]


def contest(space: Workspace, case: Case, options: argparse.Namespace) -> dict[str, Cost | str]:
    """Runs the contenders in turns, so that a slow spell of the machine falls on all of them."""
    runs = {"orcfan": case.ours, **{rival.label: rival.run for rival in case.rivals}}
    costs: dict[str, list[Cost]] = {label: [] for label in runs}
    failures: dict[str, Cost | str] = {}
    for turn in range(max(options.repeat, options.repeat_peers)):
        for label, run in runs.items():
            if label in failures or turn >= (options.repeat if label.startswith("orcfan") else options.repeat_peers):
                continue
            try:
                costs[label].append(perform(space, run))
            except Failed as failure:
                print(f"{case.name}, {label}: {failure}", file=sys.stderr)
                failures[label] = str(failure)
    return {label: failures.get(label) or summary(costs[label]) for label in runs}


def summary(costs: list[Cost]) -> Cost:
    """The run with the median time, and the highest memory of any."""
    median = statistics.median_high(cost.seconds for cost in costs)
    peak = max(cost.peak_memory or 0 for cost in costs)
    return replace(next(cost for cost in costs if cost.seconds == median), peak_memory=peak or None)


def run_all(space: Workspace, chosen: list[Case], results: report.Results, options: argparse.Namespace) -> bool:
    """Returns whether every run ended with the right rows."""
    for case in chosen:
        for run in (case.ours, *(rival.run for rival in case.rivals)):
            space.input(run.input)
    if options.prepare:
        return True
    if options.binary:
        space.programs["."] = options.binary.resolve()
    os.sync()  # so that new inputs are not written back during a run
    print(report.HEADER)
    right = True
    for case in chosen:
        costs = contest(space, case, options)
        results.save(case.name, costs)
        print(*report.lines(case, costs), sep="\n", flush=True)
        right = right and all(isinstance(cost, Cost) for cost in costs.values())
    return right


def main() -> bool:
    options = parse()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that a cluster is stopped
    if options.list or options.report:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    everything = options.list or options.report and not options.chart
    chosen = choose(options.patterns or (["*"] if everything else HEADLINE), options.peers)
    cache = Path(sys.prefix).parent / "bench"  # this Python is one of the cached tools
    results = report.Results(options.results or cache / f"results-{options.rows}.json")
    right = True
    if options.list:
        for case in chosen:
            print(f"{case.name:24}{'; '.join(rival.label for rival in case.rivals)}")
    elif options.report:
        saved = results.load()
        print(
            report.HEADER, *(line for case in chosen for line in report.lines(case, saved.get(case.name, {}))), sep="\n"
        )
    else:
        with tempfile.TemporaryDirectory(prefix="orcfan-bench-", dir=options.scratch) as scratch:
            space = Workspace(cache, Path(scratch).resolve(), options.rows)
            try:
                right = run_all(space, chosen, results, options)
            finally:
                space.stop_cluster()
    if options.chart:
        saved = results.load()
        caption = f"Time and peak memory for {options.rows:,} rows on {os.cpu_count()} cores. Shorter is better."
        options.chart.write_text(chart.draw({case.name: saved.get(case.name, {}) for case in chosen}, caption))
    return right


try:
    sys.exit(not main())
except Failed as failure:
    sys.exit(str(failure))
