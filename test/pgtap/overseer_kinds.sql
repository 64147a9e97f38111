-- The clusters of cod3_profile say which kinds they hold.
SELECT plan(9);

CREATE TABLE events (id serial, at timestamptz, type text, doc jsonb);
CREATE PROCEDURE add(minute int, type text, count int) LANGUAGE sql AS $$
    INSERT INTO events (at, type, doc)
    SELECT timestamptz '2024-01-01 00:00Z' + minute * interval '1 min', type,
           (SELECT jsonb_object_agg(left(coalesce(type, 'view'), 4) || chr(n), i) FROM generate_series(97, 104) n)
    FROM generate_series(1, count) i
$$;
CREATE FUNCTION labels(as_of timestamptz = NULL) RETURNS text
RETURN (SELECT string_agg(coalesce(kind_field, '-') || ':' || coalesce(
                   (SELECT string_agg(concat(k ->> 'value', '=', k ->> 'count'), '+') FROM jsonb_array_elements(kinds) k), ''),
               ' ' ORDER BY rows DESC) FROM cod3_profile('events', as_of => as_of));

CALL add(0, 'view', 1500);
SELECT is(labels(), '-:', 'one kind has no field to tell it apart');
SELECT cod3_attach('events', window_by => 'at', window_size => '2 min', slide => '1 min', window_end => 'latest', fds => false) \gset
SELECT is(labels(), '-:', 'nor has it in a monitor');
CALL add(0, 'sale', 200);
CALL add(0, 'view "more"', 30);
CALL add(0, NULL, 2);
SELECT is(labels(), 'type:view=1500+view "more"=30+=2 type:sale=200', 'the field is found once a second kind comes');
CALL add(1, 'sale', 50);
DELETE FROM events WHERE type LIKE '%more%';
UPDATE events SET type = 'sale back' WHERE id IN (1501, 1502);
SELECT is(labels(), 'type:view=1500+=2 type:sale=248+sale back=2', 'the counts follow changes');
CALL add(2, 'view', 7);
SELECT is(labels(), 'type:sale=50 type:view=7', 'and expiry');
SELECT is(labels('2024-01-01 00:01Z'), 'type:view=1500+=2 type:sale=248+sale back=2', 'a past slide keeps them');
CREATE VIEW unmonitored AS TABLE events;
SELECT bag_eq($$SELECT k ->> 'value', (k -> 'count')::bigint FROM cod3_profile('unmonitored'), jsonb_array_elements(kinds) k$$,
              'SELECT type, count(*) FROM events GROUP BY 1', 'without a monitor they are those of all rows');
SELECT is((SELECT count(*) FROM cod3_profile_0_1('events')), 2::bigint, 'the released declaration still works');

BEGIN;
CREATE ROLE reads_old_kinds;
GRANT SELECT ON events TO reads_old_kinds;
DROP VIEW unmonitored;
ALTER TABLE events DROP COLUMN type;
COMMIT;
SET client_min_messages = warning;
SET ROLE reads_old_kinds;
SELECT is(labels('2024-01-01 00:01Z'), '-: -:', 'the values of a dropped column are withheld');
RESET ROLE;
DROP OWNED BY reads_old_kinds;
DROP ROLE reads_old_kinds;

SELECT * FROM finish();
