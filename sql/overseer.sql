-- Profiles and summaries of a stream.
CREATE TABLE events (doc jsonb);
CREATE INDEX ON events (cod3_time(doc->'at'));
SELECT cod3_attach('events', window_by => 'doc.at', window_size => '2 minutes', slide => '1 minute',
                   window_end => 'latest', fds => false, group_size => 1);

SET timezone = UTC;
SET datestyle = ISO;

-- A minute of orders.
INSERT INTO events
SELECT jsonb_build_object('at', '2024-05-01T10:00:30Z', 'amount', 10 * n,
                          'city', (ARRAY['Lyon', 'Nice', 'Turin'])[1 + n % 3],
                          'country', CASE WHEN n > 6 THEN (ARRAY['FR', 'FR', 'IT'])[1 + n % 3] END)
FROM generate_series(1, 60) n;
SELECT group_by, representativeness, chosen FROM cod3_queries('events');

-- In the next, orders lose their city, and page views begin.
INSERT INTO events
SELECT jsonb_build_object('at', '2024-05-01T10:01:30Z', 'amount', 10 * n,
                          'country', (ARRAY['FR', 'FR', 'IT'])[1 + n % 3])
FROM generate_series(1, 60) n
UNION ALL
SELECT jsonb_build_object('at', '2024-05-01T10:01:40Z', 'page', '/' || n % 2, 'millis', n)
FROM generate_series(1, 30) n;

SELECT * FROM cod3_panes('events');
SELECT cluster, rows, share, fields, change FROM cod3_profile('events');
SELECT cod3_cluster_of('events', doc) AS cluster, count(*) FROM events GROUP BY 1 ORDER BY 1;
SELECT * FROM cod3_support('events');
SELECT * FROM cod3_afds('events');
SELECT group_by, representativeness, continuity, score, stored, chosen FROM cod3_queries('events');
SELECT group_values, rows, measures->'doc.amount' AS amount FROM cod3_summary('events');

SELECT cod3_alter('events', mandatory => '{doc.page}', hidden => '{doc.amount}');
SELECT * FROM cod3_summary('events');

SELECT * FROM cod3_slides('events');
SELECT group_values, rows FROM cod3_summary('events', as_of => '2024-05-01 10:00Z');

CREATE VIEW orders AS SELECT doc->>'country' AS country, (doc->'amount')::int AS amount
FROM events WHERE doc ? 'amount';
SELECT group_values, rows, measures->'amount'->'sum' AS sum FROM cod3_summary('orders');

DROP TABLE events CASCADE;
