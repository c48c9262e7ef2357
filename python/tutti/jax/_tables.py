"""The tables of a search and of a sweep: their cells, which the page shows too, and their text."""

from collections.abc import Iterable, Sequence

from tutti._text import bytes_label, time_label
from tutti.jax._ranking import Ranking, Row, Sweep, label, value_label
from tutti.jax._target import JAX_MEMORY_FRACTION, PRODUCTION_MEMORY_FRACTION

Table = list[list[str]]  # The first row has the headings.
REASON_WIDTH = 300
TRACEBACK_HINT = "To see a traceback, raise ranking.failures[0].error."
RAISED = f"at {PRODUCTION_MEMORY_FRACTION}"
RAISED_LEGEND = (f"JAX uses {JAX_MEMORY_FRACTION:.0%} of a device's memory by default. "
                 f'A step that fits "{RAISED}" needs that XLA_PYTHON_CLIENT_MEM_FRACTION.')


def _fits(row: Row) -> str:
    return "no" if not row.fits else "yes" if row.peak_bytes <= row.plan.pool_bytes else RAISED


def _raised_legend(rows: Iterable[Row]) -> list[str]:
    return [RAISED_LEGEND] * (RAISED in map(_fits, rows))


def _figures(row: Row) -> dict[str, str]:
    rate = {} if row.tokens_per_second is None else {"tokens/s": f"{row.tokens_per_second:,.0f}"}
    return {**rate, "step time": time_label(row.step_time_us), "exposed comm": time_label(row.exposed_us),
            "FLOP use": f"{row.flop_utilization:.0%}", "peak memory": bytes_label(row.peak_bytes)}


def ranking_title(ranking: Ranking) -> str:
    count = len(ranking) + len(ranking.failures)
    return (f"{count} candidate{'s' * (count != 1)} on {ranking.devices} {ranking.topology.name}, of which "
            f"{len(ranking)} compiled and {sum(row.fits for row in ranking)} fit in {bytes_label(ranking.limit_bytes)}")


def ranking_table(rows: Sequence[Row]) -> Table:
    headings = [["rank", *row.shape, *row.choice, *_figures(row), "fits"] for row in rows[:1]]
    return headings + [["~" * row.is_tied + str(row.rank), *map(value_label, (row.shape | row.choice).values()),
                        *_figures(row).values(), _fits(row)] for row in rows]


def ranking_legend(ranking: Ranking) -> list[str]:
    tie = f"~ marks candidates too close to tell apart: the model's measured error is {ranking.model_error:.0%}."
    return [tie] * any(row.is_tied for row in ranking) + _raised_legend(ranking) + _shared_notes([ranking])


def _shared_notes(rankings: Sequence[Ranking]) -> list[str]:
    """The notes that all plans of a ranking have, such as the one for AMD."""
    return list(dict.fromkeys(f"note: {ranking.topology.name}: {note}" for ranking in rankings if ranking
                              for note in ranking[0].plan.notes if all(note in row.plan.notes for row in ranking)))


def sweep_table(sweep: Sweep) -> Table:
    """Has the best candidate of each ranking."""
    names: list[str] = next((list(_figures(each.best)) for each in sweep if each.best), [])
    scales = "tokens/s" in names and len(sweep.curves()) < len(sweep)
    table = [["topology", "devices", "best", *names, *["scaling"] * scales]]
    for ranking in sweep:
        row, cells = ranking.best, [ranking.topology.name, str(ranking.devices)]
        if row:
            cells += ["~" * row.is_tied + label(row.shape, row.choice) + f" {RAISED}" * (_fits(row) == RAISED),
                      *_figures(row).values(), *[f"{sweep.efficiency(ranking) or 0:.0%}"] * scales]
        else:
            cells.append("nothing fits" if ranking else "nothing compiled")
        table.append(cells + [""] * (len(table[0]) - len(cells)))
    return table


def sweep_legend(sweep: Sweep) -> list[str]:
    is_tied = any(each.best and each.best.is_tied for each in sweep)
    failures = [f"{each.devices} {each.topology.name}: {failure}" for each in sweep if not each
                for failure in _failure_lines(each)[:1]]
    return (["~ marks a best candidate that others are too close to."] * is_tied +
            _raised_legend(each.best for each in sweep if each.best) + _shared_notes(sweep) + failures)


def _failure_lines(ranking: Ranking) -> list[str]:
    """Has a line for each reason, since one mistake often fails many candidates."""
    by_reason: dict[str, list[str]] = {}
    for each in ranking.failures:
        by_reason.setdefault(" ".join(each.reason.split()), []).append(label(each.shape, each.choice))
    return [f"{first}{f' and {len(others)} more' * bool(others)}: "
            f"{reason[:REASON_WIDTH]}{'...' * (len(reason) > REASON_WIDTH)}"
            for reason, (first, *others) in by_reason.items()]


def _aligned(table: Table, left: Sequence[int] = ()) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return ["  ".join(cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row))
            .rstrip() for row in table]


def _paragraphs(*parts: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def ranking_text(ranking: Ranking, most_rows: int | None) -> str:
    def cut(lines: list[str], kept: int) -> list[str]:
        end = len(lines) if most_rows is None else kept + most_rows
        return lines[:end] + [f"and {len(lines) - end} more"] * (len(lines) > end)

    failures = cut(["did not compile:", *_failure_lines(ranking)], 1) if ranking.failures else []
    return _paragraphs([ranking_title(ranking)], cut(_aligned(ranking_table(ranking)), 1), ranking_legend(ranking),
                       failures, [TRACEBACK_HINT] * (not ranking))


def sweep_text(sweep: Sweep) -> str:
    return _paragraphs(_aligned(sweep_table(sweep), left=(0, 2)), sweep_legend(sweep))
