-- Format 1, seen as the tables of today's format.

CREATE VIEW context AS SELECT *, NULL AS parent, NULL AS sms FROM main.context;

CREATE VIEW call_info AS SELECT *, NULL AS effect, NULL AS priority FROM main.form;

CREATE VIEW call AS
SELECT id, start_ns, duration_ns, correlation, form AS info, argument FROM main.call;

CREATE VIEW migration (id, process, device, direction, requested, start_ns, duration_ns, bytes) AS
SELECT 0, 0, 0, '', 0, 0, 0, 0 WHERE 0;
