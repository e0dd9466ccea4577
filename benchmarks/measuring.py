"""What the benchmark topics share."""

from importlib import import_module

import coincide_widgets as cw


def measure(topic, kind):
    """The rows of a topic's ``run`` or ``growth``, with no progress bars."""
    with cw.reporting(lambda label, fraction: None):
        return getattr(import_module(f"benchmarks.{topic}"), kind, list)()
