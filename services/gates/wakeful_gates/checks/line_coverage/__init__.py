"""Finds the changed lines that no test executes, in the run of the tests that QA makes anyway.

`measurement.Measurement` sets a checkout up for it. `selection` chooses the statements to measure,
and `exclusions` drops those that the project leaves out of its own coverage. There is a meter for
each of `python`, `node` and `go`. The files in `recorders/` run inside the tests' processes.
"""

from wakeful_gates.checks.line_coverage.measurement import Measurement

__all__ = ["Measurement"]
