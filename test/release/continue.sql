-- Fails unless the monitors and watches of store.sql are still at work.

DELETE FROM readings WHERE room = 'attic';
SELECT cod3_sync();

DO $$
BEGIN
    ASSERT (SELECT holds FROM cod3_watches WHERE name = 'rooms'), 'the watch has not healed';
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
DROP TABLE parents, children;
