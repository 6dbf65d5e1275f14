"""Render the libraries' runs as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator

from boostcheck.clauses import get_clause_index
from boostcheck.contract.conventions import CONVENTIONS
from docs.generators.libraries_page.evidence import UNCONFIRMED_CLAUSES, UNCONFIRMED_PARTS
from docs.generators.libraries_page.library_runs import LibraryRun
from docs.generators.tables import format_clause_link, format_table

INTRODUCTION = """\
# The libraries against the clauses

What `boostcheck run LIBRARY` finds in four libraries. `python -m docs.generators.libraries_page`
runs them and writes this page. The comparisons of whole models with the reference are in
[XGBoost](xgboost.md), [LightGBM](lightgbm.md), [CatBoost](catboost.md) and
[the ensembles](ensembles.md). A case counts once for each algorithm that it runs on."""

LEGEND = """\
A cell counts the cases whose main clause it is, without the smoke tests. For a clause that has
none, it counts those that list it as a secondary clause.

| Cell | Meaning |
|---|---|
| ✓ 5 | confirmed: 5 cases pass under the library's conventions, and none deviates |
| **deviates** 2; ✓ 5 | some case fails for the reason in the library's deviation 2, and 5 pass |
| other rule | the cases pass under an option of a convention that is not the clause's |
| · | unsupported: the adapter lacks the algorithm, the parameter or the component function |"""

VERDICTS = ("pass", "known deviation", "refused", "unsupported")


def render_page(runs: list[LibraryRun]) -> str:
    blocks = [
        INTRODUCTION,
        render_overview(runs),
        *render_clauses(runs),
        *render_unconfirmed_clauses(runs),
        *render_conventions(runs),
        *render_deviations(runs),
    ]
    return "\n\n".join(blocks) + "\n"


def render_overview(runs: list[LibraryRun]) -> str:
    rows = []
    for run in runs:
        implementation = run.report["implementation"]
        verdict_counts = Counter(
            result["verdict"]
            for result in run.report["results"]
            if result["algorithm"] in implementation["offers"]
        )
        confirmed_count = sum(
            run.summarize_clause(clause_id).is_confirmed for clause_id in get_clause_index()
        )
        counts = [verdict_counts[verdict] for verdict in VERDICTS]
        rows.append([run.title, implementation["version"], *counts, confirmed_count])
    headings = ["Library", "Version", *map(str.capitalize, VERDICTS), "Clauses confirmed"]
    return format_table(headings, rows)


def render_clauses(runs: list[LibraryRun]) -> Iterator[str]:
    yield from ["## Clauses", LEGEND]
    yield format_table(
        ["Clause", *(run.title for run in runs)],
        [
            [format_clause_link(clause_id), *(format_clause_cell(run, clause_id) for run in runs)]
            for clause_id in sorted(get_clause_index())
        ],
    )


def format_clause_cell(run: LibraryRun, clause_id: str) -> str:
    summary = run.summarize_clause(clause_id)
    passes = f"✓ {summary.pass_count}" if summary.pass_count else ""
    if summary.deviation_numbers:
        links = [f"[{number}](#{run.title.lower()})" for number in summary.deviation_numbers]
        return "; ".join(filter(None, [f"**deviates** {', '.join(links)}", passes]))
    return passes or ("other rule" if summary.passes_other_option else "·")


def render_unconfirmed_clauses(runs: list[LibraryRun]) -> Iterator[str]:
    unconfirmed_ids = [
        clause_id
        for clause_id in sorted(get_clause_index())
        if not any(run.summarize_clause(clause_id).is_confirmed for run in runs)
    ]
    if mismatched_ids := set(unconfirmed_ids) ^ UNCONFIRMED_CLAUSES.keys():
        raise SystemExit(
            f"add or remove {sorted(mismatched_ids)} in UNCONFIRMED_CLAUSES of "
            "docs/generators/libraries_page/evidence.py"
        )
    clause_count = len(get_clause_index())
    yield "## What no library confirms"
    yield (
        f"At least one library confirms {clause_count - len(unconfirmed_ids)} of the "
        f"{clause_count} clauses. The others rest on the evidence below. "
        "`boostcheck explain CLAUSE` lists their cases."
    )
    yield format_table(
        ["Clause", "Confirmed by"],
        [[format_clause_link(name), UNCONFIRMED_CLAUSES[name]] for name in unconfirmed_ids],
    )
    yield "These confirmed clauses have a part that no library can confirm."
    yield format_table(
        ["Clause", "Part", "Confirmed by"],
        [[format_clause_link(name), *cells] for name, cells in UNCONFIRMED_PARTS.items()],
    )


def render_conventions(runs: list[LibraryRun]) -> Iterator[str]:
    yield "## Conventions"
    yield (
        "[Conventions](conventions.md) explains the options. Where a library's algorithms differ, "
        "each is named. A dot means that the convention does not apply, or that the probes do not "
        "identify one option."
    )
    yield format_table(
        ["Convention", *(run.title for run in runs)],
        [[f"`{name}`", *(format_options(run, name) for run in runs)] for name in CONVENTIONS],
    )


def format_options(run: LibraryRun, convention: str) -> str:
    algorithms_by_option: dict[str, list[str]] = {}
    for algorithm, options in sorted(run.report["conventions"].items()):
        if convention in options:
            short_name = algorithm.removesuffix("_boosting").removeprefix("decision_")
            algorithms_by_option.setdefault(options[convention], []).append(short_name)
    if len(algorithms_by_option) == 1:
        return f"`{min(algorithms_by_option)}`"
    entries = [f"`{key}` ({', '.join(names)})" for key, names in algorithms_by_option.items()]
    return "; ".join(entries) or "·"


def render_deviations(runs: list[LibraryRun]) -> Iterator[str]:
    yield "## Deviations"
    yield (
        "A deviation is a result that no convention permits. To see one fail, run "
        "`boostcheck run LIBRARY --no-deviations --case CASE`."
    )
    for run in runs:
        yield f"### {run.title}"
        if not run.deviations:
            yield "None is known."
        for number, deviation in enumerate(run.deviations, start=1):
            scope = f" in {', '.join(deviation.algorithms)}" if deviation.algorithms else ""
            yield (
                f"{number}. {escape_markdown(deviation.reason)}\n"
                f"    - Input: {escape_markdown(deviation.input)}\n"
                f"    - Versions `{deviation.versions}`{scope}.\n"
                f"    - Cases: {', '.join(f'`{case}`' for case in deviation.cases)}."
            )


def escape_markdown(text: str) -> str:
    """Join the lines of `text`, and escape the characters that would start emphasis or a tag."""
    return re.sub(r"[*<]", r"\\\g<0>", " ".join(text.split()))
