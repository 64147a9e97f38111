-- Tables in random styles are spoilt in random ways, and every way of repairing them gives them back.
\ir helpers/cleaning.sql
SELECT plan(60);

-- An expression of i gives each way to write a value.
CREATE TABLE ways (field text, texts text[]);
INSERT INTO ways VALUES
('day', ARRAY(SELECT format($$to_char(date '2020-01-13' + i %% 40 * interval '1 month' + i %% 15 * interval '1 day', %L)$$, template)
              FROM unnest(ARRAY['YYYY-MM-DD', 'DD.MM.YYYY', 'FMMM/FMDD/YYYY', 'FMDD Mon YYYY', 'FMMonth FMDD, YYYY']) template)),
('price', ARRAY[$$to_char(i * 37.25, 'FM99990.00')$$, $$to_char(i * 37.25, 'FM99,990.00')$$,
                $$translate(to_char(i * 37.25, 'FM99,990.00'), '.,', ',.')$$, $$replace(to_char(i * 37.25, 'FM99990.00'), '.', ',')$$]),
('weight_kg', ARRAY(SELECT format('5 + i %% 53 || %L', unit) FROM unnest(ARRAY['', ' kg', 'kg', ' KG', ' kilos']) unit)),
('paid', ARRAY(SELECT format('(%L::text[])[1 + (hashint4(i) & 1)]', words)
               FROM unnest(ARRAY['{no,yes}', '{false,true}', '{FALSE,TRUE}', '{0,1}']) words)),
('token', ARRAY['md5(i::text)::uuid', 'upper(md5(i::text)::uuid::text)', $$'{' || md5(i::text)::uuid || '}'$$]);

-- Creates the tables "clean" and "spoilt".
CREATE PROCEDURE create_tables(seed int) LANGUAGE plpgsql AS $$
DECLARE
    as_document bool := seed % 2 = 0;
    has_key bool := seed % 4 < 2;
    way record;
    usual text;
    spoilt text[];
    clean text[];
BEGIN
    PERFORM setseed(seed / 100.0);
    FOR way IN SELECT * FROM ways ORDER BY field LOOP
        usual := format('(%s)::text', way.texts[1 + floor(random() * cardinality(way.texts))]);
        clean := clean || format('CASE WHEN hashtext(%L || i) %% 20 <> 0 THEN %s END AS %I', way.field || seed, usual, way.field);
        spoilt := spoilt || format(
            $q$CASE WHEN hashtext(%L || i) %% 20 = 0 THEN (ARRAY[NULL, '', 'N/A', '-', 'null'])[1 + floor(random() * 5)]
                    WHEN random() < 0.02 THEN ' ' || %s || ' '
                    WHEN random() < 0.1 THEN (ARRAY[(%s)::text])[1 + floor(random() * %s)]
                    ELSE %2$s END AS %5$I$q$,
            way.field || seed, usual, array_to_string(way.texts, ')::text, ('), cardinality(way.texts), way.field);
    END LOOP;
    EXECUTE (SELECT string_agg(format(
        'CREATE TABLE %I AS SELECT id, %s FROM (SELECT i AS id, %s FROM generate_series(1, 200) i) r', name,
        CASE WHEN as_document THEN $q$jsonb_build_object('in', to_jsonb(r) - 'id') AS doc$q$
             ELSE 'day, paid, price, token, weight_kg' END, array_to_string(expressions, ', ')), '; ')
        FROM (VALUES ('clean', clean), ('spoilt', spoilt)) t (name, expressions));
    IF has_key THEN
        ALTER TABLE spoilt ADD PRIMARY KEY (id);
    END IF;
END $$;

CREATE FUNCTION round_trip(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    label text := format('seed %s: ', seed);
BEGIN
    CALL create_tables(seed);
    RETURN NEXT is_empty($q$SELECT * FROM cod3_repairs('clean') WHERE rule IS NULL$q$, label || 'the clean table needs nothing');
    RETURN NEXT bag_eq($q$SELECT * FROM cod3_cleaned(NULL::spoilt, kinds => '{format,placeholder}')$q$, 'TABLE clean',
                       label || 'cod3_cleaned gives it back');
    PERFORM run_all($q$SELECT * FROM cod3_repairs('spoilt', kinds => '{format,placeholder}') ORDER BY random()$q$);
    RETURN NEXT bag_eq('TABLE spoilt', 'TABLE clean', label || 'so do the statements, in any order');
    RETURN NEXT is_empty($q$SELECT * FROM cod3_repairs('spoilt', kinds => '{format,placeholder}', min_confidence => 0)$q$,
                         label || 'and then nothing is left');
    DROP TABLE clean, spoilt;
END $$;
SELECT round_trip(seed) FROM generate_series(1, 12) seed;

-- A monitor has read half of the clean rows when the other half arrive spoilt.
CREATE FUNCTION run_log() RETURNS bigint
RETURN run_all($$SELECT * FROM cod3_repair_log WHERE kind IN ('format', 'placeholder') ORDER BY random()$$);
SELECT format(step, seed) FROM generate_series(13, 16) seed, unnest(ARRAY[
    'CALL create_tables(%s)',
    'CREATE TABLE stream (LIKE spoilt INCLUDING ALL); INSERT INTO stream SELECT * FROM clean WHERE id <= 100',
    $$DO 'BEGIN PERFORM cod3_attach(''stream'', clean => true, fds => false); END'$$,
    $$DO 'BEGIN PERFORM cod3_sync(); END'$$,
    'INSERT INTO stream SELECT * FROM spoilt WHERE id > 100',
    $$DO 'BEGIN PERFORM cod3_sync(); END'$$,
    $$SELECT bag_eq('SELECT field, found, suggested, kind FROM cod3_repair_log WHERE rule IS NULL',
                    'SELECT field, found, suggested, kind FROM cod3_repairs(''stream'') WHERE rule IS NULL',
                    'seed %s: the log has what cod3_repairs finds')$$,
    $$SELECT cmp_ok(run_log(), '>', 25::bigint, 'seed %s: its statements change rows')$$,
    $$SELECT bag_eq('TABLE stream', 'TABLE clean', 'seed %s: and give the clean ones back')$$,
    'DROP TABLE clean, spoilt, stream'
]) WITH ORDINALITY s (step, n) ORDER BY seed, n \gexec

SELECT finish();
