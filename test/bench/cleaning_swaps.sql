-- The paper's experiment: 100,000 generated rows of 7 fields, in which a share of the cells is
-- replaced by the value of a random other row.

CREATE UNLOGGED TABLE truth (
    id int PRIMARY KEY, sensor int, model int, room int, building int, stimulus int, gas int, level int);
SELECT setseed(0.25) \g /dev/null
INSERT INTO truth
SELECT id, sensor, hashint4(sensor) % 6, sensor / 4, sensor / 40, stimulus, stimulus / 5, stimulus % 7
FROM (SELECT id, floor(random() * 400)::int AS sensor, floor(random() * 60)::int AS stimulus
      FROM generate_series(1, 100000) AS id) AS drawn;

-- Fills the table "swapped", and returns how many cells that made wrong.
CREATE UNLOGGED TABLE swapped (LIKE truth INCLUDING ALL);
CREATE FUNCTION swap_cells(share float8) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    field name;
    changed bigint;
    wrong bigint := 0;
BEGIN
    PERFORM setseed(0.5);
    TRUNCATE swapped;
    INSERT INTO swapped TABLE truth;
    FOR field IN SELECT attname FROM pg_attribute WHERE attrelid = 'truth'::regclass AND attnum > 1 LOOP
        EXECUTE format($q$
            WITH picked AS MATERIALIZED (
                SELECT id, 1 + floor(random() * 100000)::int AS donor
                FROM truth ORDER BY random() LIMIT round($1 * 100000))
            UPDATE swapped s SET %1$I = t.%1$I FROM picked p JOIN truth t ON t.id = p.donor
            WHERE s.id = p.id AND s.%1$I <> t.%1$I$q$, field) USING share;
        GET DIAGNOSTICS changed = ROW_COUNT;
        wrong := wrong + changed;
    END LOOP;
    RETURN wrong;
END $$;

-- Compares the repairs of a table with a clean one that has the same "id".
CREATE FUNCTION score(dirty regclass, clean regclass,
                      OUT wrong bigint, OUT suggested bigint, OUT "precision" numeric,
                      OUT recall numeric, OUT f1 numeric, OUT seconds numeric)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
    correct numeric;
BEGIN
    CREATE TEMP TABLE repairs ON COMMIT DROP AS SELECT * FROM cod3_repairs(dirty);
    seconds := round(extract(epoch FROM clock_timestamp() - started), 2);
    EXECUTE format('SELECT count(*) FROM %s d JOIN %s c USING (id), jsonb_each(to_jsonb(d)) AS cell
                    WHERE d <> c::text::%1$s AND cell.value <> to_jsonb(c)->cell.key', dirty, clean)
    INTO wrong;
    EXECUTE format($q$SELECT count(*), count(*) FILTER (WHERE to_jsonb(c)->>r.field = r.suggested)
                      FROM repairs r JOIN %s c ON c.id = (r.row_key->>'id')::int$q$, clean)
    INTO suggested, correct;
    "precision" := round(correct / nullif(suggested, 0), 3);
    recall := round(correct / nullif(wrong, 0), 3);
    f1 := round(2 * correct / nullif(suggested + wrong, 0), 3);
END $$;
