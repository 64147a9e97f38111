-- not_null, check, row_count and fresh: their texts, evidence, refusals, renames and privileges.
\ir helpers/monitor.sql
SELECT plan(53);

CREATE DOMAIN document AS jsonb;
CREATE TABLE t (id int PRIMARY KEY, total numeric, status text, at timestamptz, doc document, "check (old)" int);
INSERT INTO t VALUES (1, 5, 'new', '2024-01-01 10:00Z', '{"mail": "a", "ts": 1704103200}', 1),
                     (2, -1, 'PAID', '2024-01-02 10:00Z', '{"mail": null, "ts": "soon"}', 1),
                     (3, NULL, 'PAID', NULL, '{"mail": ""}', 1);
CREATE VIEW verdicts AS SELECT * FROM cod3_watches;
CREATE FUNCTION watch(name text) RETURNS verdicts LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT * FROM verdicts WHERE name = $1;
$$;

SELECT is(violating_rows, 1::bigint, 'an empty string is a value, whatever nulls is: ' || nulls)
FROM unnest('{ignore,equal,distinct}'::text[]) AS nulls, cod3_check('t', 'not_null(doc.mail)', nulls => nulls);
SELECT is(holds, false, 'a path that no row has is null') FROM cod3_check('t', 'not_null(doc.phone)');
SELECT is(holds, false, 'a column may be named like a kind') FROM cod3_check('t', 'check (old) -> status');
SELECT is(holds, true, 'a predicate may have arrows and parentheses in strings')
FROM cod3_check('t', $$ CHECK (')' <> status AND doc -> 'mail' <> '"("') $$);
SELECT results_eq($$SELECT lhs_values, rows FROM cod3_violations('t', 'check(status = ''new'' AND doc->>''ts'' > '''')')$$,
                  $$VALUES ('{"status": "PAID", "doc.ts": "soon"}'::jsonb, 1::bigint), ('{"status": "PAID", "doc.ts": null}', 1)$$,
                  'violations are grouped by the columns and paths of the predicate');
SELECT results_eq($$SELECT lhs_values, rows FROM cod3_violations('t', 'check(false)')$$,
                  $$VALUES ('{}'::jsonb, 3::bigint)$$, 'which may have none');
SELECT query FROM cod3_check('t', $$fresh(at, '1 hour')$$) \gset
SELECT is(array(SELECT id FROM (:query) AS q), '{2}', 'the query of fresh gives the latest row');
SELECT query FROM cod3_check('t', 'row_count(1, null)', 'id > 1') \gset
SELECT is(array(SELECT id FROM (:query) AS q), '{2,3}', 'and that of row_count the counted rows');

CREATE TABLE times AS
SELECT at::date AS day, at AT TIME ZONE 'UTC' AS plain, extract(epoch FROM at)::bigint * 1000 AS millis,
       to_char(at, 'Dy Mon DD HH24:MI:SS "UTC" YYYY') AS java, to_char(at, 'DD/MM/YYYY') AS dmy, json_build_object('at', at) AS doc
FROM (SELECT now() - interval '10 days') AS s(at);
SELECT is(array(SELECT holds FROM unnest('{8,12}'::int[]) AS days,
                                  cod3_check('times', format($$fresh(%s, interval '%s days'%s)$$, field, days, format))),
          '{f,t}', 'fresh reads ' || field)
FROM (VALUES ('day', ''), ('plain', ''), ('millis', ''), ('java', ''), ('doc.at', ''), ('dmy', ', ''day first''')) AS f(field, format);

SELECT refuses(format($$SELECT cod3_check('t', %L)$$, rule), code, rule)
FROM (VALUES ('check(at < now())', '42P17'), ('check(total)', '42804'), ('check(id IN (SELECT 1))', '0A000'),
             ('check(true) OR (false)', '42601'), ('check(true); SELECT (1)', '42601'),
             ($$fresh(at, 'soon')$$, '22007'), ('schema(strict)', '22023')) AS r(rule, code);
SELECT refuses($$SELECT cod3_check('t', 'row_count(1, 2)', max_error => 0.1)$$, '22023', 'row_count has no error');
SELECT refuses($$SELECT cod3_violations('t', 'row_count(1, 2)')$$, '22023', 'and no violations');
SELECT refuses($$SELECT cod3_repairs('t', rules => '{not_null(total)}')$$, '22023', 'only dependencies repair', 'zip -> city');

