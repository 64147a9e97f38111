# Alert rules for the metrics of queries.yaml.  See docs/operations.md#prometheus.

groups:
  - name: cod3
    rules:
      # These two have the severity of their watch.
      - alert: Cod3WatchBroken
        expr: cod3_watch_broken == 1 unless cod3_watch_acknowledged == 1
        annotations:
          summary: "Watch {{ $labels.name }} of {{ $labels.rel }} is broken. See cod3_incidents."

      - alert: Cod3WatchUnknown
        expr: cod3_watch_unknown == 1 unless cod3_watch_acknowledged == 1
        for: 5m
        annotations:
          summary: "Watch {{ $labels.name }} of {{ $labels.rel }} has no verdict. See its reason in cod3_watches."

      - alert: Cod3MonitorStuck
        expr: cod3_monitor_failing == 1 or cod3_monitor_lag_seconds > 300
        for: 5m
        labels:
          severity: error
        annotations:
          summary: "Monitor {{ $labels.monitor }} of {{ $labels.rel }} is failing or behind. See cod3_monitors."

      # The views hide what the exporter may not read, so a lost privilege would otherwise look healthy.
      - alert: Cod3WatchesMissing
        expr: >
          absent(cod3_watch_broken)
          or count by (job, instance, datname) (last_over_time(cod3_watch_broken[1d]))
             unless count by (job, instance, datname) (cod3_watch_broken)
        for: 5m
        labels:
          severity: error
        annotations:
          summary: "No watch is reported. Check the exporter and its privileges."
