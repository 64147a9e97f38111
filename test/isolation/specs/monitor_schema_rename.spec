# Renaming a schema locks none of its tables, yet must not miss a monitor that is being attached.

setup
{
	CREATE SCHEMA before;
	CREATE TABLE before.t (a int);
}

teardown { DROP SCHEMA after CASCADE; }

session owner
step attach { BEGIN; SELECT cod3_attach('before.t'); }
step commit { COMMIT; }

session renamer
step rename { ALTER SCHEMA before RENAME TO after; }
step list { SELECT rel, monitor FROM cod3_monitors; }

permutation attach rename commit list
