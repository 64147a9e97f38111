# Readers and writers with different snapshots.  At first a -> b and b -> a hold; the first
# writer's row breaks one, and the second writer's the other.

setup
{
	CREATE TABLE t (a int, b int);
	INSERT INTO t VALUES (1, 1), (2, 2);
}

teardown { DROP TABLE t; }

session first
step begin1 { BEGIN; }
step begin1_old { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step begin1_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1 AS snapshot; }
step write1 { INSERT INTO t VALUES (1, 3); }
step queue1 { SAVEPOINT s; INSERT INTO t VALUES (1, 3); RELEASE s; }
step read1 { SELECT * FROM cod3_fds('t'); }
step commit1 { COMMIT; }

session second
step write2 { INSERT INTO t VALUES (4, 2); }

session owner
step attach { SELECT cod3_attach('t'); }
step sync { SELECT cod3_sync('t'); }
step published { SELECT * FROM cod3_fds('t', wait => false); }
step status { SELECT rows, rebuilds FROM cod3_monitors WHERE rel = 't'::regclass; }

# Attach waits for a writer in flight, whose row no trigger saw.
permutation begin1 write1 attach commit1 sync published status

# The later write commits first.  Releasing a subtransaction has put the earlier in the queue.
permutation attach sync begin1 queue1 write2 sync published commit1 sync published status

# A writer whose snapshot is older than the monitor feeds it all the same.
permutation begin1_old attach sync write1 commit1 sync published status
permutation begin1_serializable attach sync write1 commit1 sync published status

# A reader with an old snapshot gets the answer for that snapshot.
permutation attach sync begin1_old write2 sync published read1 commit1 read1

# Under READ COMMITTED, each call covers the commits before it.
permutation attach sync begin1 read1 write2 read1 commit1
