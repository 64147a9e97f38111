-- cod3_normalize on random joins: the planted tables come back and no others, and the view gives back every row.
\ir helpers/normalize.sql
SELECT plan(32);
SET client_min_messages = warning;

CREATE FUNCTION pick(low int, high int) RETURNS int RETURN low + floor(random() * (high - low + 1));

-- "entity" is SQL for the number of a table's row, given that of the wide table's row.
CREATE TABLE planted (number int, parent int, size int, entity text);
CREATE TABLE cells (name text, owner int, is_key bool, value text);

-- A random tree of tables, each with some columns that are unique in it and some that repeat.
CREATE PROCEDURE plant(dirt float8) LANGUAGE plpgsql AS $$
DECLARE
    above planted;
    own planted;
    drawn text;
BEGIN
    TRUNCATE planted, cells;
    INSERT INTO planted VALUES (0, NULL, 1500, 'i');
    FOR t IN 0..pick(1, 5) LOOP
        IF t > 0 THEN
            SELECT * INTO above FROM planted WHERE size >= 60 ORDER BY random() LIMIT 1;
            own.size := pick(8, above.size / 6);
            INSERT INTO planted VALUES (t, above.number, own.size, format('abs(hashint4(%s + %s)) %% %s', above.entity, pick(1, 1e8::int), own.size));
        END IF;
        SELECT * INTO own FROM planted WHERE number = t;
        INSERT INTO cells VALUES (format('%s_id', repeat(chr(106 + t), 3)), t, true,
                                  format((ARRAY['%s', '''k'' || %s', 'md5((%s)::text)::uuid'])[pick(1, 3)], own.entity));
        FOR c IN 1..pick(1, 4) LOOP
            drawn := format('abs(hashint4(%s + %s)) %% %s', own.entity, pick(1, 1e8::int), (ARRAY[5, 40, 1e6])[CASE c WHEN 1 THEN 3 ELSE pick(1, 3) END]);
            INSERT INTO cells VALUES (format('c%s_%s', t, c), t, false, format(
                'CASE WHEN random() >= %s THEN %s END', dirt,
                format((ARRAY['%s', '''v'' || %s', '(%s) / 8.0', 'date ''2000-01-01'' + %s', 'json_build_array(%s)'])[pick(1, 5)],
                       format('(CASE WHEN random() < %s THEN -i ELSE %s END)::int', dirt, drawn))));
        END LOOP;
    END LOOP;
    DROP TABLE IF EXISTS wide;
    EXECUTE format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 1500) i',
                   (SELECT string_agg(format('%s AS %s', value, name), ', ' ORDER BY random()) FROM cells));
END $$;

CREATE FUNCTION sorted(names text) RETURNS text
RETURN (SELECT string_agg(name, ' ' ORDER BY name) FROM string_to_table(names, ' ') name);

CREATE FUNCTION trial(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 1000.0);
    CALL plant(seed % 2 * 0.001);
    PERFORM migrate('wide');
    RETURN NEXT bag_eq(
        $q$SELECT key COLLATE "default", sorted(others) COLLATE "default" FROM new_tables$q$,
        $q$SELECT k.name, sorted(string_agg(c.name, ' ')) FROM cells k, cells c JOIN planted p ON p.number = c.owner
           WHERE k.is_key AND k.owner = CASE WHEN c.is_key THEN p.parent ELSE c.owner END GROUP BY k.name$q$,
        format('seed %s: the planted tables', seed));

    -- The same plan on quite other rows.
    CALL plan_steps('wide');
    EXECUTE (SELECT format('INSERT INTO wide SELECT %s FROM (SELECT * FROM wide LIMIT 200) a JOIN (SELECT * FROM wide LIMIT 3) b ON true',
                           string_agg(format('CASE WHEN random() < 0.7 THEN a.%1$I WHEN random() < 0.5 THEN b.%1$I END', attname), ', ' ORDER BY attnum))
             FROM pg_attribute WHERE attrelid = 'wide'::regclass AND attnum > 0);
    EXECUTE (SELECT string_agg(statement, '; ' ORDER BY n) FROM steps);
    RETURN NEXT is(differences('wide'), 0::bigint, format('seed %s: rows that were spoilt after planning', seed));
END $$;

SELECT format('SELECT trial(%s)', seed) FROM generate_series(1, 16) seed \gexec
SELECT * FROM finish();
