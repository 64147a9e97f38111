# Queries for postgres_exporter's --extend.query-path.  See docs/operations.md#prometheus.

cod3_watch:
  query: |
    SELECT current_database()::text AS datname, rel::text, name, severity,
           (holds IS FALSE)::int AS broken, (holds IS NULL)::int AS unknown, error,
           ((rel, name) IN (SELECT rel, name FROM cod3_incidents
                            WHERE closed_at IS NULL AND acknowledged_by IS NOT NULL))::int AS acknowledged
    FROM cod3_watches
  metrics:
    - datname: {usage: LABEL, description: The database}
    - rel: {usage: LABEL, description: The table}
    - name: {usage: LABEL, description: The watch}
    - severity: {usage: LABEL, description: The severity of the watch}
    - broken: {usage: GAUGE, description: 1 if the rule does not hold}
    - unknown: {usage: GAUGE, description: 1 if nothing vouches for the rule}
    - error: {usage: GAUGE, description: The share of the checked rows that would have to go}
    - acknowledged: {usage: GAUGE, description: 1 if the open incident has been acknowledged}

cod3_monitor:
  query: |
    SELECT current_database()::text AS datname, rel::text, monitor,
           ((state = 'failed' OR phase = 'retrying after an error') IS TRUE)::int AS failing,
           CASE WHEN NOT pg_is_in_recovery()
                THEN coalesce(extract(epoch FROM lag)::float8, 'infinity') END AS lag_seconds
    FROM cod3_monitors
  metrics:
    - datname: {usage: LABEL, description: The database}
    - rel: {usage: LABEL, description: The table}
    - monitor: {usage: LABEL, description: The monitor}
    - failing: {usage: GAUGE, description: 1 if the monitor has failed or its rounds do}
    - lag_seconds: {usage: GAUGE, description: How far the monitor is behind its table}
