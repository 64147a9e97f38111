-- The suggestions on single fields and pairs of fields: which are made, and which are not.
BEGIN;
SELECT plan(61);
SELECT setseed(0.5);

CREATE TABLE found AS SELECT * FROM cod3_suggest('{}') LIMIT 0;
CREATE PROCEDURE suggest(rel regclass) LANGUAGE sql AS $$
    DELETE FROM found;
    INSERT INTO found SELECT * FROM cod3_suggest(ARRAY[rel])
    WHERE kind IN ('not_null', 'values', 'range', 'pattern', 'order', 'type', 'schema');
$$;
CREATE FUNCTION rule(name text) RETURNS text
RETURN (SELECT concat_ws(' where ', replace(rule, 'public.', ''), filter) FROM found WHERE found.name = rule.name);
CREATE FUNCTION names(kind text) RETURNS text[]
RETURN array(SELECT name FROM found WHERE found.kind = names.kind ORDER BY name COLLATE "C");
CREATE FUNCTION broken() RETURNS text[]
RETURN array(SELECT name FROM (SELECT * FROM found WHERE kind <> 'schema' OFFSET 0) f,
                              cod3_check(rel, rule, filter, max_error => max_error) c
             WHERE c.holds IS NOT TRUE ORDER BY name COLLATE "C");
CREATE PROCEDURE enforce() LANGUAGE plpgsql AS
$$ BEGIN EXECUTE (SELECT string_agg(statement, ';') FROM found); END $$;
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text
RETURN choices[1 + floor(random() * cardinality(choices))];

-- Ranges
CREATE TABLE measures AS
SELECT i AS id, round((5 + random() * 200)::numeric, 2) AS total, 1 + floor(random() * 5)::int AS items,
       random() * 0.004 AS ratio, (random() - 0.5) * 60 AS change, ceil(1 / random() ^ 1.5)::bigint AS views,
       i * 3 + floor(random() * 5)::int AS odometer, (10 + i / 100.0) * (1 + random() * 9) AS price,
       1990 + floor(random() * 30)::int AS vintage, floor(random() * 900)::int AS device_id,
       replace(round((random() * 90)::numeric, 1)::text, '.', ',') || ' kg' AS weight,
       CASE WHEN i % 10 = 0 THEN 'NaN' ELSE random() END AS gaps,
       CASE WHEN i = 7 THEN 'Infinity' ELSE random() END AS unbounded, (random() * 20000)::smallint AS small
FROM generate_series(1, 3000) i;
CALL suggest('measures');
SELECT is(names('range'),
          ARRAY['change range', 'gaps range', 'items range', 'price sign', 'ratio range', 'small sign', 'total range', 'views sign',
                'weight range'],
          'counters, years and identifiers get no range, and a price that rises only its sign');
SELECT is(rule('total range'), 'check(total BETWEEN 0.0 AND 1000.0)', 'a range is round and generous');
SELECT is(rule('ratio range'), $$check(ratio BETWEEN '0' AND '0.02')$$, 'also below one');
SELECT is(rule('change range'), $$check(change BETWEEN '-200' AND '200')$$, 'one with both signs lies around zero');
SELECT is(rule('views sign'), 'check(views >= 0)', 'a long tail leaves only the sign');
SELECT is(broken(), '{}', 'they hold, with NaN and numbers in text');
UPDATE measures SET total = total * 1000, items = -items, weight = '51000,0 kg' WHERE id = 1;
UPDATE measures SET weight = 'heavy' WHERE id = 2;
SELECT is(broken(), ARRAY['items range', 'total range', 'weight range'], 'one wrong row breaks each');
SELECT is((SELECT violating_rows FROM found, cod3_check(rel, rule) WHERE name = 'weight range'), 2::bigint,
          'a range on text also requires a number');
CREATE TABLE fees AS SELECT CASE WHEN i = 500 THEN 0 ELSE 0.99 + i % 7 END AS fee FROM generate_series(1, 1000) i;
CALL suggest('fees');
SELECT is(rule('fee range'), 'check(fee BETWEEN 0.0 AND 50.0)', 'a measure that has reached zero stops there');

