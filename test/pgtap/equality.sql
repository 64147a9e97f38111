-- Two values are equal for cod3 exactly when GROUP BY puts them together.
\ir helpers/oracle.sql
SET client_min_messages = warning;
SELECT plan(74);

-- One test.  Numbers the groups that GROUP BY finds among "items", which must be as many as
-- expected.  The value determines the number and the number the value only if cod3 finds the same.
CREATE FUNCTION groups_alike(type text, items text, ngroups int, group_by text = 'value')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found_groups int;
BEGIN
    DROP TABLE IF EXISTS samples, numbered;
    EXECUTE format('CREATE TABLE samples (id serial, value %s)', type);
    EXECUTE format('INSERT INTO samples (value)
                    SELECT item::%s FROM unnest(ARRAY[%s]) AS item, generate_series(1, 2)',
                   type, items);
    INSERT INTO samples (value) VALUES (NULL), (NULL);
    EXECUTE format('CREATE TABLE numbered AS
                    SELECT value, ids[1] AS number
                    FROM samples JOIN (SELECT array_agg(id) AS ids FROM samples GROUP BY %s) groups
                    ON id = ANY (ids)', group_by);
    SELECT count(DISTINCT number) - 1 INTO found_groups FROM numbered;
    RETURN is(array(SELECT format('%s -> %s', lhs, rhs) FROM cod3_discover('numbered'))
              || found_groups::text,
              ARRAY['{value} -> number', '{number} -> value', ngroups::text],
              format('%s: %s', type, left(regexp_replace(items, '\s+', ' ', 'g'), 60)));
END $$;

CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (amount numeric, label citext);
CREATE TYPE placed AS (id int, at point);
CREATE DOMAIN price AS numeric;
CREATE DOMAIN positive_price AS price CHECK (VALUE > 0);
CREATE DOMAIN email AS citext;

SELECT groups_alike(type, items, ngroups) FROM (VALUES
    ('bool', $$'t', 'f', 'yes'$$, 2),
    ('"char"', $$'a', 'A', '', '\377'$$, 4),
    ('int2', '0, 1, -1, 256, -32768', 5),
    ('int4', '0, 1, -1, 65535, 65536, -2147483647', 6),
    ('int8', '0, 1, -1, 4294967295, 4294967296, 4294967297', 6),
    ('oid', '0, 1, 4294967295', 3),
    ('money', '0, 1, 1.00, -1', 3),
    ('numeric', '1, 1.0, 1.00, 10, 10000, 100000000, 0.0001, -1', 6),
    ('numeric', $$'0', '-0', '0.000', 'NaN', 'NaN', 'Infinity', '-Infinity'$$, 4),
    -- A scale past 63 or a weight past 63 takes the long header.
    ('numeric', 'round(1.5, 70), 1.5, round(-1.5, 70), -1.5, round(0, 70), 0', 3),
    ('numeric', 'round(0.00005, 70), 0.00005, 5, 5e-256, 5e256, 5e252, round(5e252, 70)', 5),
    ('float4', $$'0', '-0', 'NaN', '-NaN', 'Infinity', '-Infinity', '1', '1.0000001'$$, 6),
    ('float8', $$'0', '-0', 'NaN', '-NaN', 'Infinity', '5e-324', '1', '1.0000000000000002'$$, 6),
    ('text', $$'', ' ', 'a', 'a ', 'A', 'é', E'e\u0301', 'NULL'$$, 8),
    ('varchar(9)', $$'a', 'a ', 'abcdefgh', 'abcdefghi'$$, 4),
    ('bpchar', $$'a', 'a  ', ' a', '', '   ', E'a\t'$$, 4),
    ('char(4)', $$'a', 'a ', 'b'$$, 2),
    ('name', $$'a', 'A', 'a ', repeat('x', 63), repeat('x', 70)$$, 4),
    ('citext', $$'abc', 'ABC', 'aBc', 'abd'$$, 2),
    ('bytea', $$'\x', '\x00', '\x0000', '\x0001'$$, 4),
    ('date', $$'2000-01-01', '1999-12-31', 'infinity', '-infinity'$$, 4),
    ('time', $$'00:00', '24:00', '00:00:00.000001'$$, 3),
    ('timetz', $$'12:00+00', '13:00+01', '12:00:00+00'$$, 2),
    ('timestamp', $$'2000-01-01', '2000-01-01 00:00:00.000001', 'infinity'$$, 3),
    ('timestamptz', $$'2020-01-01 12:00+00', '2020-01-01 13:00+01', '2020-01-01 12:00+01'$$, 2),
    ('interval', $$'1 day', '24 hours', '1 month', '30 days', '720 hours', '0', '1 day -24 hours'$$, 3),
    ('uuid', $$md5('a'), upper(md5('a')), repeat('0', 32), repeat('0', 31) || '1'$$, 3),
    ('inet', $$'192.0.2.1', '192.0.2.1/32', '192.0.2.1/24', '::ffff:192.0.2.1'$$, 3),
    ('macaddr', $$'08:00:2b:01:02:03', '0800.2b01.0203', '08:00:2b:01:02:04'$$, 2),
    ('tid', $$'(0,1)', '(1,0)', '(0,1)'$$, 2),
    ('xid', $$'3', '4', '3'$$, 2),
    ('varbit', $$'', '0', '00', '1', '10', '01'$$, 6),
    ('bit(3)', $$'101', '100', '101'$$, 2),
    ('tsvector', $$'a b', 'b a a', 'a:1 b', 'a', ''$$, 4),
    ('tsquery', $$'a & b', '(a) & (b)', 'a | b'$$, 2),
    ('int[]', $$'{}', '{1,2}', '{2,1}', '{{1,2}}', '[0:1]={1,2}', '{NULL}', '{1,NULL}'$$, 7),
    ('numeric[]', $$'{1.0,2}', '{1,2.00}', '{1}'$$, 2),
    ('citext[]', $$'{a}', '{A}', '{b}'$$, 2),
    ('varbit[]', $$'{1}', '{10}', '{1}'$$, 2),
    ('jsonb[]', $$'{1}', '{1.0}', '{true}'$$, 2),
    ('int4range', $$'[1,3)', '[1,2]', '(0,3)', 'empty', '[1,1)', '(,)'$$, 3),
    ('numrange', $$'[1.0,2)', '[1,2.00)', '[1,2]'$$, 2),
    ('nummultirange', $$'{[1,2),[2,3)}', '{[1.0,3)}', '{}'$$, 2),
    ('mood', $$'sad', 'glad', 'sad'$$, 2),
    ('pair', $$'(1.0,a)', '(1,A)', '(1,)', '(,)', '(2,a)'$$, 4),
    ('positive_price', '1, 1.00, 2', 2),
    ('price[]', $$'{1}', '{1.0}', '{2}'$$, 2),
    ('email', $$'a@example.org', 'A@EXAMPLE.ORG', 'b@example.org'$$, 2)
) AS cases(type, items, ngroups);

-- A type that GROUP BY refuses is compared by its text, whatever the session would round.
SELECT groups_alike(type, items, ngroups, 'value::text') FROM (VALUES
    ('point', $$'(1,2)', '(1.0,2.0)', '(2,1)', '(1,2.0000001)'$$, 3),
    ('box', $$'(0,0),(1,4)', '(1,4),(0,0)', '(0,0),(2,2)'$$, 2),
    ('xml', $$'<a/>', '<a></a>', '<a/>'$$, 2),
    ('point[]', $$'{"(1,2)"}', '{"(1.0,2)"}', '{}'$$, 2),
    ('json[]', $$'{1}', '{1.0}', '{1}'$$, 2),
    ('placed', $$'(1,"(1,2)")', '(1,"(1.0,2)")', '(2,"(1,2)")'$$, 2)
) AS cases(type, items, ngroups);

CREATE TABLE near (at point);
INSERT INTO near VALUES ('(1,1)'), ('(1,1.0000000001)');
SET extra_float_digits = -10;
SELECT is_empty($$SELECT cod3_discover('near')$$, 'extra_float_digits merges no points');
SELECT is(current_setting('extra_float_digits'), '-10', 'and is left as it was');
RESET extra_float_digits;

\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    SELECT groups_alike(type || ' COLLATE caseless', items, ngroups) FROM (VALUES
        ('text', $$'abc', 'ABC', 'é', E'E\u0301', 'e'$$, 3),
        ('varchar', $$'abc', 'ABC', 'abc '$$, 2),
        ('bpchar', $$'abc', 'ABC  ', 'abd'$$, 2),
        ('text[]', $$'{a}', '{A}', '{b}'$$, 2)
    ) AS cases(type, items, ngroups);
    SELECT groups_alike('text COLLATE "und-x-icu"', $$'a', 'A', 'é', E'e\u0301'$$, 4);
\else
    SELECT skip('nondeterministic collations need a server with ICU', 5);
\endif

-- The same values stored plain, compressed and out of line, and one that differs at its very end.
CREATE FUNCTION stored_alike(type text, value text, other text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    storage text;
BEGIN
    DROP TABLE IF EXISTS stored;
    EXECUTE format('CREATE TABLE stored (value %s, number int)', type);
    FOREACH storage IN ARRAY '{PLAIN,EXTENDED,EXTERNAL}'::text[] LOOP
        EXECUTE format('ALTER TABLE stored ALTER value SET STORAGE %s', storage);
        EXECUTE format('INSERT INTO stored VALUES (%L, 1), (%L, 2)', value, other);
    END LOOP;
    RETURN results_eq($q$SELECT lhs[1] FROM cod3_discover('stored')$q$, ARRAY['value', 'number'],
                      type || ' however it is stored');
END $$;

SELECT stored_alike(type, format(shape, repeat(part, times), 1), format(shape, repeat(part, times), 0))
FROM (VALUES ('text', '%s%s', 'a', 5000), ('bpchar', '%s%s  ', 'a', 5000), ('bytea', '%s%s', 'a', 5000),
             ('citext', '%s%s', 'a', 5000), ('numeric', '%s%s', '7', 10000),
             ('varbit', '%s%s', '1', 40000), ('int[]', '{%s%s}', '7,', 1200),
             ('xml', '<a>%s%s</a>', 'a', 5000), ('jsonb', '["%s", %s]', 'a', 5000)
) AS cases(type, shape, part, times);

-- Enough values that each kind of dictionary grows many times.
SELECT groups_alike(type, format('array(SELECT %s FROM generate_series(1, 1500) AS i)', item), 700)
FROM (VALUES ('int8', 'i % 700 * 4294967296'), ('text', 'md5((i % 700)::text)'),
             ('numeric', 'round(i % 700, i % 3)'), ('bit(12)', 'i * 11 % 700')) AS cases(type, item);

SELECT * FROM finish();
