-- Incidents open and close with their watches' verdicts, and reach only those who may read them.
\ir helpers/monitor.sql
SELECT plan(29);

CREATE FUNCTION incidents(name text) RETURNS SETOF cod3_incidents LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT * FROM cod3_incidents i WHERE i.name = $1 ORDER BY opened_at;
$$;
CREATE FUNCTION states(name text) RETURNS text
RETURN (SELECT string_agg(CASE WHEN closed_at >= opened_at THEN 'closed' ELSE 'open' END, ' ') FROM incidents(name));

CREATE TABLE t (id int PRIMARY KEY, total int, secret text);
SELECT cod3_attach('t', fds => false), cod3_watch('t', 'sum', 'check(total >= 0)', severity => 'warning'),
       cod3_watch('t', 'ids', 'unique(id)') \gset
SELECT refuses($$SELECT cod3_watch('t', 'w', 'unique(id)', severity => 'fatal')$$, '22023', 'an unknown severity');
SELECT results_eq('SELECT name, severity FROM cod3_watches', $$VALUES ('ids', 'error'), ('sum', 'warning')$$, 'severities');
SELECT is(states('sum'), NULL, 'a watch that has never held opens nothing by being unknown');
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4);
SELECT is(states('sum'), NULL, 'nor by holding');
SELECT refuses($$SELECT cod3_acknowledge('t', 'sum')$$, '55000', 'there is nothing to acknowledge');
SELECT refuses($$SELECT cod3_acknowledge('t', 'none')$$, '22023', 'nor for an unknown watch');

UPDATE t SET total = -total WHERE id <= 2;
SELECT is((severity, closed_at, worst_error)::text, '(warning,,0.5)', 'a break opens one') FROM incidents('sum');
UPDATE t SET total = 1 WHERE id = 1;
SELECT is(worst_error || ' ' || evidence::text, '0.5 [{"id": 2, "total": -2}]', 'it has the worst error and the latest evidence')
FROM incidents('sum');
SELECT refuses($$SELECT cod3_acknowledge('t', 'sum', repeat('x', 8001))$$, '54000', 'a long note');
SELECT cod3_acknowledge('t', 'sum', 'it''s a refund'), cod3_acknowledge('t', 'sum') \gset
SELECT is(acknowledged_by || ': ' || note, current_user || ': it''s a refund', 'an acknowledgement') FROM incidents('sum');
ALTER TABLE t RENAME total TO amount;
ALTER TABLE t RENAME TO u;
SELECT is(array_agg(concat_ws(' ', rel, rule ~ 'amount', note)), '{"u t it''s a refund"}', 'it follows renames, and their rebuild')
FROM incidents('sum');
ALTER TABLE u RENAME TO t;
TRUNCATE t;
SELECT is(states('sum'), 'open', 'it stays open while the verdict is unknown');
SELECT is((closed_at, worst_error, evidence)::text, '(,,)', 'a watch that held and is unknown opens one') FROM incidents('ids');
INSERT INTO t VALUES (1, 1);
SELECT is(states('sum') || ', ' || states('ids'), 'closed, closed', 'both close when they hold');
INSERT INTO t VALUES (2, -7, 'hush');
SELECT results_eq($$SELECT closed_at IS NULL, acknowledged_by IS NULL, evidence->0->>'amount' FROM incidents('sum')$$,
                  $$VALUES (false, false, '-2'), (true, true, '-7')$$, 'the next break is an incident of its own');

CREATE ROLE incident_reader;
CREATE FUNCTION seen(name text) RETURNS text SET role = incident_reader
RETURN (SELECT count(*) || ' with ' || count(evidence) FROM cod3_incidents i WHERE i.name = $1);
CREATE FUNCTION acknowledge_as_reader() RETURNS void SET role = incident_reader RETURN cod3_acknowledge('t', 'sum');
SELECT is(seen('sum'), '0 with 0', 'a stranger sees none');
GRANT SELECT (id, amount) ON t TO incident_reader;
SELECT is(seen('sum'), '0 with 0', 'nor a reader of some of the monitor''s columns');
SELECT cod3_alter('t', exclude => '{secret}') \gset
SELECT cod3_sync() \gset
SELECT is(seen('sum'), '1 with 1', 'an incident needs the columns that the monitor then had');
GRANT SELECT ON t TO incident_reader;
SELECT is(seen('sum'), '2 with 2', 'a reader of the table sees all');
SELECT refuses('SELECT acknowledge_as_reader()', '42501', 'but cannot acknowledge');
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SELECT is(seen('sum'), '0 with 0', 'row security hides them');
ALTER TABLE t DISABLE ROW LEVEL SECURITY, DROP secret;
SELECT is(seen('sum'), '2 with 1', 'evidence that may show a dropped column is withheld');
SELECT is(count(evidence), 2::bigint, 'but not from a superuser') FROM incidents('sum');

CREATE TABLE parent AS SELECT 1 AS id;
SELECT cod3_watch('t', 'parent', 'foreign key (id) references parent (id)') \gset
SELECT is(states('parent'), 'open', 'a watch that is broken from the start opens one');
SELECT is(seen('parent'), '0 with 0', 'an orphan is hidden from those who may not read the parent');
GRANT SELECT ON parent TO incident_reader;
SELECT is(seen('parent'), '1 with 1', 'and shown to those who may');

SELECT cod3_watch('t', 'volume', 'row_count(5, null)') \gset
SELECT is((worst_error, evidence->0->'rows')::text, '(,2)', 'a rule without an error has evidence alone') FROM incidents('volume');

SELECT cod3_unwatch('t', 'sum'), cod3_watch('t', 'sum', 'check(amount > -9)') \gset
SELECT is(states('sum'), NULL, 'incidents go with their watch');
DROP TABLE t CASCADE;
SELECT is_empty('SELECT FROM cod3.incident UNION ALL SELECT FROM cod3.incident_evidence', 'and with their table');
DROP OWNED BY incident_reader;
DROP ROLE incident_reader;
