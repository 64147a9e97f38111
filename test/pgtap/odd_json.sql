-- What json holds and jsonb cannot stops no function, and is neither confused nor lost.
SELECT plan(19);
SET client_min_messages = warning;

CREATE FUNCTION cast_or_null(value json) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN value::jsonb;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- Every string of up to three pieces, each of which is one character or half of one.
CREATE TABLE pieces AS
SELECT unnest(ARRAY['', '\u0000', '\ud83d', '\ude00', '\u001a', '\\', '\"', 'u0000', '1e9', '\u00e9']) AS piece;
CREATE TABLE strings AS
SELECT DISTINCT format('"%s%s%s"', a.piece, b.piece, c.piece) AS text FROM pieces a, pieces b, pieces c;

SELECT is(count(DISTINCT cod3_jsonb(text::json)), count(*), 'strings that differ stay different') FROM strings;
SELECT is_empty($$SELECT text FROM strings
                  WHERE cod3_jsonb(text::json) <> cast_or_null(text::json) AND strpos(text, '\u001a\\') = 0$$,
                'one that can be cast is as the cast has it');
SELECT is_empty($$SELECT text FROM strings
                  WHERE cod3_json(cod3_jsonb(text::json))::text <> replace(replace(text, '\u00e9', U&'\00e9'), '\ud83d\ude00', U&'\+01F600')$$,
                'each comes back as it was');
SELECT is(cod3_jsonb('"\uD83D"'), cod3_jsonb('"\ud83d"'), 'the case of an escape does not matter');

CREATE TABLE numbers AS
SELECT sign || digits || exponent AS text
FROM unnest('{"", -}'::text[]) AS sign,
     unnest(ARRAY['0', '0.00', '1', '10', '0.01', '1.50', repeat('9', 131072), repeat('9', 131073), '0.' || repeat('1', 16384)]) AS digits,
     (SELECT 'e' || e FROM generate_series(131070, 131074) AS e UNION ALL SELECT 'E' || e FROM generate_series(-16384, -16381) AS e
      UNION ALL VALUES (''), ('e+99999999999999999999'), ('e-99999999999999999999'), ('e2000000000')) AS e (exponent);
SELECT is_empty($$SELECT left(text, 20) FROM numbers
                  WHERE CASE WHEN cast_or_null(text::json) IS NOT NULL THEN cod3_jsonb(text::json) <> text::jsonb
                             ELSE cod3_json(cod3_jsonb(text::json))::text <> text END$$,
                'a number is a number while numeric holds it, and comes back as it was if not');
SELECT is(cod3_json('{"\u001a\\1": ["\u001a\\1e", "\u001a\\u00", "\\u001a\\u0000"]}')::text,
          '{"\u001a\\1": ["\u001a\\1e", "\u001a\\u00", "\\u001a\\u0000"]}', 'a mark that marks nothing stays');

CREATE TABLE hosts AS SELECT generate_series(1, 20) AS host_id;
CREATE TABLE logs (id int PRIMARY KEY, body json);
INSERT INTO logs
SELECT i, format('{"n": %s, "host_id": %s, "zip": %s, "city": "%s", "text": %s, "k\u0000": 1, "at": "2024-05-01T10:%s:00Z"}',
                 i, 1 + i % 20, i % 4, CASE i WHEN 8 THEN 'Albny' ELSE (ARRAY['Albany', 'Utica'])[1 + i % 2] END,
                 (ARRAY['"a\u0000"', '"a\ud800"', '"a\\u0000"', '1e999999', '"a"'])[1 + i % 5], 10 + i / 5)::json
FROM generate_series(1, 200) AS i;

CREATE FUNCTION count_rows(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    count bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) q', query) INTO count;
    RETURN count;
END $$;

SELECT is(distinct_values, 5::bigint, 'odd values are counted') FROM cod3_schema('logs') WHERE field = 'body.text';
SELECT is_empty($$SELECT field FROM cod3_schema('logs')
                  WHERE count_rows(format('SELECT DISTINCT %s FROM logs', expression)) <> distinct_values$$,
                'and their expressions read them');
SELECT isnt_empty($$SELECT FROM cod3_discover_keys('logs') WHERE fields = '{body.n}'$$, 'keys are found');
SELECT is(count_rows(query), 200::bigint, 'a check''s query runs') FROM cod3_check('logs', 'body.text -> body.zip');
SELECT is(array_agg(count_rows(query)), '{40,40,40,40,40}', 'so do those of violations')
FROM cod3_violations('logs', 'body.text -> body.zip');
SELECT is(count_rows(join_sql), 200::bigint, 'and a join') FROM cod3_references('{logs,hosts}') WHERE from_fields = '{body.host_id}';
SELECT is(max(rows), 10::bigint, 'a window is read') FROM cod3_replay('logs', 'body.at', window_size => '2 minutes');

CREATE VIEW mended AS
SELECT '{"n": 8, "at": "2024-05-01T10:11:00Z", "zip": 0, "city": "Albany", "text": 1e999999, "host_id": 9, "k\u0000": 1}' AS text;
SELECT is(body::text, text, 'a cleaned row keeps its odd parts')
FROM cod3_cleaned(NULL::logs, rules => '{body.zip -> body.city}'), mended WHERE id = 8;
SELECT statement FROM cod3_repairs('logs', rules => '{body.zip -> body.city}') WHERE field = 'body.city' \gexec
SELECT is(body::text, text, 'so does a repaired one') FROM logs, mended WHERE id = 8;
SELECT lives_ok(coalesce(string_agg(statement, ';'), '') || '; ANALYZE logs', 'advice can be followed') FROM cod3_advice('logs');

SELECT cod3_attach('logs', window_by => 'body.at', window_rows => 100) \gset
SELECT cod3_sync() \gset
INSERT INTO logs VALUES (201, '{"text": "\udc00", "at": "2024-05-01T12:00:00Z"}');
DELETE FROM logs WHERE id BETWEEN 150 AND 160;
SELECT cod3_sync() \gset
SELECT is(state, 'live', 'a monitor follows them') FROM cod3_monitors;
SELECT is_empty($$SELECT cod3_verify('logs')$$, 'exactly');
SELECT cod3_detach('logs') \gset

CREATE TABLE events AS SELECT json_build_object('at', 1714559400 + i) AS doc FROM generate_series(1, 5000) AS i;
CREATE INDEX by_cast ON events (cod3_ordinal(doc::jsonb -> 'at'));
ANALYZE events;
SELECT cod3_attach('events', window_by => 'doc.at', window_rows => 10) \gset
BEGIN;
SELECT count(*) FROM cod3_schema('events') \gset
SELECT cmp_ok(pg_stat_get_xact_numscans('by_cast'::regclass), '>', 0::bigint, 'a window uses an index on the cast');
COMMIT;
SELECT cod3_detach('events') \gset

SELECT * FROM finish();
