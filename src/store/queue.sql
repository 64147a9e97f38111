
-- Changed rows on their way to a worker; see queue.h.  After a crash monitors rebuild anyway.
-- Connections that have the library of 0.1.0 write here too, so the columns must stay as they are.
CREATE UNLOGGED TABLE cod3.queue (
	source oid NOT NULL,
	changes bytea NOT NULL
) USING heap WITH (toast_tuple_target = 8160);
ALTER TABLE cod3.queue ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX ON cod3.queue (source) WITH (deduplicate_items = off);
