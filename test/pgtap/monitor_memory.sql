-- A monitor's memory follows the rows that the table has, not all that it ever had.
\ir helpers/monitor.sql
SELECT plan(3);

CREATE TABLE plain (id serial, note text);
CREATE TABLE documents (id serial, doc jsonb);
SELECT cod3_attach('plain'), cod3_attach('documents') \gset

-- Each round replaces all rows by ones with new values, and in the documents with a new key.
CREATE PROCEDURE turn_over(rounds int) LANGUAGE plpgsql AS $$
BEGIN
    FOR round IN 1..rounds LOOP
        DELETE FROM plain;
        DELETE FROM documents;
        INSERT INTO plain (note) SELECT repeat(gen_random_uuid()::text, 20) FROM generate_series(1, 5);
        INSERT INTO documents (doc)
        SELECT jsonb_build_object('note', note, 'key' || pg_current_xact_id(), 1) FROM plain;
        COMMIT;
        PERFORM cod3_sync();
    END LOOP;
END $$;

CALL turn_over(50);
CREATE TABLE early AS SELECT rel, memory_bytes FROM cod3_monitors;
CALL turn_over(400);
SELECT cmp_ok(late.memory_bytes, '<', 3 * early.memory_bytes, rel || ' does not grow')
FROM early JOIN cod3_monitors late USING (rel);
SELECT is(max(rebuilds), 1::bigint, 'and needs no rebuild for that') FROM cod3_monitors;

SELECT * FROM finish();
