"""Records part of a CUDA program, and reads traces. The ktrace command does all the analysis."""

from ktrace._command import Error
from ktrace._record import record
from ktrace._trace import Report, Trace
from ktrace._trace import open_trace as open

__all__ = ["Error", "Report", "Trace", "open", "record"]
