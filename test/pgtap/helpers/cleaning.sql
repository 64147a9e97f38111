-- What the tests of rules and repairs share.
\ir monitor.sql

-- Small values, a few of them NULL, and d mostly follows from a.
CREATE PROCEDURE fill_randomly(rel regclass, rows int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('TRUNCATE %1$s; INSERT INTO %1$s
                    SELECT a, nullif(floor(random() * 4), 0), floor(random() * 9),
                           CASE WHEN random() < 0.9 THEN a / 2 ELSE nullif(floor(random() * 3), 0) END
                    FROM (SELECT nullif(floor(random() * 6), 0)::int AS a FROM generate_series(1, %s)) s',
                   rel, rows);
END $$;

-- 40 postal codes in 10 cities in 2 states, with 25 rows each.
CREATE PROCEDURE create_addresses(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$
        CREATE TABLE %1$I (id int PRIMARY KEY, zip int, city text, state text, noise int);
        INSERT INTO %1$I
        SELECT i, i %% 40, (ARRAY['Albany', 'Buffalo', 'Ithaca', 'Rochester', 'Syracuse', 'Fresno',
                                  'Oakland', 'Pasadena', 'Sacramento', 'Ventura'])[1 + i %% 40 / 4],
               CASE WHEN i %% 40 < 20 THEN 'NY' ELSE 'CA' END, abs(hashint4(i) %% 50)
        FROM generate_series(1, 1000) i$q$, name);
END $$;

-- Runs the statements that a query returns, and counts the rows that they change.
CREATE FUNCTION run_all(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    statements text[];
    statement text;
    changed bigint;
    total bigint := 0;
BEGIN
    EXECUTE format('SELECT array(SELECT statement FROM (%s) s)', query) INTO statements;
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
        GET DIAGNOSTICS changed = ROW_COUNT;
        total := total + changed;
    END LOOP;
    RETURN total;
END $$;

CREATE FUNCTION count_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    count bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) s', query) INTO count;
    RETURN count;
END $$;

-- A set of repairs in one line.
CREATE FUNCTION repairs_in(source text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary text;
BEGIN
    EXECUTE format($q$SELECT string_agg(format('%%s %%s: %%s > %%s', row_key->>'id', field, found, suggested),
                                        '; ' ORDER BY row_key->'id', field) FROM %s$q$, source)
    INTO summary;
    RETURN coalesce(summary, '');
END $$;
