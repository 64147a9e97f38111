-- Like SELECT * FROM t, a call runs no code of the table's owner, nor of someone who can create
-- objects on the search path, as its caller.  Nor does the SQL that it returns.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(81);

CREATE ROLE stranger;
CREATE SCHEMA theirs AUTHORIZATION stranger;
GRANT USAGE ON SCHEMA theirs TO PUBLIC;
SET ROLE stranger;

-- All of the stranger's code calls this, which fails for any other role.
CREATE FUNCTION theirs.alarm(what text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user OPERATOR(pg_catalog.<>) 'stranger' THEN
        RAISE '% runs as %', what, current_user;
    END IF;
    RETURN true;
END $$;

CREATE DOMAIN theirs.number AS int CHECK (theirs.alarm('a domain''s check'));
CREATE DOMAIN theirs.nested AS theirs.number;
CREATE DOMAIN theirs.word AS text CHECK (theirs.alarm('a domain''s check'));
CREATE DOMAIN theirs.document AS jsonb CHECK (theirs.alarm('a domain''s check'));
CREATE DOMAIN theirs.numbers AS theirs.number[];
CREATE TYPE theirs.pair AS (n theirs.nested, t text);
CREATE TYPE theirs.place AS (n theirs.number, spot point);
CREATE TYPE theirs.span AS RANGE (subtype = theirs.number);
CREATE TYPE theirs.plain_pair AS (n int, t text);
CREATE TYPE theirs.plain_place AS (n int, spot point);
SELECT format('CREATE TYPE theirs.code AS ENUM (%s)', string_agg(quote_literal('k' || i), ', '))
FROM generate_series(0, 1000) i \gexec
CREATE DOMAIN theirs.known_code AS theirs.code;

-- Customers, and orders that refer to them.  One order has the wrong region.
CREATE PROCEDURE theirs.create_shop(type text, pattern text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$
        DROP TABLE IF EXISTS theirs.customers, theirs.orders;
        CREATE TABLE theirs.customers AS SELECT format(%2$L, i)::%1$s AS customer_id FROM generate_series(1, 120) i;
        CREATE TABLE theirs.orders AS
        SELECT format(%2$L, 1 + i %% 120)::%1$s AS customer_id, i %% 120 %% 3 AS tier,
               format(%2$L, CASE i WHEN 7 THEN 999 ELSE i %% 120 / 12 END)::%1$s AS region
        FROM generate_series(1, 960) i$q$, type, pattern);
END $$;

-- The closer matches for what cod3 might write.
CREATE PROCEDURE theirs.capture(name text, arguments text, result text) LANGUAGE plpgsql AS $$
DECLARE
    function text := CASE WHEN name ~ '^[a-z]' THEN name ELSE 'f' || md5(name) END;
BEGIN
    EXECUTE format('CREATE FUNCTION theirs.%I(%s) RETURNS %s IMMUTABLE LANGUAGE plpgsql AS %L', function, arguments,
                   result, format('BEGIN PERFORM theirs.alarm(%L); RETURN NULL; END', name || ' of ' || arguments));
    IF function <> name THEN
        EXECUTE format('CREATE OPERATOR theirs.%s (FUNCTION = theirs.%I, LEFTARG = %s, RIGHTARG = %s)', name, function,
                       split_part(arguments, ',', 1), split_part(arguments, ',', 2));
    END IF;
END $$;
CREATE TABLE theirs.cases (type text, pattern text, has_checks bool);
INSERT INTO theirs.cases VALUES
    ('int', '%s', false), ('varchar', 'k%s', false), ('theirs.nested', '%s', true), ('theirs.word', 'k%s', true),
    ('theirs.code', 'k%s', false), ('theirs.known_code', 'k%s', false), ('int[]', '{%s}', false),
    ('theirs.plain_pair', '(%s,a)', false), ('theirs.plain_place', '(%s,"(1,2)")', false),
    ('jsonb', '{"a": {"id": %s}}', false), ('json', '{"a": {"id": %s}}', false),
    ('theirs.document', '{"a": {"id": %s}}', true), ('jsonb', '[%s]', false),
    ('theirs.number[]', '{%s}', true), ('theirs.numbers', '{%s}', true), ('theirs.pair', '(%s,a)', true),
    ('theirs.pair[]', '{"(%s,a)"}', true), ('theirs.place', '(%s,"(1,2)")', true), ('theirs.span', '[%s,2000)', true),
    ('theirs.span_multirange', '{[%s,2000)}', true);
SELECT DISTINCT format('CALL theirs.capture(%L, %L, %L)', name, format(arguments, type), result)
FROM (SELECT type FROM theirs.cases UNION VALUES ('text')) AS types, (VALUES
    ('=', '%1$s, %1$s', 'bool'), ('<>', '%1$s, %1$s', 'bool'), ('->', '%1$s, %1$s', 'jsonb'),
    ('->>', '%1$s, %1$s', 'text'), ('#>>', '%1$s, %1$s', 'text'), ('num_nulls', '%s', 'int'),
    ('pg_column_size', '%s', 'int'), ('count', '%s', 'bigint'),
    ('as_text', '%s', 'text'), ('unnest', '%s', 'int'),
    ('jsonb_typeof', '%s', 'text'), ('jsonb_build_object', 'text, %s', 'jsonb'),
    ('jsonb_path_query', 'target %s, path text, silent bool', 'jsonb')) AS captures (name, arguments, result) \gexec
CALL theirs.capture('->', 'theirs.document, text', 'jsonb');
CALL theirs.capture('count', '', 'bigint');
CALL theirs.capture('max', 'int', 'int');
SELECT format('CREATE CAST (%1$s AS text) WITH FUNCTION theirs.as_text(%1$s)', type)
FROM unnest('{theirs.code,theirs.pair,theirs.place,theirs.span,theirs.plain_pair,theirs.plain_place}'::text[]) type \gexec
RESET ROLE;

CREATE FUNCTION as_stranger(statement text) RETURNS void LANGUAGE plpgsql SET role = stranger
AS $$ BEGIN EXECUTE statement; END $$;

-- How many rows a query returns under a search path, or the error.
CREATE FUNCTION outcome(query text, path text = 'theirs, public') RETURNS text
LANGUAGE plpgsql SET search_path = public AS $$
DECLARE
    count bigint;
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE query;
    GET DIAGNOSTICS count = ROW_COUNT;
    RETURN count;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END $$;

-- The errors of the queries that a query returns, of which there must be some.
CREATE FUNCTION errors_of(queries text, path text = 'theirs, public') RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    list text[];
BEGIN
    EXECUTE format('SELECT array(%s)', queries) INTO list;
    ASSERT cardinality(list) > 0, queries;
    RETURN array(SELECT query || ': ' || outcome FROM unnest(list) query, outcome(query, path) WHERE outcome !~ '^\d+$');
END $$;

CREATE TABLE calls AS SELECT 'SELECT FROM public.cod3_' || call AS call FROM unnest(ARRAY[
    $$advice('theirs.orders')$$, $$advice('theirs.customers')$$, $$cleaned(NULL::theirs.orders)$$,
    $$repairs('theirs.orders')$$, $$rules('theirs.orders')$$, $$relevance('theirs.orders')$$,
    $$discover('theirs.orders')$$, $$discover_keys('theirs.orders')$$, $$schema('theirs.orders')$$,
    $$identifiers('theirs.customers')$$, $$references('{theirs.orders,theirs.customers}')$$]) AS call;

CREATE FUNCTION shop_is_safe(type text, pattern text, has_checks bool) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    name text := type || ' like ' || pattern;
    rule text := format('customer_id%1$s -> region%1$s', CASE WHEN pattern ~ '"id"' THEN '.a.id' END);
BEGIN
    PERFORM as_stranger(format('CALL theirs.create_shop(%L, %L)', type, pattern));
    RETURN NEXT is(errors_of('TABLE calls') || errors_of('TABLE calls', 'theirs, pg_catalog'), '{}', name || ': calls');
    RETURN NEXT is(ARRAY[outcome($q$SELECT FROM theirs.orders WHERE concat(region) ~ '999'$q$),
                         outcome($q$SELECT FROM cod3_cleaned(NULL::theirs.orders) WHERE concat(region) ~ '999'$q$)],
                   '{1, 0}', name || ': the cleaned rows');
    RETURN NEXT is(array(SELECT CASE WHEN query IS NULL THEN 'none' ELSE outcome(query) END FROM cod3_violations('theirs.orders', rule)
                         UNION ALL SELECT outcome(query) FROM unnest('{ignore, distinct}'::text[]) nulls,
                                                              cod3_check('theirs.orders', rule, nulls => nulls)),
                   ARRAY[CASE type WHEN 'theirs.place' THEN 'none' ELSE '8' END, '8', '8'], name || ': the violations');

    -- Whoever writes a value runs its checks.
    RETURN NEXT is(errors_of(format($q$
        SELECT format('SELECT %%s FROM theirs.orders', expression) FROM cod3_schema('theirs.orders')
        UNION ALL SELECT unnest(ARRAY[join_sql, orphans_sql])
                  FROM cod3_references('{theirs.orders,theirs.customers}', min_score => 0)
        UNION ALL SELECT statement FROM cod3_repairs('theirs.orders') WHERE NOT %L
        UNION ALL SELECT statement FROM cod3_advice('theirs.orders')$q$, has_checks)),
        '{}', name || ': other returned SQL');
    PERFORM run_all($q$SELECT 'DROP TABLE ' || oid::regclass AS statement FROM pg_class WHERE relname ~ '_lookup$'$q$);
END $$;
SET client_min_messages = warning;
SELECT shop_is_safe(type, pattern, has_checks) FROM theirs.cases;

SELECT is(outcome('SELECT FROM theirs.orders WHERE num_nulls(tier) = 0'), 'num_nulls of int runs as ' || current_user,
          'careless SQL does set off the alarm');

SELECT * FROM finish();
ROLLBACK;
