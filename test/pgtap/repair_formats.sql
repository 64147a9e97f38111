-- Values in the wrong format for their field are rewritten, and never given another meaning.
\ir helpers/cleaning.sql
SELECT plan(57);

-- What becomes of some values, in a column of 200 others that an expression of i gives.
CREATE FUNCTION rewritten(usual text, strays text[], name text = 'v') RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('CREATE TABLE c (id int PRIMARY KEY, %I text);
                    INSERT INTO c SELECT -i, %s FROM generate_series(1, 200) i', name, usual);
    INSERT INTO c SELECT n, stray FROM unnest(strays) WITH ORDINALITY s (stray, n);
    SELECT array_agg(CASE WHEN id < 0 THEN 'changed ' || r.found ELSE coalesce(suggested, '=') END ORDER BY id)
    INTO result
    FROM c LEFT JOIN cod3_repairs('c', kinds => '{format}') r ON (row_key->>'id')::int = id
    WHERE id > 0 OR kind IS NOT NULL;
    DROP TABLE c;
    RETURN result;
END $$;

SELECT is(rewritten(usual, strays, coalesce(name, 'v')), expected, description) FROM (VALUES
('a decimal comma among points', $$round(i / 7.0, 2)$$, NULL,
    ARRAY['3,25', '-0,5', '4.25', '1,2,3'], ARRAY['3.25', '-0.50', '=', '=']),
('a point among decimal commas', $$replace(round(i / 7.0, 2)::text, '.', ',')$$, NULL,
    ARRAY['3.25', '7'], ARRAY['3,25', '=']),
('a comma among whole numbers may part a list', $$i$$, NULL, ARRAY['1,5'], ARRAY['=']),
('groups among numbers that have none', $$i * 137$$, NULL,
    ARRAY['12,345', '12 345', '1,234,567'], ARRAY['12345', '12345', '1234567']),
('no groups among numbers that have them', $$to_char(i * 137.25, 'FM999,990.00')$$, NULL,
    ARRAY['12345.60', '1.234,50', '12,345.00'], ARRAY['12,345.60', '1,234.50', '=']),
('three digits after a comma are decimals where the others say so', $$round(i / 7.0, 3)$$, NULL,
    array_fill('12,345'::text, '{5}'), array_fill('12.345'::text, '{5}')),
('and stay where either reading fits', $$round(i * i / 7.0, 3)$$, NULL, ARRAY['1,234'], ARRAY['=']),
('nor are they decimals among whole numbers', $$i$$, NULL, ARRAY['12,345'], ARRAY['=']),

('a unit spelt otherwise', $$8 + i % 20 || ' oz'$$, NULL,
    ARRAY['12 oz.', '12 ounces', '12.0 OZ.', '12oz', '12 lb', '12 fl oz', '12 oz can'],
    ARRAY['12 oz', '12 oz', '12 oz', '12 oz', '=', '=', '=']),
('a ton need not be a tonne', $$i || ' t'$$, NULL, ARRAY['5 tonnes', '5 tons'], ARRAY['5 t', '=']),
('nor a bit a byte', $$i || ' MB'$$, NULL, ARRAY['5 mb', '5 Mb'], ARRAY['5 MB', '=']),
('a currency spelt otherwise', $$'$' || round(i / 7.0, 2)$$, NULL,
    ARRAY['5.00 USD', '$ 5.5', '-$5.00', 'EUR 5.00'], ARRAY['$5.00', '$5.50', '=', '=']),
('a unit that was left off', $$8 + i % 20 || ' kg'$$, NULL, ARRAY['17', '17000'], ARRAY['17 kg', '=']),
('a stray unit on a typical value', $$8 + i % 20$$, NULL, ARRAY['17 kg'], ARRAY['17']),
('but not on untypical ones', $$1 + i % 90$$, NULL, ARRAY['6 months', '3 months'], ARRAY['=', '=']),
('nor where there are two', $$8 + i % 20$$, NULL, ARRAY['17 oz', '17 lb'], ARRAY['=', '=']),
('unless the name has one of them', $$8 + i % 20$$, 'net_ounces', ARRAY['17 oz', '17 lb'], ARRAY['17', '=']),
('a name rules out another unit', $$8 + i % 20$$, 'weightKg', ARRAY['17 lb'], ARRAY['=']),
('a letter after a number is no unit', $$8 + i % 20$$, NULL, ARRAY['17m', '17A', '17k'], ARRAY['=', '=', '=']),
('percentages among fractions', $$round(0.03 + i / 3000.0, 3)$$, NULL, ARRAY['5%', '6.5 %'], ARRAY['0.050', '0.065']),
('a percent sign on a fraction', $$trim_scale(round(0.03 + i / 3000.0, 3))$$, NULL,
    ARRAY['0.09%', '0.057999999999999996%'], ARRAY['0.09', '0.058']),
('not where the signs disagree', $$round(0.03 + i / 3000.0, 3)$$, NULL, ARRAY['5%', '0.05%'], ARRAY['=', '=']),
('nor where either reading fits', $$round(i * i / 1000.0, 3)$$, NULL, ARRAY['5%'], ARRAY['=']),
('a fraction among percentages', $$20 + i % 70 || '%'$$, NULL, ARRAY['0.45'], ARRAY['45%']),
('codes are no amounts', $$to_char(i * 37, 'FM00000')$$, NULL, ARRAY['12 345', '1,5'], ARRAY['=', '=']),

('dates among ISO dates', $$date '2024-01-01' + i$$, NULL,
    ARRAY['25/03/2024', '03/25/2024', 'March 5, 2024', '5 Mar 2024', '2024/03/05', '2024-03-05 00:00:00'],
    ARRAY['2024-03-25', '2024-03-25', '2024-03-05', '2024-03-05', '2024-03-05', '2024-03-05']),
('but none that is ambiguous, or has more to say', $$date '2024-01-01' + i$$, NULL,
    ARRAY['03/04/2024', '25/03/24', '2024-03-05 10:30', 'March 2024', '31/02/2024'], ARRAY['=', '=', '=', '=', '=']),
('among dates with the day first', $$to_char(date '2024-01-01' + i, 'DD.MM.YYYY')$$, NULL,
    ARRAY['2024-03-05', '03.25.2024', '03/04/2024'], ARRAY['05.03.2024', '25.03.2024', '=']),
('among dates without padding', $$to_char(date '2024-01-01' + 2 * i, 'FMMM/FMDD/YYYY')$$, NULL,
    ARRAY['2024-03-05', '2024-11-25'], ARRAY['3/5/2024', '11/25/2024']),
('among names of months', $$to_char(date '2024-01-01' + 2 * i, 'FMMonth FMDD, YYYY')$$, NULL,
    ARRAY['2024-09-05'], ARRAY['September 5, 2024']),
('among times of a twelve-hour clock', $$to_char(timestamp '2024-01-01' + i * interval '1733 min', 'MM/DD/YYYY HH12:MI AM')$$, NULL,
    ARRAY['2024-03-05 15:04', '2024-03-05 15:04:09', '2024-03-05'], ARRAY['03/05/2024 03:04 PM', '=', '=']),
('a zone is neither dropped nor made up', $$to_char(timestamp '2024-01-01' + i * interval '98765 s', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')$$, NULL,
    ARRAY['2024-03-05 15:04:09+02', '2024-03-05 15:04:09', '2024-03-05T15:04:09.25Z'], ARRAY['2024-03-05T13:04:09Z', '=', '=']),
('strays that agree on an order show it for others like them', $$date '2024-01-01' + i$$, NULL,
    array_fill('25/03/2024'::text, '{8}') || '{03/04/2024, 03.04.2024}', array_fill('2024-03-25'::text, '{8}') || '{2024-04-03, =}'),
('not if one disagrees', $$date '2024-01-01' + i$$, NULL,
    array_fill('25/03/2024'::text, '{8}') || '{03/25/2024, 03/04/2024}', array_fill('2024-03-25'::text, '{9}') || '{=}'),
('nor if the usual values look the same', $$to_char(date '2024-01-01' + i, 'DD/MM/YYYY')$$, NULL,
    array_fill('3/25/2024'::text, '{8}') || '{3/4/2024}', array_fill('25/03/2024'::text, '{8}') || '{=}'),
('a second source in the other order stays visible',
    $$to_char(date '2024-01-01' + i, CASE WHEN i % 5 = 0 THEN 'MM/DD/YYYY' ELSE 'DD/MM/YYYY' END)$$, NULL,
    ARRAY['03/25/2024'], ARRAY['=']),
('a digit that was lost need not be a zero', $$date '2024-01-01' + i$$, NULL,
    ARRAY['2024-06-4', '2024-1-25', '2024-6-04'], ARRAY['=', '=', '2024-06-04']),
('unless others lack all their zeros', $$date '2024-01-01' + i$$, NULL,
    ARRAY['2024-11-4', '2024-6-4', '2024-6-4'], ARRAY['2024-11-04', '2024-06-04', '2024-06-04']),
('a century is not dropped', $$to_char(date '2024-01-01' + i, 'MM/DD/YY')$$, NULL, ARRAY['1999-03-25'], ARRAY['=']),
('a field that does not show its order', $$to_char(make_date(2000 + i % 20, 1 + i % 12, 1 + i % 11), 'DD/MM/YYYY')$$, NULL,
    ARRAY['2024-03-05'], ARRAY['=']),

('booleans', $$CASE WHEN i % 3 = 0 THEN 'yes' ELSE 'no' END$$, NULL,
    ARRAY['Y', 'TRUE', 'No', '0', 'maybe'], ARRAY['yes', 'yes', 'no', 'no', '=']),
('words among bits', $$i % 2$$, NULL, ARRAY['true', 'N'], ARRAY['1', '0']),
('a third letter may be a third code', $$CASE WHEN i % 3 = 0 THEN 'T' ELSE 'F' END$$, NULL,
    ARRAY['N', 't'], ARRAY['=', 'T']),
('F is not false beside M', $$CASE WHEN i % 6 = 0 THEN 'M' ELSE 'F' END$$, NULL, ARRAY['no', '0'], ARRAY['=', '=']),
('UUIDs', $$md5(i::text)::uuid$$, NULL,
    ARRAY['A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12}', 'a0eebc999c0b4ef8bb6d6bb9bd380a13'],
    ARRAY['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a13']),

('stray blanks', $$'Town ' || i$$, NULL,
    ARRAY[' Town 7', E'Elsewhere\t', E'two\nlines\n'], ARRAY['Town 7', 'Elsewhere', '=']),
('around a number', $$i$$, NULL, ARRAY[' 7 '], ARRAY['7']),
('but not those that a value always has', $$'Town ' || i$$, NULL, ARRAY['Bath ', 'Bath ', 'Bath '], ARRAY['=', '=', '=']),
('nor those of an outline', $$CASE WHEN i % 5 = 0 THEN '  ' ELSE '' END || 'Item ' || i$$, NULL, ARRAY['    Part'], ARRAY['=']),
('nor those that fill a width', $$lpad((i * 7)::text, 4) || ''$$, NULL, ARRAY['   7'], ARRAY['='])
) cases (description, usual, name, strays, expected);

-- No spelling of the unit prevails.
CREATE TABLE cans AS
SELECT i AS id, (ARRAY['12.0', '16.0', '19.2'])[1 + i % 3] || (ARRAY[' oz', ' oz.', ' ounce', ' OZ.'])[1 + i % 4] AS size
FROM generate_series(1, 120) i;
SELECT is_empty($$SELECT * FROM cod3_repairs('cans', kinds => '{format}')$$, 'none of four spellings is likely the right one');
SELECT is(count(*), 90::bigint, 'though one can be had') FROM cod3_repairs('cans', kinds => '{format}', min_confidence => 0.2);
ALTER TABLE cans RENAME size TO ounces;
SELECT bag_eq($$SELECT DISTINCT suggested FROM cod3_repairs('cans')$$, ARRAY['12', '16', '19.2'],
              'where the name has the unit, the number is enough');

-- No notation of dates prevails.
CREATE TABLE visits AS
SELECT i AS id, to_char(day, (ARRAY['DD.MM.YYYY', 'MM/DD/YYYY', 'FMMonth FMDD, YYYY'])[1 + i % 3]) AS mixed,
       to_char(day, (ARRAY['Mon. FMDD, YYYY', 'FMMonth FMDD, YYYY', 'Mon FMDD, YYYY'])[1 + i % 3]) AS worded
FROM generate_series(1, 120) i, LATERAL (SELECT date '2024-01-01' + i) d (day);
SELECT bag_eq('SELECT id, mixed FROM cod3_cleaned(NULL::visits)', $$SELECT id, (date '2024-01-01' + id)::text FROM visits$$,
              'dates from several sources become ISO dates');
SELECT is_empty($$SELECT * FROM cod3_repairs('visits') WHERE field = 'worded' AND suggested ~ '^2024'$$,
                'but not those that all name their month');

CREATE TABLE docs (id int PRIMARY KEY, doc jsonb);
INSERT INTO docs SELECT i, jsonb_build_object('n', i * 1.5, 'zip', (10000 + i)::text, 'ok', i % 2 = 0,
                                              'long', jsonb_build_object('$numberDouble', i::text))
FROM generate_series(1, 100) i;
INSERT INTO docs VALUES (101, '{"n": "12.5", "zip": 10007, "ok": "yes", "long": {"$numberDouble": "NaN"}}'),
                        (102, '{"n": "007"}');
SELECT is(repairs_in($$cod3_repairs('docs')$$),
          '101 doc.n: "12.5" > 12.5; 101 doc.ok: yes > true; 101 doc.zip: 10007 > "10007"',
          'a value takes the JSON type of its field, unless it is a code or is wrapped');

CREATE TABLE shares AS
SELECT share, i AS id, round(i / 7.0, 2)::text AS price FROM unnest('{1, 30, 45}'::int[]) share, generate_series(1, 500) i;
UPDATE shares SET price = replace(price, '.', ',') WHERE id % 100 < share;
SELECT results_eq($$SELECT round(min(confidence)::numeric, 1) FROM unnest('{1, 30, 45}'::int[]) s,
                    cod3_repairs('shares', filter => 'share = ' || s, kinds => '{format}') GROUP BY s ORDER BY s$$,
                  ARRAY[1.0, 0.8, 0.6], 'confidence follows how far the format prevails');

SELECT finish();
