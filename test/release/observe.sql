-- Reads back what store.sql stored, through columns that release 0.1.0 has.

SELECT cod3_sync();
SELECT rel, monitor, state, capture, rows, fields, fds, settings FROM cod3_monitors
WHERE rel = 'readings'::regclass ORDER BY monitor;
SELECT name, monitor, rule, holds, error, since, evidence FROM cod3_watches ORDER BY name;
SELECT lhs, rhs FROM dependencies;
TABLE violations;
SELECT field, found, suggested, rule FROM repairs;
SELECT room FROM cleaned WHERE id = 121;
TABLE logged;
TABLE paths;
TABLE clusters;
SELECT fields FROM cod3_keys('readings');
SELECT lhs, rhs FROM cod3_fds('readings', as_of => (SELECT at FROM moment));
SELECT changed_at, change, lhs, rhs, evidence FROM cod3_history('readings');
SELECT changed_at, field, change, old_type, new_type FROM cod3_schema_changes('readings');
SELECT cluster, rows, fields FROM cod3_profile('readings', 'recent', as_of => '2026-01-01 02:00Z');
SELECT group_values, rows FROM cod3_summary('readings', 'recent', as_of => '2026-01-01 02:00Z');
SELECT monitor, seen_at, field, found, suggested, rule FROM cod3_repair_log;
