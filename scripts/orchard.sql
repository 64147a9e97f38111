-- A drifting stream of sensor readings from an orchard, for the demo, the tests and the benchmark.
--
--   CALL orchard_run('1 minute');                           -- writes to "orchard" in real time
--   SELECT orchard_feed();                                  -- or once, up to now
--   SELECT * FROM orchard_readings('2024-05-01 10:00Z', '2024-05-01 10:01Z');   -- writes nothing
--   UPDATE orchard_sources SET enabled = false WHERE source = 'plant';
--   UPDATE orchard_sources SET per_second = 500;
--
-- A reading depends only on its source and time.  The stream drifts through four seasons:
--
--   0  The sources as installed.
--   1  "plot" fades out in favour of "zone", which it determines.  Soil probes gain nutrients.
--   2  "plot" is gone.  Trees bear fruit.
--   3  "plot" returns.  Half the weather stations are replaced by a make with other fields.

CREATE TABLE orchard (doc jsonb NOT NULL);
CREATE INDEX ON orchard (cod3_time(doc->'at'));

CREATE TABLE orchard_sources (
	source text PRIMARY KEY CHECK (source IN ('soil', 'plant', 'weather')),
	enabled bool NOT NULL DEFAULT true,
	per_second float8 NOT NULL CHECK (per_second BETWEEN 0.001 AND 1000000)
);
INSERT INTO orchard_sources (source, per_second) VALUES ('soil', 60), ('plant', 40), ('weather', 20);

CREATE TABLE orchard_clock (
	only_row bool PRIMARY KEY DEFAULT true CHECK (only_row),
	season interval NOT NULL DEFAULT '2 minutes' CHECK (season > '0'),
	fed_until timestamptz
);
INSERT INTO orchard_clock DEFAULT VALUES;

