"""Figures as Markdown tables."""

from statistics import median


def heading(*columns):
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def spread(values, form):
    """The median, then the range."""
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def verdict(target, met):
    return target if met else f"{target}: MISSED"


def slowdown(name, pairs, most):
    """A row for pairs of times, before and after. Return whether their median ratio is at most `most`."""
    ratios = [after / before for before, after in pairs]
    met, times = median(ratios) <= most, (f"{median(column):.2f}" for column in zip(*pairs, strict=True))
    row(name, *times, spread(ratios, ".2f"), verdict(most, met))
    return met


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))] if values else float("nan")
