# When a row is checked again after a concurrent update, the scan of an answer must still have rows.

setup
{
	CREATE TABLE t AS SELECT i AS id, i / 2 AS half FROM generate_series(1, 4) i;
	CREATE TABLE notes AS SELECT 'id' AS field, 0 AS edits;
}

teardown { DROP TABLE t, notes; }

session first
step edit { BEGIN; UPDATE notes SET field = 'half', edits = 1; }
step commit { COMMIT; }

session second
step edit_if_determined
{
	UPDATE notes SET edits = edits + 10
	WHERE field = 'id' OR field IN (SELECT rhs FROM cod3_discover('t')) RETURNING *;
}

permutation edit edit_if_determined commit
