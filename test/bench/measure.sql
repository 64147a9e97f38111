-- Runs a query of one value.  The memory is the server process's peak resident size on Linux,
-- which includes the shared buffers that it has read.
CREATE FUNCTION measure(query text, OUT result text, OUT seconds numeric, OUT megabytes numeric)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
BEGIN
    BEGIN
        EXECUTE query INTO result;
    EXCEPTION WHEN program_limit_exceeded THEN
        result := 'refused';
    END;
    seconds := round(extract(epoch FROM clock_timestamp() - started), 3);
    megabytes := round(substring(pg_read_file('/proc/self/status', 0, 8192, true)
                                 FROM 'VmHWM:\s*(\d+)')::numeric / 1024);
END $$;

-- The CPU time that a server process has used, on Linux.
CREATE FUNCTION cpu_seconds(pid int = pg_backend_pid()) RETURNS numeric
RETURN split_part(pg_read_file(format('/proc/%s/schedstat', pid), 0, 100), ' ', 1)::numeric / 1e9;
