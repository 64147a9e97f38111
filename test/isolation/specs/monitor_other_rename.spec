# A rename does not wait for whoever is changing the monitors of a table that it does not concern.

setup
{
	CREATE TABLE t (a int, b int);
	CREATE TABLE other (a int);
	SELECT cod3_attach('t', filter => 'a > 0.5');
}

teardown { DROP TABLE t, renamed; }

session owner
step add_column { ALTER TABLE t ADD c int; }
step watch { BEGIN; SELECT FROM cod3_watch('t', 'ab', 'a -> b'); }
step commit { COMMIT; }

session renamer
step rename { ALTER TABLE other RENAME TO renamed; }

permutation add_column watch rename commit
