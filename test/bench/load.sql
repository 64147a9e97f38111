-- Pours the table source into a new one, under :capture or with 'none' unmonitored.

SET client_min_messages = warning;
DROP TABLE IF EXISTS poured;
CREATE TABLE poured (LIKE source, PRIMARY KEY (n));
SELECT cod3_attach('poured', exclude => '{n}', capture => :'capture') WHERE :'capture' <> 'none';
SELECT cod3_sync();

SELECT clock_timestamp() AS began, cpu_seconds() AS cpu \gset
SELECT format('INSERT INTO poured SELECT * FROM source WHERE n > %s AND n <= %s', n, n + 1000)
FROM generate_series(0, (SELECT max(n) FROM source), 1000) n \gexec
SELECT cod3_sync();

SELECT round(extract(epoch FROM clock_timestamp() - :'began'), 2),
       round(cpu_seconds() - :cpu, 2),
       coalesce((SELECT memory_bytes >> 20 FROM cod3_monitors)::text, '-'), pg_table_size('poured') >> 20;
