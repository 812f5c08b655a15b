-- Format 2, seen as the tables of today's format.

CREATE VIEW trace AS SELECT *, NULL AS exit_status, NULL AS signal FROM main.trace;

CREATE VIEW process AS
SELECT *, NULL AS exit_status, NULL AS signal, NULL AS exception, NULL AS has_paused
FROM main.process;

CREATE VIEW buffer AS SELECT *, NULL AS registered, NULL AS holds_addresses FROM main.buffer;

CREATE VIEW touch_set AS SELECT *, 'unexamined' AS opacity FROM main.touch_set;
