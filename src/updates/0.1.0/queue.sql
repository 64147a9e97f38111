
-- Every monitor rebuilds after the update, so nothing that was queued for a worker is needed.
DELETE FROM cod3.queue;

-- The queue needs the guards of install/access.sql.  CREATE TRIGGER would wait for every open
-- transaction that has written to a monitored table, although those fire none of the queue's
-- triggers.  So the guards are created on another table, and moved.
CREATE UNLOGGED TABLE cod3.stand_in ();
CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON cod3.stand_in
FOR EACH STATEMENT EXECUTE FUNCTION cod3.require_owner();
CREATE TRIGGER discard_replicated BEFORE INSERT OR UPDATE OR DELETE ON cod3.stand_in
FOR EACH ROW EXECUTE FUNCTION cod3.discard_replicated();
ALTER TABLE cod3.stand_in ENABLE ALWAYS TRIGGER require_owner, ENABLE REPLICA TRIGGER discard_replicated;

UPDATE pg_trigger SET tgrelid = 'cod3.queue'::regclass WHERE tgrelid = 'cod3.stand_in'::regclass;
UPDATE pg_depend SET refobjid = 'cod3.queue'::regclass
WHERE (classid, refclassid, refobjid) = ('pg_trigger'::regclass, 'pg_class'::regclass, 'cod3.stand_in'::regclass);
UPDATE pg_class SET relhastriggers = true WHERE oid = 'cod3.queue'::regclass;
DROP TABLE cod3.stand_in;
