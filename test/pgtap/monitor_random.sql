-- Monitors follow seeded random changes exactly, without reading the table again.
\ir helpers/monitor.sql
SELECT plan(765);
SELECT setseed(0.3) \gset

CREATE FUNCTION pick(choices int) RETURNS int LANGUAGE sql
RETURN CASE WHEN random() > 0.15 THEN floor(random() * choices) END;

CREATE FUNCTION random_document() RETURNS jsonb LANGUAGE sql
RETURN CASE WHEN random() < 0.05 THEN to_jsonb(pick(2)) ELSE
    jsonb_build_object('kind', pick(2), 'n', ('[1, 1.0, "1", [1], {}]'::jsonb) -> pick(5))
    || CASE WHEN random() < 0.5 THEN jsonb_build_object('in', jsonb_build_object('x', pick(3))) ELSE '{}' END
    || CASE WHEN random() < 0.1 THEN jsonb_build_object('rare ' || floor(random() * 2), true) ELSE '{}' END
END;

-- The defaults make the random rows.
CREATE TABLE plain (id serial, a int DEFAULT pick(2), b text DEFAULT pick(3),
                    c numeric DEFAULT round(pick(4), coalesce(pick(3), 0)), d int DEFAULT pick(6));
CREATE TABLE documents (id serial, a int DEFAULT pick(3), doc jsonb DEFAULT random_document());

-- One transaction.  The table stays small, so that most of them change the answer.
CREATE PROCEDURE churn(rel regclass, columns text[]) LANGUAGE plpgsql AS $$
BEGIN
    FOR change IN 0..floor(random() * 3) LOOP
        EXECUTE format(CASE floor(random() * 4)
            WHEN 0 THEN 'DELETE FROM %1$s WHERE id %% 3 = %3$s'
            WHEN 1 THEN 'UPDATE %1$s SET %2$I = DEFAULT WHERE id %% 3 = %3$s'
            ELSE 'INSERT INTO %1$s SELECT FROM generate_series(0, %3$s)' END,
            rel, columns[1 + floor(random() * cardinality(columns))], floor(random() * 3));
    END LOOP;
END $$;

CREATE TABLE monitors (rel regclass, name text, fields text[], exclude text[], max_lhs int,
                       nulls text, filter text, columns text, max_error float8 DEFAULT 0);
INSERT INTO monitors VALUES
    ('plain', 'default', NULL, '{id}', NULL, 'equal', NULL, 'a, b, c, d'),
    ('plain', 'distinct', NULL, '{id}', NULL, 'distinct', NULL, 'a, b, c, d'),
    ('plain', 'short', NULL, NULL, 1, 'equal', NULL, '*'),
    ('plain', 'filtered', '{b,c,d}', NULL, NULL, 'equal', 'a = 1', 'b, c, d'),
    ('documents', 'default', NULL, '{id}', 2, 'equal', NULL, 'a'),
    ('documents', 'filtered', '{doc}', NULL, 2, 'distinct', $$doc ->> 'kind' = '1'$$, NULL);
INSERT INTO monitors VALUES
    ('plain', 'approximate', NULL, '{id}', NULL, 'equal', NULL, 'a, b, c, d', 0.2),
    ('plain', 'approximate distinct', NULL, '{id}', 2, 'distinct', 'a = 1', 'a, b, c, d', 0.34),
    ('documents', 'approximate', '{doc}', NULL, 1, 'equal', NULL, NULL, 0.25);

CREATE FUNCTION all_match(step int) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT monitor_matches(rel, format('step %s, %s of %s', step, name, rel),
                           CASE rel WHEN 'plain'::regclass THEN format('SELECT %s FROM %s', columns, rows)
                                    ELSE flattened('SELECT * FROM ' || rows, columns) END,
                           name, nulls, max_lhs, max_error)
    FROM monitors, concat_ws(' WHERE ', rel, filter) AS rows
$$;

INSERT INTO plain SELECT FROM generate_series(1, 6);
SELECT count(cod3_attach(rel, name, fields, exclude, max_lhs, nulls, filter, max_error => max_error))
FROM monitors \gset
SELECT cod3_sync() \gset

SELECT $$CALL churn('plain', '{a,b,c,d}')$$, $$CALL churn('documents', '{a,doc}')$$,
       format('SELECT all_match(%s)', step)
FROM generate_series(1, 40) AS step \gexec

-- Many commits that no reader waits for fall into rounds as they happen to.
SELECT $$CALL churn('plain', '{a,b,c,d}')$$, $$CALL churn('documents', '{a,doc}')$$
FROM generate_series(1, 300) \gexec
SELECT all_match(41);

DELETE FROM plain;
DELETE FROM documents;
SELECT all_match(42);

SELECT is(rebuilds, 1::bigint, format('%s of %s read its table once', monitor, rel)) FROM cod3_monitors;
SELECT * FROM finish();