CREATE FUNCTION is_known(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN $1 = 'new' OR current_user <> (SELECT tableowner FROM pg_tables WHERE tablename = 't');
END $$;
SELECT cod3_attach('t', fds => false) \gset
SELECT count(cod3_watch('t', name, rule))
FROM (VALUES ('mail', 'NOT_NULL( doc.mail )'), ('total', 'check(total>=0)'), ('status', 'check(is_known(status))'),
             ('path', $$check(doc->>'mail' <> '')$$),
             ('count', 'row_count(4,NULL)'), ('at', $$fresh(at,'1 hour')$$), ('ts', $$fresh(doc.ts, '1 day')$$)) AS w(name, rule) \gset
SELECT refuses($$SELECT cod3_watch('t', 'w', 'fresh(at, ''1 hour'')', max_error => 0.1)$$, '22023', 'fresh has no error');
SELECT is(concat_ws(' | ', rule, reason, evidence), wanted, 'what is shown of ' || w.name)
FROM (VALUES
    ('mail', 'not_null(doc.mail) | 1 of 3 rows have no value | [{"id": 2, "doc.mail": null}]'),
    ('total', 'check(total >= (0)::numeric) | 1 of 3 rows fail the check | [{"id": 2, "total": -1}]'),
    ('path', $$check(((doc)::jsonb ->> 'mail'::text) <> ''::text) | 1 of 3 rows fail the check | [{"id": 3, "doc.mail": ""}]$$),
    ('count', 'row_count(4, null) | the number of rows is 3, which is below 4 | [{"rows": 3}]'),
    ('at', $$fresh(at, '1 hour') | the latest time is 2024-01-02 10:00:00+00 | [{"at": "2024-01-02 10:00:00+00", "id": 2}]$$),
    ('ts', $$fresh(doc.ts, '1 day') | the latest time is 2024-01-01 10:00:00+00, and 1 of 3 rows have a value that cannot be read as one | [{"id": 1, "doc.ts": 1704103200}]$$)
) AS w(name, wanted), watch(name);

-- A stored predicate runs as the owner, and a caller's as the caller, even beside the owner's filter.
CREATE ROLE rules_reader;
GRANT SELECT (total) ON t TO rules_reader;
GRANT SELECT ON verdicts TO rules_reader;
SELECT cod3_attach('t', 'narrow', fds => false, fields => '{total}', filter => 'total IS DISTINCT FROM 0'),
       cod3_watch('t', 'hidden', 'check(status = ''new'')', 'narrow'), cod3_watch('t', 'open', 'not_null(total)', 'narrow') \gset
SELECT is(evidence, '[{"total": null}]', 'evidence has only the monitor''s fields') FROM watch('open');
SELECT is(error, 2 / 3::float8, 'though a predicate may use others') FROM watch('hidden');
SET ROLE rules_reader;
SELECT is(holds, true, 'counting rows takes any one column') FROM cod3_check('t', 'row_count(3, 3)');
SELECT is(holds, false, 'a check takes its own columns') FROM cod3_check('t', 'check(total > 0)');
SELECT refuses($$SELECT cod3_check('t', 'check(doc ? ''a'')')$$, '42501', 'and is refused for others');
SELECT is(array(SELECT name FROM cod3_watches), '{open}', 'a watch is hidden with its predicate''s columns');
SELECT refuses($$SELECT cod3_violations('t', NULL, watch => 'hidden')$$, '42501', 'and so are its violations');
RESET ROLE;
GRANT SELECT ON t TO rules_reader;
SET ROLE rules_reader;
SELECT is(sum(rows), 2::numeric, 'a watch''s predicate runs as the owner') FROM cod3_violations('t', NULL, watch => 'status');
SELECT is(sum(rows), 2::numeric, 'also when its text is passed')
FROM cod3_watches AS w, cod3_violations(w.rel, w.rule, watch => w.name) WHERE name = 'status';
SELECT is_empty($$SELECT cod3_violations('t', 'check(is_known(status))', 'narrow')$$, 'and the caller''s as the caller');
RESET ROLE;
SELECT cod3_detach('t', 'narrow') \gset

ALTER TABLE t RENAME total TO "sum)";
ALTER TABLE t RENAME doc TO body;
ALTER FUNCTION is_known RENAME TO is_usual;
SELECT is(concat_ws(' | ', rule, holds), wanted, 'renames are followed in ' || w.name)
FROM (VALUES ('mail', 'not_null(body.mail) | f'), ('total', 'check("sum)" >= (0)::numeric) | f'),
             ('status', 'check(public.is_usual(status)) | f'), ('ts', $$fresh(body.ts, '1 day') | f$$)) AS w(name, wanted),
     watch(name);
ALTER TABLE t DROP "sum)", ALTER at TYPE bool USING true;
SELECT is(concat_ws(' | ', holds, reason), $$the check's column "sum)" does not exist$$, 'a dropped column') FROM watch('total');
SELECT ok(holds IS NULL AND reason LIKE '%type has changed%', 'a column that no longer has times') FROM watch('at');

-- Without a key, the first columns tell the row.  Long values are left out.
CREATE TABLE feed AS SELECT 'first' AS name, repeat('x', 600) AS note, clock_timestamp() - interval '1 hour' AS at;
SELECT cod3_attach('feed', fds => false), cod3_watch('feed', 'alive', $$fresh(at, '2 seconds')$$) \gset
SELECT is((evidence -> 0) - 'at', '{"name": "first"}', 'the evidence of a table without a key') FROM watch('alive');
INSERT INTO feed VALUES ('second', NULL, now() + interval '1 day');
SELECT ok(holds AND evidence IS NULL, 'fresh heals with the next row') FROM watch('alive');
UPDATE feed SET at = now() WHERE name = 'second';
SELECT eventually($$SELECT NOT holds FROM cod3_watches WHERE name = 'alive'$$, 'and breaks by the clock alone');

-- A new owner has not approved another role's function in a predicate.
CREATE ROLE rules_owner;
ALTER FUNCTION is_usual OWNER TO rules_reader;
ALTER TABLE t OWNER TO rules_reader;
SELECT cod3_alter('t') \gset
ALTER TABLE t OWNER TO rules_owner;
SELECT refuses($$SELECT cod3_sync('t')$$, '42501', 'a predicate needs the owner''s approval', 'cod3_alter');

DROP OWNED BY rules_owner;
DROP ROLE rules_owner;
DROP OWNED BY rules_reader;
DROP ROLE rules_reader;
SELECT * FROM finish();
