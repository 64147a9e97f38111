
-- What 0.1.0 stored is format 1.
ALTER TABLE cod3.answer ADD format smallint NOT NULL DEFAULT 1,
	ADD columns text[] NOT NULL DEFAULT '{}', ADD error_attnums int[];
ALTER TABLE cod3.left_sides ADD format smallint NOT NULL DEFAULT 1;
ALTER TABLE cod3.schema ADD format smallint NOT NULL DEFAULT 1;
ALTER TABLE cod3.history ADD format smallint NOT NULL DEFAULT 1, ADD former_columns text[];
ALTER TABLE cod3.slide ADD format smallint NOT NULL DEFAULT 1, ADD columns text[] NOT NULL DEFAULT '{}';
ALTER TABLE cod3.repair ADD format smallint NOT NULL DEFAULT 1;

-- It did not store what its columns were called.  Renaming one begins a new revision, so the records
-- of the present revision have the present names.  The names in other records stay unknown.
CREATE VIEW cod3.present_column AS
SELECT m.id AS monitor, m.revision, attnum::int, attname::text
FROM cod3.monitor m JOIN pg_namespace n ON nspname = schema_name
JOIN pg_class c ON (relnamespace, relname) = (n.oid, table_name)
JOIN pg_attribute ON attrelid = c.oid AND attnum > 0;

UPDATE cod3.answer a SET columns = ARRAY(
	SELECT attname FROM cod3.present_column c
	WHERE (c.monitor, c.revision) = (a.monitor, a.revision) AND attnum = ANY (attnums) ORDER BY attnum)
WHERE error IS NULL;

UPDATE cod3.answer a SET error_attnums = ARRAY(
	SELECT attnum FROM cod3.present_column c WHERE c.monitor = a.monitor ORDER BY attnum)
WHERE error IS NOT NULL;

UPDATE cod3.slide s SET columns = ARRAY(
	SELECT attname FROM cod3.present_column c
	WHERE (c.monitor, c.revision) = (s.monitor, s.revision) AND attnum = ANY (attnums) ORDER BY attnum);

UPDATE cod3.history SET former_columns = '{}'
WHERE former_fields IS NOT NULL OR former_attnums IS NOT NULL OR 'removed' = ANY (schema_changes);

DROP VIEW cod3.present_column;