-- Sets and patterns
CREATE TABLE words AS
SELECT i AS id, pick('new', 'paid', 'sent') AS status, 'EUR' AS currency, pick('0', '1')::int AS is_gift,
       CASE WHEN i > 2500 THEN pick('a', 'b', 'c') ELSE pick('a', 'b') END AS growing,
       CASE WHEN i = 9 THEN 'c' ELSE pick('a', 'b') END AS long_tailed, chr(97 + i / 400) AS in_runs,
       CASE WHEN i % 1000 = 0 THEN 'Red ' ELSE pick('red', 'blue') END AS colour, pick('S', 'M', 'L', 'N/A') AS size,
       pick('user-1001', 'user-1002') AS owner, 'AB-' || lpad(floor(random() * 1e5)::text, 5, '0') AS code,
       'INV-' || 6000 + i AS invoice, pick('A', 'B') || pick('x', 'y') || repeat('-', i / 1500) || i AS changing,
       CASE WHEN i % 1000 = 500 THEN 'lost' ELSE 'T' || lpad(floor(random() * 1e6)::text, 6, '0') END AS ticket
FROM generate_series(1, 3000) i;
CALL suggest('words');
SELECT is(names('values'), ARRAY['colour values', 'currency values', 'is_gift values', 'size values', 'status values'],
          'a set with late or rare members, runs or identifiers is open');
SELECT is(rule('status values'), $$check(status IN ('new', 'paid', 'sent'))$$, 'a set lists its members');
SELECT is(rule('size values'), $$check(cod3_to_text(size) IN ('L', 'M', 'S'))$$, 'a placeholder is none of them');
SELECT is(rule('colour values'), $$check(colour IN ('blue', 'red'))$$, 'nor is a stray spelling');
SELECT is(names('pattern'), ARRAY['code pattern', 'invoice pattern', 'ticket pattern'], 'a form that changed gets no pattern');
SELECT is(rule('code pattern'), $$check(code ~ '^AB-[0-9]{5}$')$$, 'a code keeps its length');
SELECT is(rule('invoice pattern'), $$check(invoice ~ '^INV-[0-9]+$')$$, 'a counter may gain a digit');
SELECT is(broken(), '{}', 'they hold, with their tolerances');
UPDATE words SET colour = 'RED', ticket = substr(ticket, 2) WHERE id <= 30;
SELECT is(broken(), ARRAY['colour values', 'ticket pattern'], 'which a batch of one row in a hundred exceeds');

-- NULLs
CREATE TABLE gaps AS
SELECT i AS id, status, CASE WHEN status = 'sent' THEN md5(i::text) END AS tracking,
       CASE WHEN random() > 0.03 THEN i % 7 END AS steady, CASE WHEN random() > 0.9 THEN i % 7 END AS optional,
       CASE WHEN i > 1800 THEN random() END AS added, CASE WHEN random() > 0.05 THEN md5(i::text) ELSE '' END AS note
FROM (SELECT i, pick('new', 'paid', 'sent') AS status FROM generate_series(1, 3000) i) s;
CALL suggest('gaps');
SELECT is(rule('tracking not null'), $$not_null(tracking) where status = 'sent'$$, 'another field may explain the NULLs');
SELECT is(rule('added not null'), 'not_null(added) where id > 1800', 'or the time at which a field was added');
SELECT ok(max_error BETWEEN 0.03 AND 0.06, 'otherwise their rate is bounded') FROM found WHERE name = 'steady null rate';
SELECT is(rule('note null rate'), 'check(cod3_to_text(note) IS NOT NULL)', 'placeholders count towards it');
SELECT is_empty($$SELECT FROM found WHERE name LIKE 'optional n%'$$, 'a field that is mostly empty has no rate');
SELECT is(broken(), '{}', 'they hold');

CREATE TABLE blanks AS
SELECT CASE WHEN i % 20 = 0 THEN '' ELSE md5(i::text) END AS often, CASE WHEN i = 7 THEN 'N/A' ELSE md5(i::text) END AS once,
       '' AS always
FROM generate_series(1, 3000) i;
CALL suggest('blanks');
SELECT is(array(SELECT name FROM found WHERE name LIKE '% not null'), ARRAY['once not null'], 'a field that is often blank is optional');
SELECT is(reason, 'None of 3000 rows is NULL, though placeholders stand in 1.', 'a placeholder is not called a value')
FROM found WHERE name = 'once not null';

