-- The workloads and measures of test/bench/overseer.
SET client_min_messages = warning;

CREATE FUNCTION minute(n float8) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN to_timestamp(1714557600 + n * 60);

-- Fifteen fields: a time, seven dimensions and seven measures, whose values repeat.
CREATE FUNCTION steady(pane int, copies int) RETURNS SETOF jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object(
        'at', minute(pane + n::float8 / copies), 'farm', 'farm-' || orchard_draw(n, 1, 5),
        'plot', 'plot-' || orchard_draw(n, 1, 40), 'sensor', 'sensor-' || orchard_draw(n, 2, 200),
        'crop', 'crop-' || orchard_draw(n, 3, 6), 'network', 'net-' || orchard_draw(n, 4, 3),
        'firmware', 'v' || orchard_draw(n, 5, 8), 'alarm', orchard_draw(n, 6, 20) = 0,
        'battery', orchard_draw(n, 7, 100), 'signal', -orchard_draw(n, 8, 100), 'depth', orchard_draw(n, 9, 4),
        'moisture', orchard_draw(n, 10, 500) * 0.1, 'temperature', orchard_draw(n, 11, 400) * 0.1,
        'salinity', orchard_draw(n, 12, 300) * 0.01, 'ph', orchard_draw(n, 13, 90) * 0.1)
    FROM generate_series(0, copies - 1) n;
$$;

-- A time and a random half of twenty-eight fields, so that hardly any two schemas are alike.
CREATE FUNCTION optional(pane int, copies int) RETURNS SETOF jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('at', minute(pane + n::float8 / copies)) || (
        SELECT jsonb_object_agg('field' || f, CASE f % 2 WHEN 0 THEN to_jsonb(n % 1000) ELSE to_jsonb('v' || n % f) END)
        FROM generate_series(1, 28) f WHERE orchard_draw(pane * copies + n, f, 2) = 0)
    FROM generate_series(0, copies - 1) n;
$$;

CREATE FUNCTION orchard(pane int, copies int) RETURNS SETOF jsonb LANGUAGE sql AS $$
    UPDATE orchard_sources SET per_second = copies / 180.0;
    SELECT orchard_readings(minute(pane), minute(pane + 1));
$$;

-- Commits ten panes one by one.  The CPU time is all of the worker's: reading and clearing the
-- queue, counting, and each slide's profile, query and record.  The other rate is by the clock,
-- from each commit until its record can be read.
CREATE PROCEDURE absorb(generator text, copies int, INOUT documents bigint = NULL,
                        INOUT fields numeric = NULL, INOUT by_cpu bigint = NULL, INOUT by_clock bigint = NULL,
                        INOUT kilobytes bigint = NULL)
LANGUAGE plpgsql AS $$
DECLARE
    worker int;
    cpu float8;
    waited interval := '0';
    committed timestamptz;
BEGIN
    CREATE TABLE stream (doc jsonb);
    CREATE INDEX ON stream (cod3_time(doc->'at'));
    PERFORM cod3_attach('stream', window_by => 'doc.at', window_size => '5 minutes', slide => '1 minute',
                        window_end => 'latest', fds => false);
    COMMIT;
    PERFORM cod3_sync('stream');
    SELECT worker_pid INTO worker FROM cod3_monitors;
    cpu := cpu_seconds(worker);
    FOR pane IN 0..9 LOOP
        EXECUTE format('INSERT INTO stream SELECT %I($1, $2)', generator) USING pane, copies;
        committed := clock_timestamp();
        COMMIT;
        PERFORM cod3_sync('stream');
        waited := waited + (clock_timestamp() - committed);
    END LOOP;
    cpu := cpu_seconds(worker) - cpu;

    SELECT count(*), count(*) / cpu, count(*) / extract(epoch FROM waited) INTO documents, by_cpu, by_clock FROM stream;
    SELECT round(sum(support)::numeric, 1) INTO fields FROM cod3_support('stream');
    SELECT memory_bytes / 1024 INTO kilobytes FROM cod3_monitors;
    DROP TABLE stream;
END $$;

-- The adjusted Rand index of two labellings of the same rows.
CREATE FUNCTION agreement(clusters int[], kinds text[]) RETURNS numeric LANGUAGE sql AS $$
    WITH pairs AS (
        SELECT grouping(cluster, kind) AS margin, count(*) * (count(*) - 1) / 2.0 AS n
        FROM unnest(clusters, kinds) labels (cluster, kind) GROUP BY CUBE (cluster, kind)),
    sums AS (
        SELECT sum(n) FILTER (WHERE margin = 0) AS together, sum(n) FILTER (WHERE margin = 1) AS a,
               sum(n) FILTER (WHERE margin = 2) AS b, sum(n) FILTER (WHERE margin = 3) AS total FROM pairs)
    SELECT round(coalesce((together - a * b / total) / nullif((a + b) / 2 - a * b / total, 0), 1), 3) FROM sums;
$$;

-- Two years of the orchard at ten seconds a slide.  Each make of weather station is a kind.
CREATE PROCEDURE follow_orchard(INOUT documents bigint = NULL, INOUT paths bigint = NULL, INOUT kinds bigint = NULL,
                                INOUT clusters bigint = NULL, INOUT worst numeric = NULL, INOUT seconds text = '-')
LANGUAGE plpgsql AS $$
DECLARE
    oldest timestamptz;
BEGIN
    UPDATE orchard_sources SET per_second = CASE source WHEN 'soil' THEN 30 WHEN 'plant' THEN 20 ELSE 10 END;
    UPDATE orchard_clock SET fed_until = minute(0);
    CREATE TEMP TABLE slides (agreement numeric, kinds bigint, clusters bigint, paths bigint);
    PERFORM cod3_attach('orchard', window_by => 'doc.at', window_size => '1 minute', slide => '10 seconds',
                        window_end => 'latest', fds => false);
    FOR slide IN 1..96 LOOP
        PERFORM orchard_feed(minute(slide / 6.0));
        COMMIT;
        oldest := minute(slide / 6.0 - 1);
        INSERT INTO slides
        SELECT agreement(array_agg(cluster), array_agg(kind)), count(DISTINCT kind), count(DISTINCT cluster),
               (SELECT count(*) FROM cod3_support('orchard'))
        FROM (SELECT cod3_cluster_of('orchard', doc) AS cluster, concat(doc->>'source', doc->>'make') AS kind
              FROM orchard WHERE cod3_time(doc->'at') >= oldest) labelled;
    END LOOP;
    SELECT (SELECT count(*) FROM orchard), max(s.paths), max(s.kinds), max(s.clusters), min(agreement)
    INTO documents, paths, kinds, clusters, worst FROM slides s;
END $$;

CREATE TABLE sample (doc jsonb);

-- The time is that of choosing and running a query of two fields.
CREATE FUNCTION judge_sample(key text)
RETURNS TABLE (documents bigint, paths bigint, kinds bigint, clusters bigint, agreement numeric, seconds numeric)
LANGUAGE sql AS $$
    SELECT count(*), (SELECT count(*) FROM cod3_support('sample')), count(DISTINCT kind), count(DISTINCT cluster),
           agreement(array_agg(cluster), array_agg(kind)),
           (SELECT seconds FROM measure($q$SELECT count(*) FROM cod3_summary('sample')$q$))
    FROM (SELECT cod3_cluster_of('sample', doc) AS cluster, doc->>key AS kind FROM sample) labelled;
$$;
