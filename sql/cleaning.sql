-- From a table with a few mistakes to the SQL that mends them.
CREATE TABLE shipments (id int PRIMARY KEY, zip text, city text, state text, parcels int);
INSERT INTO shipments
SELECT i, zip, city, state, 1 + i % 7
FROM generate_series(1, 120) AS i
JOIN (VALUES (0, '02108', 'Boston', 'MA'), (1, '02109', 'Boston', 'MA'), (2, '01103', 'Springfield', 'MA'),
             (3, '10001', 'New York', 'NY'), (4, '10002', 'New York', 'NY'), (5, '12207', 'Albany', 'NY'))
    AS places (n, zip, city, state) ON n = i % 6
ORDER BY i;
UPDATE shipments SET city = 'Bostn' WHERE id = 12;
UPDATE shipments SET state = 'NY' WHERE id = 20;
UPDATE shipments SET city = NULL WHERE id = 33;

-- One mistake hides an exact dependency, but not an approximate one.
SELECT * FROM cod3_discover('shipments', '{zip,city,state}');
SELECT lhs, rhs, round(error::numeric, 3) AS error
FROM cod3_discover('shipments', '{zip,city,state}', max_error => 0.02);

SELECT rule, round(error::numeric, 3) AS error, round(support::numeric, 2) AS support,
       round(score::numeric, 2) AS score, kind
FROM cod3_rules('shipments', top => 4);
SELECT * FROM cod3_relevance('shipments') WHERE rhs = 'state';

SELECT * FROM cod3_violations('shipments', 'zip -> city');

SELECT row_key, field, found, suggested, round(confidence::numeric, 2) AS confidence, rule
FROM cod3_repairs('shipments');
SELECT * FROM cod3_cleaned(NULL::shipments) WHERE id IN (12, 20, 33);
SELECT statement FROM cod3_repairs('shipments', min_confidence => 0.7) \gexec
SELECT count(*) FROM cod3_violations('shipments', 'zip -> city');

-- A monitor checks rows as they arrive.
SELECT cod3_attach('shipments', clean => true);
SELECT cod3_sync('shipments');
INSERT INTO shipments VALUES (121, '12207', 'Albany', 'NY', 1), (122, '12207', 'albany', 'NY', 2);
SELECT cod3_sync('shipments');
SELECT row_key, found, suggested, statement FROM cod3_repair_log;
SELECT statement FROM cod3_repair_log \gexec

SELECT kind, statement FROM cod3_advice('shipments');
DROP TABLE shipments;
