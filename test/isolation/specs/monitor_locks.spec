# A worker that is held up makes no reader hang.  At first a -> b and b -> a hold.

setup
{
	CREATE TABLE t (a int, b int, c int);
	INSERT INTO t VALUES (1, 1), (2, 2);
	SELECT cod3_attach('t', exclude => ARRAY['c']);
}
setup { SELECT cod3_sync('t'); }

teardown { DROP TABLE t; }

session client
step begin { BEGIN; }
step select { SELECT count(*) FROM t; }
step write { INSERT INTO t VALUES (1, 3); }
step read { SELECT * FROM cod3_fds('t'); }
step sync { SELECT cod3_sync('t'); }
step savepoint { SAVEPOINT s; }
step recover { ROLLBACK TO s; }
step commit { COMMIT; }

session owner
step begin_owner { BEGIN; }
step write_owner { INSERT INTO t VALUES (4, 2); }
step add_column { ALTER TABLE t ADD d int; }
step widen { SELECT cod3_alter('t', reset => ARRAY['exclude']); }
step detach_briefly { SET lock_timeout = '10ms'; SELECT cod3_detach('t'); }
step patient { RESET lock_timeout; }
step read_owner { SELECT * FROM cod3_fds('t'); }
step commit_owner { COMMIT; }

# DDL queues behind a reader and the worker behind the DDL.  The reader computes, or is refused.
permutation begin select write_owner add_column read sync commit sync read

# A wider monitor must outwait an open writer.  Meanwhile others compute, and the writer cannot sync.
permutation begin write widen read_owner savepoint sync recover commit sync read

# An uncommitted change of settings keeps the worker from publishing, but stops nobody.
permutation begin_owner widen write read commit_owner sync read

# Detach honours lock_timeout.
permutation begin select detach_briefly(*) patient commit sync