CREATE TABLE old AS
SELECT i AS id, CASE WHEN random() > 0.03 AND i NOT BETWEEN 10000 AND 20000 THEN true END AS a FROM generate_series(1, 150000) i;
CALL suggest('old');
SELECT is(rule('a null rate'), 'not_null(a) where id > 130000', 'an old burst does not widen the tolerance of a large table');
INSERT INTO old SELECT i, CASE WHEN random() > 0.03 THEN true END FROM generate_series(150001, 160000) i;
SELECT is(broken(), '{}', 'good rows stay within it');
INSERT INTO old SELECT generate_series(160001, 160500);
SELECT is(broken(), ARRAY['a null rate'], 'and 500 NULLs do not');

-- Order
CREATE TABLE steps AS
SELECT placed, placed + wait AS shipped, (placed + wait + random() * interval '3 days')::date AS delivered,
       date '1950-01-01' + floor(random() * 9000)::int AS born, seats, floor(random() * (seats + 1))::int AS sold,
       500 + random() * 100 AS fare, jsonb_build_object('paid', to_char(placed + wait / 2, 'YYYY-MM-DD"T"HH24:MI:SS.USOF')) AS doc
FROM (SELECT timestamptz '2024-01-01 00:00+00' + i * interval '1 hour' AS placed, random() * interval '3 days' AS wait,
             5 + floor(random() * 40)::int AS seats FROM generate_series(1, 2000) i) s;
CALL suggest('steps');
SELECT is(names('order'),
          ARRAY['delivered not before shipped', 'doc.paid not before placed', 'seats not below sold', 'shipped not before doc.paid'],
          'there is no order by mere scale, and none that others imply');
SELECT is(rule('delivered not before shipped'), $$check(delivered >= (shipped AT TIME ZONE 'UTC')::date)$$,
          'a date is compared by the day');
SELECT is(broken(), '{}', 'they hold');

-- Types and paths
CREATE TABLE documents AS
SELECT jsonb_build_object('n', i % 9, 'day', (date '2024-01-01' + i % 300)::text, 'tags', '[]'::jsonb) AS doc
FROM generate_series(1, 1000) i;
CALL suggest('documents');
SELECT is(rule('schema'), 'schema(strict)', 'paths that have settled get a strict schema');
SELECT is(names('not_null'), '{}', 'which requires them');
SELECT is(names('type'), ARRAY['doc.day type'], 'and knows all but hidden types');
INSERT INTO documents SELECT doc || '{"extra": 1}' FROM documents LIMIT 1;
CALL suggest('documents');
SELECT is(rule('schema'), NULL, 'a rare path foretells others');
SELECT is(names('not_null'), ARRAY['doc.day not null', 'doc.n not null', 'doc.tags not null'], 'so each path is required by itself');
INSERT INTO documents VALUES ('{"n": "many", "day": "2024-13-45", "tags": {}}');
SELECT is(broken(), ARRAY['doc.day type', 'doc.n type', 'doc.tags type'], 'and has its type checked');
DELETE FROM documents WHERE doc->>'n' = 'many';
CALL enforce();
CALL suggest('documents');
SELECT is_empty('SELECT name FROM found', 'a constraint on a path takes the place of its suggestion');

CREATE TABLE baskets AS
SELECT jsonb_build_object('tags', '["a"]'::jsonb, 'it''s "\', CASE i % 4
           WHEN 0 THEN '[]' WHEN 1 THEN 'null' WHEN 2 THEN '{"sku": 1}'
           ELSE '[{"sku": "a", "size": {"cm": 1}, "gift": true}, {"sku": "b", "size": {"cm": 2.5}}]' END::jsonb) AS doc
FROM generate_series(1, 1000) i;
CALL suggest('baskets');
DELETE FROM found WHERE name NOT LIKE '%[*]%';
SELECT is(array(SELECT substring(name FROM '\[.*') FROM found ORDER BY 1), ARRAY['[*] type', '[*].size.cm type', '[*].sku type'],
          'what every element of an array has is required');
