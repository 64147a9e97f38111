-- The tables of test/bench/guard.  Each but the first refers to the one before it.
CREATE SCHEMA IF NOT EXISTS bench;

CREATE FUNCTION bench.orders(low int, high int, parents int)
RETURNS TABLE (id int, parent int, status text, total numeric, zip text, city text, ordered_at timestamptz,
               shipped_at timestamptz, code text, doc jsonb)
LANGUAGE sql AS $$
    SELECT i, 1 + floor(random() * parents)::int, (ARRAY['new', 'paid', 'sent'])[1 + floor(random() * 3)],
           round((5 + random() * 200)::numeric, 2), 'z' || z, 'city' || z / 3, t, t + random() * interval '3 days',
           'AB-' || lpad(floor(random() * 100000)::text, 5, '0'),
           jsonb_build_object('channel', (ARRAY['web', 'app'])[1 + floor(random() * 2)], 'items', 1 + floor(random() * 5))
    FROM (SELECT i, floor(random() * 60)::int AS z, timestamptz '2024-01-01' + i * interval '7 min' AS t
          FROM generate_series(low, high) i) s
$$;

SELECT setseed(0.25);
SELECT format('CREATE TABLE %I (id, %I) AS SELECT * FROM bench.orders(1, %s, %3$s)', 't' || t, 't' || t - 1 || '_id', :rows)
FROM generate_series(1, :tables) t \gexec
SELECT format('ALTER TABLE %I ADD PRIMARY KEY (id); CREATE INDEX ON %1$I (%I); CREATE INDEX ON %1$I (ordered_at)', 't' || t, 't' || t - 1 || '_id')
FROM generate_series(1, :tables) t WHERE :indexes \gexec
CREATE TABLE bench.later AS SELECT * FROM bench.orders(:rows + 1, 2 * :rows, :rows);
CREATE INDEX ON bench.later (id);
VACUUM ANALYZE;
