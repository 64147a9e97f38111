-- What clean => true adds to a worker's time for each arriving row, on Linux.

CREATE FUNCTION worker_seconds() RETURNS numeric
RETURN (SELECT cpu_seconds(worker_pid) FROM cod3_monitors LIMIT 1);

-- Streams the rows of "swapped", a batch to a transaction, into a monitor that discovers nothing else.
CREATE PROCEDURE stream(clean bool, window_rows int, batch int, total int,
                        OUT microseconds numeric, OUT logged bigint, OUT "precision" numeric)
LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE arrivals (LIKE truth INCLUDING ALL);
    PERFORM cod3_attach('arrivals', clean => clean, fds => false, window_rows => window_rows,
                        window_by => CASE WHEN window_rows IS NOT NULL THEN 'id' END);
    COMMIT;
    PERFORM cod3_sync('arrivals');
    microseconds := worker_seconds();
    FOR start IN 1..total BY batch LOOP
        INSERT INTO arrivals SELECT * FROM swapped WHERE id BETWEEN start AND start + batch - 1;
        COMMIT;
        PERFORM cod3_sync('arrivals');
    END LOOP;
    microseconds := round((worker_seconds() - microseconds) * 1e6 / total, 1);
    SELECT count(*), round(avg((to_jsonb(t)->>field = suggested)::int), 3) INTO logged, "precision"
    FROM cod3_repair_log JOIN truth t ON t.id = (row_key->>'id')::int;
    DROP TABLE arrivals;
END $$;