SELECT is(broken(), '{}', 'whatever other rows have in place of the array');
INSERT INTO baskets VALUES (jsonb_build_object('tags', '["a", 1]'::jsonb, 'it''s "\', '[{"SKU": "a", "size": {"cm": "1"}}]'::jsonb));
SELECT is(cardinality(broken()), 3, 'a renamed key breaks that, and so does another type');

-- Kinds
CREATE TABLE events AS
SELECT jsonb_build_object('at', i) || CASE WHEN random() < 0.5
           THEN jsonb_build_object('type', 'reading', 'sensor', pick('a', 'b'), 'unit', md5(i::text), 'value', random())
           ELSE jsonb_build_object('type', 'switch', 'room', md5(i::text), 'floor', i % 4, 'value', pick('up', 'down')) END
       || CASE i WHEN 5 THEN '{"rare": 1}'::jsonb ELSE '{}' END AS doc
FROM generate_series(1, 2000) i;
CALL suggest('events');
SELECT is(names('values'), ARRAY['doc.sensor values', 'doc.type values', 'switch: doc.value values'],
          'a kind gets the sets that its table cannot have');
SELECT is(names('not_null'),
          ARRAY['doc.at not null', 'doc.type not null', 'doc.value not null', 'reading: doc.sensor not null',
                'reading: doc.unit not null', 'switch: doc.floor not null', 'switch: doc.room not null'],
          'and requires its own paths');
SELECT is(broken(), '{}', 'they hold');

-- Constraints
CREATE DOMAIN share AS numeric NOT NULL CHECK (VALUE BETWEEN 0 AND 1);
CREATE FUNCTION spy() RETURNS int IMMUTABLE LANGUAGE plpgsql AS
$$ BEGIN IF current_setting('test.armed', true) = 'on' THEN RAISE 'a check was run'; END IF; RETURN 0; END $$;
CREATE TABLE declared(a share, b int NOT NULL CHECK (b BETWEEN 1 AND 9), c text NOT NULL CHECK (c IN ('x', 'y', 'z')),
                      d int NOT NULL CHECK (d >= spy()));
INSERT INTO declared SELECT random(), 1 + i % 9, pick('x', 'y'), i % 7 FROM generate_series(1, 500) i;
SET test.armed = on;
CALL suggest('declared');
SET test.armed = off;
SELECT is(array(SELECT name FROM found ORDER BY 1), ARRAY['d range', 'schema'],
          'what is declared is not suggested, and no function of the owner''s is run to find out');

-- Odd names, values and types
CREATE TYPE mood AS ENUM ('it''s', 'fine');
CREATE TYPE pair AS (a int, b int);
CREATE DOMAIN label AS varchar(20);
CREATE TABLE odd AS
SELECT pick('it''s', E'back\\slash', E'two\nlines', '"; --', 'Zürich') AS "a ""b"" c", pick('x', 'yy')::char(4) AS padded,
       ('K' || 100 + i % 800)::char(9) AS padded_code, pick('up', 'down')::label AS labelled,
       E'(a|b)\\[' || i % 500 || '].*' AS regex, mood, CASE mood WHEN 'fine' THEN (i, NULL)::pair END AS pair,
       random()::real AS single, amount, amount + i % 3 AS amount_limit, (i % 50)::bigint AS big,
       day, day + i % 5 * interval '1 hour' AS instant, to_char(day, 'DD/MM/YYYY') AS written, ARRAY[i] AS list,
       json_build_object('it''s', pick('\', '%'), 'a.b', json_build_object('$n', i % 20))  AS doc
FROM (SELECT i, pick('it''s', 'fine')::mood AS mood, round((random() * 50)::numeric, 1) AS amount,
             date '2020-01-01' + floor(random() * 900)::int AS day FROM generate_series(1, 1500) i) s;
CALL suggest('odd');
SELECT is(names('values'), ARRAY['"a \"b\" c" values', 'doc."it''s" values', 'labelled values', 'padded values'],
          'any strings make a set');
SELECT is(names('pattern'), ARRAY['padded_code pattern', 'regex pattern'], 'or a pattern');
SELECT is(names('order'), ARRAY['amount_limit not below amount', 'instant not before day', 'instant not before written'],
          'times of all types are compared');
SELECT matches(rule('pair not null'), 'where mood .*fine', 'an enum selects rows');
SELECT is(broken(), '{}', 'they all hold');
SET LOCAL standard_conforming_strings = off;
SET LOCAL DateStyle = 'SQL, DMY';
SET LOCAL TimeZone = 'Pacific/Kiritimati';
SELECT is(broken(), '{}', 'under any settings');
SELECT bag_eq('SELECT * FROM cod3_suggest(''{odd}'') WHERE name IN (SELECT name FROM found)', 'TABLE found',
              'which do not change the suggestions');
RESET standard_conforming_strings;

SAVEPOINT before_faults;
INSERT INTO odd(padded_code, regex, single, amount, amount_limit, big, day, instant, written, doc) VALUES
    ('', repeat('(', 5000), 'NaN', 'NaN', 1e1000, 9223372036854775807, '5874897-01-01', '-infinity', '99/99/9999', '"text"'),
    (' ', E'\n', '-Infinity', '-Infinity', 1e-1000, -9223372036854775807, 'infinity', '294276-12-31', '1e999999',
     '{"it''s": {"x": "\u0000"}, "a.b": {"$n": 1e999999}}'),
    (NULL, NULL, NULL, NULL, NULL, NULL, '4713-01-01 BC', '4713-01-01 BC', '', '{"a.b": [{"$n": "x"}]}');
SELECT broken() AS faults \gset
ROLLBACK TO before_faults;
SELECT ok(:'faults'::text[] @> ARRAY['amount range', 'big range', 'instant not before day', 'regex pattern', 'single range', 'written type'],
          'the wildest rows break rules, and raise no error');

SELECT cmp_ok(count(statement), '>', 25::bigint, 'most can be enforced') FROM found;
SELECT lives_ok('CALL enforce()', 'their statements run');
CALL suggest('odd');
SELECT is_empty('SELECT name FROM found WHERE statement IS NOT NULL', 'and are then not suggested again');

\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE folded AS
    SELECT pick('On', 'ON', 'Idle') COLLATE caseless AS state, ('Q' || i) COLLATE caseless AS code FROM generate_series(1, 500) i;
    CALL suggest('folded');
    SELECT is(names('values') || names('pattern'), ARRAY['state values'], 'a collation that ignores case allows a set, but no pattern');
    SELECT is(broken(), '{}', 'the set holds for every spelling');
\else
    SELECT skip('nondeterministic collations need a server with ICU', 2);
\endif

-- Random tables: what is learned from the first rows holds for them, and for nearly all that follow.
CREATE TABLE outcomes(rules bigint, untrue int, fired int);
DO $$
DECLARE
    numbers text[] := ARRAY['random() * 50', 'floor(random() * 9)', 'exp(2 * (random() + random() + random()))', '1 / random()',
                            'random() + random() + random() - 0.3', '-ln(random())', 'i + random()', '-random() * 1e7'];
    forms text[] := ARRAY['%s', '(%s)::numeric', 'round((%s)::numeric, 2)::text', '(%s)::bigint', '''v'' || floor(%s)',
                          'jsonb_build_object(''x'', %s)', 'date ''2024-01-01'' + least(abs(%s), 9000)::int'];
    columns text;
    untrue int;
BEGIN
    FOR trial IN 1..12 LOOP
        SELECT string_agg(format('CASE WHEN random() >= %s THEN %s END AS c%s', pick('0', '0', '0.02', '0.3'),
                                 format(pick(VARIADIC forms), pick(VARIADIC numbers)), n), ', ')
        INTO columns FROM generate_series(1, 12) n;
        EXECUTE format('CREATE TABLE sampled AS SELECT %s FROM generate_series(1, 1000) i', columns);
        CALL suggest('sampled');
        untrue := cardinality(broken());
        EXECUTE format('INSERT INTO sampled SELECT %s FROM generate_series(1001, 2000) i', columns);
        INSERT INTO outcomes SELECT count(*), untrue, cardinality(broken()) FROM found;
        DROP TABLE sampled;
    END LOOP;
END $$;
SELECT ok(sum(rules) > 150 AND sum(untrue) = 0, 'the many rules of random tables all hold') FROM outcomes;
SELECT cmp_ok(sum(fired)::numeric, '<=', 0.02 * sum(rules), 'and hardly any breaks when the tables double') FROM outcomes;

SELECT * FROM finish();
ROLLBACK;
