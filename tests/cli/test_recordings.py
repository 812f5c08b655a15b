"""The samples' checks, on what a GPU once did."""

from tests.harness import Case, recorded_counts, recording
from tests.program_checks import ProgramChecks
from tests.question_checks import QuestionChecks


class Causes(ProgramChecks, Case):
    def trace_of(self, name):
        return recording(name), recorded_counts(name)


class Questions(QuestionChecks, Case):
    def trace_of(self, name):
        return recording(name)
