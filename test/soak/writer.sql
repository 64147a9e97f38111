-- A pgbench script: a transaction that may roll back or commit asynchronously, and one that counts.
\set table random(1, 4)
\set other random(1, 4)
\set seed random(0, 1000000)
\set changes CASE WHEN random(1, 60) = 1 THEN 80 ELSE random(1, 3) END
SELECT setseed(:seed / 1e6);

BEGIN;
SET LOCAL synchronous_commit = off;
CALL write(table_at(:other), :client_id, 1);
\if :seed % 4 = 0
ROLLBACK;
\else
COMMIT;
\endif

BEGIN;
CALL write(table_at(:table), :client_id, :changes);
INSERT INTO ledger VALUES (:client_id);
COMMIT;
