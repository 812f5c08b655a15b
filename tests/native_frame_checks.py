"""The native frames under the lines of two programs in tests/frameworks, recorded or live."""

UNDER = """
    WITH RECURSIVE under (id) AS (
        SELECT id FROM frames WHERE {}
        UNION SELECT frames.id FROM frames JOIN under ON parent = under.id) """
LAUNCHES = "SELECT count(*) FROM calls WHERE name GLOB '*Launch*'"


class NativeFrameChecks:
    """A subclass gives trace_of(name)."""

    def under(self, name, condition, query):
        return self.value(self.trace_of(name), UNDER.format(condition) + query)

    def launches_under(self, condition):
        return self.under("transformer", condition, LAUNCHES + " AND frame IN under")

    def test_each_launch_has_an_operator_and_a_python_site(self):
        trace = self.trace_of("transformer")
        self.assertEqual(self.launches_under("function GLOB 'at::_ops::*::call'"),
                         self.value(trace, LAUNCHES))
        self.assertEqual(self.value(trace, LAUNCHES + " AND file = 'transformer.py'"),
                         self.value(trace, LAUNCHES))

    def test_backward_kernels_have_their_nodes(self):
        steps, layers = 16, 3
        self.assertEqual(self.launches_under("function GLOB '*::GeluBackward0::apply'"),
                         steps * layers)

    def test_methods_have_their_classes(self):
        self.assertEqual(
            self.rows(self.trace_of("transformer"),
                      "SELECT DISTINCT class FROM frames WHERE own AND class NOTNULL ORDER BY 1"),
            [("Attention",), ("FeedForward",), ("Layer",), ("Transformer",)])

    def test_the_dispatcher_and_the_interpreter_are_left_out(self):
        self.assertEqual(self.under("transformer", "file GLOB '*.py'", """
            SELECT count(*) FROM frames WHERE id IN under
            AND (function GLOB 'c10::*' OR function GLOB '*redispatch' OR module GLOB 'python*')
            """), 0)

    def test_cudnn_loads_code_as_it_plans_for_each_length(self):
        self.assertEqual(self.under("growing", "function = 'cudnnBackendFinalize'", """
            SELECT count(*) FROM calls
            WHERE frame IN under AND name GLOB '*LibraryLoad*' AND line = 10"""), 16)
