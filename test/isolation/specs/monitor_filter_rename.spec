# Renaming or dropping what a filter uses never waits for another transaction's change of monitors,
# and adds no deadlock to migrations.

setup
{
	CREATE TYPE mood AS ENUM ('x', 'y');
	CREATE FUNCTION positive(int) RETURNS bool IMMUTABLE RETURN $1 > 0;
	CREATE TABLE t (a int, b int, m mood);
	SELECT cod3_attach('t', filter => $$m = 'x' AND positive(a)$$);
}

teardown { DROP TABLE t; DROP TYPE mood; DROP FUNCTION IF EXISTS positive; }

session owner
step watch { BEGIN; SELECT FROM cod3_watch('t', 'ab', 'a -> b'); }
step commit_watch { COMMIT; }
step rename_column { ALTER TABLE t RENAME b TO c; }

session other
step begin { BEGIN; }
step rename_label { ALTER TYPE mood RENAME VALUE 'x' TO 'z'; }
step drop_function { DROP FUNCTION positive; }
step insert { INSERT INTO t VALUES (1, 1, 'z'); }
step commit { COMMIT; }
step rows { SELECT FROM cod3_sync('t'); }
step count { SELECT rows FROM cod3_monitors; }

permutation watch rename_label commit_watch insert rows count
permutation watch drop_function commit_watch
permutation begin rename_label rename_column insert commit rows count
