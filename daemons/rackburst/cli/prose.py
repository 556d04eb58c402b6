"""Sentences for a terminal."""

import textwrap


def printable(text: str) -> str:
    """Names and values come from the cluster, and may hold control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def paragraph(text: str, lead: str = "") -> str:
    return textwrap.fill(
        printable(text),
        100,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
