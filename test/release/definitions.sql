-- What a dump keeps of the monitors and watches of store.sql.  A watch of the schema starts afresh.

SELECT cod3_sync();
SELECT rel, monitor, state, capture, rows, fds, settings FROM cod3_monitors ORDER BY rel::text, monitor;
SELECT name, monitor, rule, filter, nulls, max_error, holds OR rule = 'schema' FROM cod3_watches ORDER BY name;
