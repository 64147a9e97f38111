-- Has a monitor with :max_error follow 31 rounds of :inserts and :deletes, taken from the table source.

SET client_min_messages = warning;
DROP TABLE IF EXISTS followed;
CREATE TABLE followed (LIKE source, PRIMARY KEY (n));
SELECT max(n) * 9 / 10 AS first_rows FROM source \gset
INSERT INTO followed SELECT * FROM source WHERE n <= :first_rows;
VACUUM followed;

-- The worker is started on a monitor of no cost, so that its own start is not taken for the build.
SELECT cod3_attach('followed', exclude => '{n}', fds => false, max_error => :max_error);
SELECT cod3_sync();
SELECT worker_pid AS worker FROM cod3_monitors \gset

SELECT cpu_seconds(:worker) AS began \gset
SELECT cod3_alter('followed', fds => true);
SELECT cod3_sync();
SELECT cpu_seconds(:worker) AS built \gset

CREATE TEMPORARY VIEW rounds AS
SELECT format('WITH gone AS (DELETE FROM followed WHERE n > %s AND n <= %s)
               INSERT INTO followed SELECT * FROM source WHERE n > %s AND n <= %s',
              round * :deletes, (round + 1) * :deletes,
              :first_rows + round * :inserts, :first_rows + (round + 1) * :inserts),
       'SELECT cod3_sync()'
FROM generate_series(0, 30) AS round;

-- The first round finishes the counts that the build cut short, so it is measured apart.
TABLE rounds LIMIT 1 \gexec
SELECT cpu_seconds(:worker) AS started \gset
TABLE rounds OFFSET 1 \gexec
SELECT (cpu_seconds(:worker) - :started) / 30 AS round, cpu_seconds() AS cpu \gset

SELECT (SELECT count(*) FROM cod3_discover('followed', exclude => '{n}', max_error => :max_error)) +
       (SELECT count(*) FROM cod3_discover_keys('followed', exclude => '{n}', max_error => :max_error))
       AS found \gset
SELECT cpu_seconds() - :cpu AS search \gset

SELECT round(1000 * :search), round(1000 * (:built - :began)), round(1000 * (:started - :built)),
       round(1000 * :round, 1), CASE WHEN fds + keys = :found THEN round(:search / :round)::text ELSE 'wrong' END
FROM cod3_monitors;
