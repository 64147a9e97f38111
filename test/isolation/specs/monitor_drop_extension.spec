# Dropping the extension neither fails others' DDL nor deadlocks with it.

setup
{
	CREATE TABLE t (a int);
	CREATE TABLE u (a int);
	CREATE TABLE v (a int);
	SELECT cod3_attach('t');
}

teardown
{
	SET client_min_messages = warning;
	DROP TABLE IF EXISTS t, u, v, w;
	CREATE EXTENSION IF NOT EXISTS cod3;
}

session dba
step begin_drop { BEGIN; }
step drop_extension { DROP EXTENSION cod3; }
step commit_drop { COMMIT; }

session migration
step begin { BEGIN; }
step insert { INSERT INTO t VALUES (1); }
step drop { DROP TABLE u; }
step rename { ALTER TABLE v RENAME TO w; }
step commit { COMMIT; }

permutation begin_drop drop_extension drop rename commit_drop
permutation begin insert drop_extension drop rename commit
permutation begin drop drop_extension insert commit
