# SPDX-License-Identifier: GPL-2.0
"""Figures as a table and as JSON."""
from dataclasses import asdict
from statistics import median

from .figures import Figure

FORMAT = 1
LABEL = ("Emulated cards and CPUs: counts carry over to hardware, "
         "times do not.")
HEADINGS = ("Measure", "Unit", "Ours", "Stock", "Ratio (range)", "Target", "")
RIGHT_ALIGNED = ("Ours", "Stock")

# Each card's figures.
Results = dict[str, list[Figure]]


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _ratio(ratios: list[float]) -> str:
    if not ratios:
        return ""
    middle, least, most = map(number, (median(ratios), min(ratios),
                                       max(ratios)))
    return middle if least == most else f"{middle} ({least} to {most})"


def _target(figure: Figure) -> str:
    if not figure.target:
        return ""
    return (f"{'ratio ' if figure.target.relative else ''}"
            f"{figure.target.relation} {number(figure.target.bound)}")


def _verdict(figure: Figure) -> str:
    if not figure.target:
        return ""
    word = "met" if figure.met else "MISSED"
    if figure.rounds_met in (0, len(figure.rounds)):
        return word
    return f"{word} (holds in {figure.rounds_met} of {len(figure.rounds)})"


def _cells(figure: Figure) -> tuple[str, ...]:
    against = ("" if figure.against == "stock"
               else f", against {figure.against}")
    return (figure.title + against, figure.unit, number(figure.ours),
            number(figure.baseline), _ratio(figure.ratios), _target(figure),
            _verdict(figure))


def table(figures: list[Figure]) -> str:
    rows = [HEADINGS, *map(_cells, figures)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(
        cell.rjust(width) if heading in RIGHT_ALIGNED else cell.ljust(width)
        for cell, width, heading in zip(row, widths, HEADINGS)).rstrip()
        for row in rows)


def text(results: Results) -> str:
    verdicts = [figure.met for figures in results.values()
                for figure in figures]
    return "\n\n".join([
        *(f"{card}\n{table(figures)}" for card, figures in results.items()),
        f"{LABEL}\n{verdicts.count(True)} targets met, "
        f"{verdicts.count(False)} missed"])


def _figure_json(card: str, figure: Figure) -> dict[str, object]:
    ratios = figure.ratios
    return {
        "card": card, **asdict(figure), "ours": figure.ours,
        "baseline": figure.baseline, "met": figure.met,
        "ratio": {"median": median(ratios), "min": min(ratios),
                  "max": max(ratios)} if ratios else None}


def document(results: Results, kernel: str) -> dict[str, object]:
    return {"format": FORMAT, "emulated": True, "kernel": kernel,
            "figures": [_figure_json(card, figure)
                        for card, figures in results.items()
                        for figure in figures]}
