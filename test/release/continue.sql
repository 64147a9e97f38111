-- Fails unless the monitors and watches of store.sql are still at work.

SELECT cod3_sync();

DO $$
BEGIN
    -- The watch on the schema is broken too, but starts anew after a restore.
    ASSERT (SELECT array_agg(name ORDER BY name) = array(SELECT name FROM cod3_watches WHERE NOT holds ORDER BY 1)
                   AND bool_and(opened_at = since AND closed_at IS NULL)
            FROM cod3_incidents JOIN cod3_watches USING (rel, name)),
        'each watch that was broken has not had one open incident since it broke';
    ASSERT (SELECT worst_error > 0 AND evidence::text LIKE '%attic%' FROM cod3_incidents WHERE name = 'rooms'),
        'an incident lacks its error or its evidence';
END
$$;

DELETE FROM readings WHERE room = 'attic';
SELECT cod3_sync();

DO $$
BEGIN
    ASSERT (SELECT holds FROM cod3_watches WHERE name = 'rooms'), 'the watch has not healed';
    ASSERT (SELECT closed_at > opened_at FROM cod3_incidents WHERE name = 'rooms'), 'its incident has not closed';
    ASSERT (SELECT count(*) = 5 FROM cod3_monitors WHERE state = 'live'), 'a monitor is not live';
    ASSERT NOT EXISTS (SELECT FROM cod3_monitors m, cod3_verify(m.rel, m.monitor)), 'an answer is wrong';
END
$$;

-- The update has added the tables that monitors with refs publish in.
CREATE TABLE parents AS SELECT generate_series(1, 50) * 7 AS id;
CREATE TABLE children AS SELECT id AS parent_id FROM parents, generate_series(1, 2);
SELECT cod3_attach('parents', refs => true), cod3_attach('children', refs => true);
SELECT cod3_sync();
DELETE FROM parents WHERE id = 7;
SELECT cod3_sync();

DO $$
BEGIN
    ASSERT (SELECT orphans = 2 FROM cod3_references('{parents,children}')), 'the orphans are wrong';
    ASSERT (SELECT change = 'gained' FROM cod3_reference_changes()), 'the pair is not recorded';
    ASSERT NOT EXISTS (SELECT FROM cod3_verify('children')), 'what is kept is wrong';
END
$$;

-- And those that cod3_guard needs.
SELECT count(*) FROM cod3_guard('{parents}');
SELECT cod3_unwatch('parents', 'schema');

DO $$
BEGIN
    ASSERT NOT EXISTS (SELECT FROM cod3_guard('{parents}')), 'a removed watch has come back';
END
$$;
DROP TABLE parents, children;
