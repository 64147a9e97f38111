# A query names only the row type of the relation that cod3_cleaned reads, and so does not lock it.
# The columns may change while the call waits for its lock.

setup
{
	CREATE TABLE t (id int, v text);
	INSERT INTO t VALUES (1, '1');
	CREATE VIEW w AS SELECT 1 AS id;
}

teardown { DROP VIEW w; DROP TABLE t; }

session owner
step lock { BEGIN; LOCK t, w; }
step retype { ALTER TABLE t ALTER v TYPE bigint USING v::bigint; }
step add { ALTER TABLE t ADD extra text DEFAULT 'x'; }
step drop { ALTER TABLE t DROP v; }
step rename { ALTER TABLE t RENAME v TO u; }
step replace { CREATE OR REPLACE VIEW w AS SELECT 1 AS id, 'x' AS v; }
step commit { COMMIT; }

# A session that has not yet looked up the type would lock the relation to do so.
session reader
setup { SELECT FROM cod3_cleaned(NULL::t), cod3_cleaned(NULL::w) AS w; }
step clean { SELECT * FROM cod3_cleaned(NULL::t); }
step clean_as_value { SELECT cod3_cleaned(NULL::t); }
step clean_view { SELECT * FROM cod3_cleaned(NULL::w); }

permutation lock clean retype commit clean
permutation lock clean_as_value retype commit
permutation lock clean add commit
permutation lock clean drop commit
permutation lock clean rename commit
permutation lock clean_view replace commit
