-- Has a monitor with :capture follow :rounds updates of one row, in a table of :partitions.

SELECT 'CREATE TABLE t (id int PRIMARY KEY, zip int, city int, quantity int, token text)' ||
       CASE WHEN :partitions > 0 THEN ' PARTITION BY HASH (id)' ELSE '' END \gexec
SELECT format('CREATE TABLE t%s PARTITION OF t FOR VALUES WITH (MODULUS %s, REMAINDER %1$s)', n, :partitions)
FROM generate_series(0, :partitions - 1) AS n \gexec
INSERT INTO t SELECT n, n % 1000, n % 1000 / 3, hashint4(n) & 1023, md5(n::text) FROM generate_series(1, 10000) AS n;
SELECT FROM cod3_attach('t', capture => :'capture');
SELECT FROM cod3_sync();
SELECT worker_pid AS worker FROM cod3_monitors \gset

CREATE TEMPORARY VIEW rounds AS
SELECT format('UPDATE t SET quantity = quantity + 1 WHERE id = %s', n * 37 % 10000 + 1), $$SELECT FROM cod3_sync('t')$$
FROM generate_series(1, :rounds) AS n;

-- The first rounds after a build are not typical.
TABLE rounds \gexec
SELECT cpu_seconds(:worker) AS began \gset
TABLE rounds \gexec
SELECT cpu_seconds(:worker) - :began AS worker_seconds, cpu_seconds() AS began \gset
SELECT $$SELECT FROM cod3_sync('t')$$ FROM rounds \gexec
SELECT cpu_seconds() AS synced \gset
SELECT $$SELECT FROM cod3_fds('t')$$ FROM rounds \gexec

SELECT round(1e6 * :worker_seconds / :rounds), round(1e6 * (:synced - :began) / :rounds),
       round(1e6 * (cpu_seconds() - :synced) / :rounds);
DROP TABLE t;
