"""The samples' checks, on what a GPU once did."""

from tests.harness import Case, recorded_counts, recording
from tests.program_checks import ProgramChecks


class OnRecordings(ProgramChecks, Case):
    def trace_of(self, name):
        return recording(name), recorded_counts(name)
