-- The extension's own conversion of JSON text gives the same jsonb as the server's.
SELECT plan(4);

SELECT setseed(0.5) \gset
CREATE FUNCTION random_json(depth int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    -- Past 32 children a container stores offsets among its lengths.
    count int = CASE WHEN depth = 1 THEN random() * 70 ELSE random() * 5 END;
BEGIN
    CASE floor(random() * CASE WHEN depth > 0 THEN 3 ELSE 1 END)
    WHEN 0 THEN
        RETURN ('{"null", true, false, 0, -1.50, 1e30, 12345678901234567890}'::text[]
                || ARRAY['""', '"a"', '"\u00e9\n"', '"abc"'])[1 + floor(random() * 11)];
    WHEN 1 THEN
        RETURN format('[%s]', (SELECT string_agg(random_json(depth - 1), ', ') FROM generate_series(1, count)));
    ELSE
        -- Keys repeat, and may be empty.
        RETURN format('{%s}', (SELECT string_agg(format('"%s": %s', left(md5(floor(random() * 30)::text), (random() * 3)::int),
                                                        random_json(depth - 1)), ', ')
                               FROM generate_series(1, count)));
    END CASE;
END $$;

CREATE TABLE texts AS SELECT id, format('{"v": [null, %s]}', random_json(3))::json AS doc FROM generate_series(1, 300) AS id;

-- Each document is in two rows that differ in b, and so comes back as a violation.
CREATE VIEW twice AS SELECT id, doc, b FROM texts, generate_series(1, 2) AS b;
CREATE TABLE compared AS
SELECT lhs_values AS ours, jsonb_build_object('id', id, 'doc.v', doc::jsonb -> 'v') AS theirs
FROM cod3_violations('twice', 'id, doc.v -> b') JOIN texts ON id = (lhs_values ->> 'id')::int;

SELECT is(count(*), 300::bigint, 'every document comes back') FROM compared;
SELECT is_empty('SELECT * FROM compared WHERE ours::text <> theirs::text', 'with the same contents');
SELECT is_empty('SELECT * FROM compared WHERE NOT ours @> theirs', 'in which every key can be looked up');

CREATE TABLE nested AS SELECT (repeat('[', 5000) || repeat(']', 5000))::json AS doc;
SET max_stack_depth = '100kB';
SELECT throws_ok($$SELECT cod3_discover('nested')$$, '54001', NULL, 'deep nesting stops before the stack does');
RESET max_stack_depth;

SELECT * FROM finish();