-- A number from 0 up to but not including n, fixed by the seed and the draw's number.
CREATE FUNCTION orchard_draw(seed bigint, draw int, n int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (hashint8extended(seed, draw) & 2147483647) % n;

CREATE FUNCTION orchard_soil(seed bigint, season int) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object(
	'probe', 'probe-' || orchard_draw(seed, 10, 9),
	'texture', (ARRAY['clay', 'loam', 'sand'])[1 + orchard_draw(seed, 10, 9) / 3],
	'depth_cm', 20 + 20 * orchard_draw(seed, 11, 3),
	'moisture', (300 - 40 * season + orchard_draw(seed, 12, 150)) * 0.1,
	'soil_temperature', (110 + 30 * season + orchard_draw(seed, 13, 60)) * 0.1,
	'conductivity', (20 + orchard_draw(seed, 14, 160)) * 0.01,
	'tension_kpa', 10 + orchard_draw(seed, 15, 70),
	'irrigating', orchard_draw(seed, 16, 10) < season,
	'ph', CASE WHEN orchard_draw(seed, 17, 10) < 7 THEN (58 + orchard_draw(seed, 18, 16)) * 0.1 END,
	'nitrogen', CASE WHEN season IN (1, 2) THEN 15 + orchard_draw(seed, 19, 30) END,
	'potassium', CASE WHEN season IN (1, 2) THEN 90 + orchard_draw(seed, 20, 120) END);

CREATE FUNCTION orchard_plant(seed bigint, season int) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object(
	'variety', (ARRAY['Hayward', 'Jintao', 'Abate', 'Conference', 'Fuji', 'Gala'])[1 + orchard_draw(seed, 10, 6)],
	'species', (ARRAY['kiwi', 'pear', 'apple'])[1 + orchard_draw(seed, 10, 6) / 2],
	'stage', (ARRAY['bud', 'bloom', 'fruit', 'rest'])[1 + season],
	'leaf', jsonb_build_object(
		'wetness', orchard_draw(seed, 11, 100),
		'temperature', (140 + 30 * season + orchard_draw(seed, 12, 80)) * 0.1,
		'chlorophyll', 30 + orchard_draw(seed, 13, 25)),
	'sap_flow', orchard_draw(seed, 14, 400) * 0.01,
	'trunk_mm', 80 + orchard_draw(seed, 15, 90),
	'ndvi', CASE WHEN orchard_draw(seed, 16, 10) < 8 THEN (55 + orchard_draw(seed, 17, 35)) * 0.01 END,
	'fruit', CASE WHEN season = 2 THEN jsonb_build_object(
		'diameter_mm', 35 + orchard_draw(seed, 18, 45),
		'colour', (ARRAY['green', 'yellow', 'red'])[1 + orchard_draw(seed, 19, 3)]) END);

CREATE FUNCTION orchard_weather(seed bigint, season int) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object('station', 'station-' || orchard_draw(seed, 10, 4)) ||
	CASE WHEN season = 3 AND orchard_draw(seed, 10, 4) < 2 THEN jsonb_build_object(
		'make', 'imperial',
		'conditions', (ARRAY['CLR', 'BKN', 'OVC'])[1 + orchard_draw(seed, 11, 3)],
		'temp_f', 55 + orchard_draw(seed, 12, 30),
		'dew_point_f', 40 + orchard_draw(seed, 13, 15),
		'pressure_inhg', (2950 + orchard_draw(seed, 14, 80)) * 0.01,
		'wind_mph', orchard_draw(seed, 15, 25),
		'gust_mph', 25 + orchard_draw(seed, 16, 15),
		'uv_index', orchard_draw(seed, 17, 11))
	ELSE jsonb_build_object(
		'sky', (ARRAY['clear', 'cloudy', 'overcast'])[1 + orchard_draw(seed, 11, 3)],
		'air', jsonb_build_object(
			'temperature', (120 + 40 * season + orchard_draw(seed, 12, 90)) * 0.1,
			'humidity', 35 + orchard_draw(seed, 13, 60),
			'pressure', 995 + orchard_draw(seed, 14, 35)),
		'wind', jsonb_build_object(
			'speed', orchard_draw(seed, 15, 120) * 0.1,
			'direction', (ARRAY['N', 'E', 'S', 'W'])[1 + orchard_draw(seed, 16, 4)]),
		'radiation', orchard_draw(seed, 17, 900),
		'rain_mm', CASE WHEN orchard_draw(seed, 11, 3) = 2 THEN orchard_draw(seed, 18, 60) * 0.1 END)
	END;

-- One reading.  "year" runs from 0 up to 4, a season for each whole number.
CREATE FUNCTION orchard_reading(source text, at timestamptz, seed bigint, year float8) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_strip_nulls(jsonb_build_object(
		'at', to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
		'source', source,
		'plot', CASE WHEN year >= 3 OR orchard_draw(seed, 1, 1000) < (2 - year) * 1000
			THEN 'plot-' || orchard_draw(seed, 2, 8) END,
		'zone', CASE WHEN year >= 1 AND year < 3 THEN 'zone-' || orchard_draw(seed, 2, 8) / 2 END,
		'network', CASE WHEN orchard_draw(seed, 3, 10) < 9
			THEN (ARRAY['lora', 'wifi', 'cellular'])[1 + orchard_draw(seed, 4, 3)] END,
		'battery', 40 + orchard_draw(seed, 5, 61),
		'signal_db', -60 - orchard_draw(seed, 6, 50)) ||
	CASE source
		WHEN 'soil' THEN orchard_soil(seed, floor(year)::int)
		WHEN 'plant' THEN orchard_plant(seed, floor(year)::int)
		ELSE orchard_weather(seed, floor(year)::int)
	END);

-- What the enabled sources send from one time up to but not including another, in time order.
CREATE FUNCTION orchard_readings(since timestamptz, until timestamptz) RETURNS SETOF jsonb
LANGUAGE sql STABLE SET jit = off
BEGIN ATOMIC
	SELECT orchard_reading(source, at, seed, year)
	FROM (
		SELECT s.source, to_timestamp(t.second::float8) AS at, hashtextextended(s.source, tick) AS seed,
			(t.second / extract(epoch FROM c.season) % 4)::float8 AS year
		FROM orchard_clock c, orchard_sources s,
			generate_series(ceil(extract(epoch FROM since) * s.per_second::numeric)::bigint,
				ceil(extract(epoch FROM until) * s.per_second::numeric)::bigint - 1) tick,
			LATERAL (SELECT tick / s.per_second::numeric) t (second)
		WHERE s.enabled
		ORDER BY at, s.source OFFSET 0) due;
END;

-- Inserts the readings since the last call, but no more than a minute's, and returns their number.
CREATE FUNCTION orchard_feed(until timestamptz = clock_timestamp()) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
	since timestamptz;
	inserted bigint;
BEGIN
	SELECT greatest(fed_until, until - interval '1 minute') INTO since FROM orchard_clock FOR UPDATE;
	INSERT INTO orchard SELECT orchard_readings(since, until);
	GET DIAGNOSTICS inserted = ROW_COUNT;
	UPDATE orchard_clock SET fed_until = greatest(since, until);
	RETURN inserted;
END
$$;

-- Feeds the table four times a second, and deletes what is older than "keep".
CREATE PROCEDURE orchard_run(duration interval = '100 years', keep interval = '1 hour')
LANGUAGE plpgsql AS $$
DECLARE
	until timestamptz := clock_timestamp() + duration;
	oldest timestamptz;
BEGIN
	WHILE clock_timestamp() < until LOOP
		PERFORM orchard_feed();
		oldest := clock_timestamp() - keep;
		DELETE FROM orchard WHERE cod3_time(doc->'at') < oldest;
		COMMIT;
		PERFORM pg_sleep(0.25);
	END LOOP;
END
$$;
