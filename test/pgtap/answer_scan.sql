-- The scan that makes an answer's rows on demand gives what the server's Function Scan gives.
SELECT plan(29);
SET client_min_messages = warning;

CREATE TABLE t AS
SELECT i / 2 AS a, hashint4(i) & 3 AS b, hashint4(i + 100) & 3 AS "a name that is longer than one piece of an array",
    hashint4(i + 200) & 7 AS d, hashint4(i + 300) & 1 AS e, i % 5 AS f, i % 5 + 1 AS twin, 1 AS constant
FROM generate_series(1, 24) i;

CREATE FUNCTION plan_of(query text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, FORMAT json) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;
CREATE FUNCTION is_on_demand(query text) RETURNS bool RETURN plan_of(query)::text ~ '"cod3 answer"';

-- WITH ORDINALITY keeps the Function Scan.
CREATE TABLE stored AS SELECT * FROM cod3_discover('t') WITH ORDINALITY;
SELECT cmp_ok(count(*), '>', count(DISTINCT lhs) + 10, 'many left sides have several right sides') FROM stored;
SELECT ok(NOT is_on_demand($$SELECT * FROM cod3_discover('t') WITH ORDINALITY$$), 'the rows to compare with are stored');

CREATE TABLE calls (call text, columns text);
INSERT INTO calls VALUES
    ($$cod3_discover('t')$$, 'lhs, rhs, error'), ($$cod3_discover_keys('t')$$, 'fields, error'),
    ($$cod3_fds('t')$$, 'lhs, rhs'), ($$cod3_keys('t')$$, 'fields'),
    ($$cod3_discover('t', max_error => 0.1)$$, 'lhs, rhs, error'),
    ($$cod3_discover('t', fields => '{a,b}')$$, 'lhs, rhs, error');
SELECT ok(is_on_demand(format('SELECT %s FROM %s', columns, call)), call || ' uses the scan') FROM calls;
SELECT results_eq(format('SELECT %s FROM %s', columns, call),
                  format('SELECT %s FROM %s WITH ORDINALITY', columns, call), call || ' has the same rows in the same order')
FROM calls;

SELECT results_eq($$SELECT rhs, cardinality(lhs) FROM cod3_discover('t') WHERE 'd' = ANY (lhs)$$,
                  $$SELECT rhs, cardinality(lhs) FROM stored WHERE 'd' = ANY (lhs) ORDER BY ordinality$$, 'a condition and a projection');
SELECT results_eq($$SELECT to_jsonb(d) FROM cod3_discover('t') d$$,
                  $$SELECT to_jsonb(s) - 'ordinality' FROM stored s ORDER BY ordinality$$, 'whole rows');
SELECT is((SELECT count(*) FROM cod3_discover('t') d WHERE d::text ~ 'twin'),
          (SELECT count(*) FROM stored s WHERE s::text ~ 'twin'), 'a condition on whole rows');
SELECT results_eq($$SELECT n, count(*) FROM generate_series(1, 3) n, cod3_discover('t', max_lhs => n) GROUP BY n ORDER BY n$$,
                  $$SELECT n, count(*) FROM generate_series(1, 3) n, stored WHERE cardinality(lhs) <= n GROUP BY n ORDER BY n$$,
                  'an argument from another relation');
SELECT results_eq($$SELECT (SELECT count(*) FROM cod3_discover('t', max_lhs => n)) FROM generate_series(1, 3) n$$,
                  $$SELECT (SELECT count(*) FROM stored WHERE cardinality(lhs) <= n) FROM generate_series(1, 3) n$$,
                  'an argument from an outer query');
SELECT results_eq($$SELECT n, x FROM generate_series(0, 9) n
                    LEFT JOIN (SELECT cardinality(lhs) AS size, coalesce(rhs, '') AS x FROM cod3_discover('t')) d ON size = n ORDER BY 1, 2$$,
                  $$SELECT n, rhs FROM generate_series(0, 9) n LEFT JOIN stored ON cardinality(lhs) = n ORDER BY 1, 2$$,
                  'an expression below an outer join');

SELECT is(plan_of($$SELECT * FROM cod3_keys('t', monitor => '')$$) ->> 'Function Call',
          $$cod3_keys('t'::regclass, ''::text, true)$$, 'a plan tells which call is scanned');

CREATE SEQUENCE searches;
SELECT results_eq($$SELECT (SELECT count(*) FROM cod3_discover('t', max_lhs => 9 + nextval('searches')::int) WHERE cardinality(lhs) = n)
                    FROM generate_series(0, 3) n$$,
                  $$SELECT (SELECT count(*) FROM stored WHERE cardinality(lhs) = n) FROM generate_series(0, 3) n$$, 'a restarted scan');
SELECT is(currval('searches'), 1::bigint, 'which searches only once');

CREATE VIEW of_answer AS SELECT lhs[1] AS first, rhs FROM cod3_discover('t');
CREATE TABLE of_stored AS SELECT lhs[1] AS first, rhs FROM stored;
SELECT results_eq($$SELECT * FROM cod3_discover_keys('of_answer', max_size => 1) UNION ALL SELECT lhs, error FROM cod3_discover('of_answer')$$,
                  $$SELECT * FROM cod3_discover_keys('of_stored', max_size => 1) UNION ALL SELECT lhs, error FROM cod3_discover('of_stored')$$,
                  'one scan within another');

-- A walk back and forth, which passes both ends.
CREATE FUNCTION walk(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
    r record;
BEGIN
    OPEN rows SCROLL FOR EXECUTE query;
    FOR i IN 0..1200 LOOP
        IF (hashint4(i) & 3 = 0) = (i / 400 % 2 = 0) THEN
            FETCH PRIOR FROM rows INTO r;
        ELSE
            FETCH NEXT FROM rows INTO r;
        END IF;
        RETURN NEXT r::text;
    END LOOP;
    CLOSE rows;
END $$;
SELECT results_eq(format('SELECT walk(%L)', format('SELECT %s FROM %s', columns, call)),
                  format('SELECT walk(%L)', format('SELECT %s FROM %s WITH ORDINALITY', columns, call)), call || ' scrolls')
FROM calls WHERE call ~ 'keys|discover\(.t.\)|max_error';

CREATE ROLE answer_scan_reader;
GRANT SELECT ON t TO answer_scan_reader;
REVOKE EXECUTE ON FUNCTION cod3_fds FROM PUBLIC;
SET ROLE answer_scan_reader;
SELECT throws_ok($$SELECT * FROM cod3_fds('t')$$, '42501', 'permission denied for function cod3_fds', 'the call needs its privilege');
RESET ROLE;
DROP OWNED BY answer_scan_reader;
DROP ROLE answer_scan_reader;
