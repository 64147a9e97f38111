-- What the tests of monitors with refs share.  A pgTAP file loads this too.

-- Every row of the three functions for some tables, as text.  A filter that passes all rows, and
-- from_rels, make them read the tables.  An example may be any present value.
CREATE FUNCTION answers(rels regclass[], afresh bool) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('%s field %s %s', rel, ordinality, to_jsonb(s) - 'example' - 'ordinality')
    FROM unnest(rels) rel, cod3_schema(rel, filter => CASE WHEN afresh THEN 'true' END) WITH ORDINALITY s
    UNION ALL
    SELECT format('%s identifier %s', rel, i)
    FROM unnest(rels) rel, cod3_identifiers(rel, filter => CASE WHEN afresh THEN 'true' END) WITH ORDINALITY i
    UNION ALL
    SELECT format('reference %s', r)
    FROM cod3_references(rels, from_rels => CASE WHEN afresh THEN rels END) WITH ORDINALITY r
$$;

-- How often this transaction has scanned some tables or their partitions.
CREATE FUNCTION scans_of(rels regclass[]) RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(pg_stat_get_xact_numscans(coalesce(relid, rel)))
    FROM unnest(rels) rel LEFT JOIN pg_partition_tree(rel) ON true
$$;

CREATE FUNCTION is_read(query text, rels regclass[]) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    before numeric := scans_of(rels);
BEGIN
    EXECUTE query;
    RETURN scans_of(rels) > before;
END $$;

-- A row for each way in which the default calls differ from a computation, or are one.  A reader who
-- is held up for long computes, so on a busy machine it may take another try.
CREATE FUNCTION kept_problems(VARIADIC rels regclass[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := ARRAY(SELECT answers(rels, true));
    before numeric;
    kept text[];
BEGIN
    FOR attempt IN 1..5 LOOP
        PERFORM cod3_sync(rel) FROM unnest(rels) rel WHERE attempt > 1;
        before := scans_of(rels);
        kept := ARRAY(SELECT answers(rels, false));
        RETURN QUERY SELECT 'wrong: ' || unnest(kept) EXCEPT ALL SELECT 'wrong: ' || unnest(expected);
        RETURN QUERY SELECT 'lacks: ' || unnest(expected) EXCEPT ALL SELECT 'lacks: ' || unnest(kept);
        IF scans_of(rels) = before THEN
            RETURN;
        END IF;
    END LOOP;
    RETURN NEXT 'the tables were read';
END $$;

CREATE FUNCTION pairs(VARIADIC rels regclass[]) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(format('%s%s>%s%s %s', from_rel, from_fields, to_rel, to_fields, orphans), ', '
                      ORDER BY from_rel::text, from_fields)
    FROM cod3_references(rels)
$$;

-- Two tables, of which the second has one orphan.
CREATE PROCEDURE create_shop() LANGUAGE sql AS $$
    CREATE TABLE customers AS SELECT 1000 + 7 * i AS id, 'name' || i % 9 AS name FROM generate_series(1, 50) i;
    CREATE TABLE orders AS SELECT i AS order_id, 1007 + 7 * (i % 50) AS customer_id FROM generate_series(1, 200) i
        UNION ALL SELECT 201, 5;
$$;
