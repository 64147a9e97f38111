# Run with: promtool test rules alerts_test.yaml

rule_files: [alerts.yaml]

tests:
  - interval: 1m
    input_series:
      - {series: 'cod3_watch_broken{rel="t", name="w", severity="warning"}', values: 0 1 1 0x20}
      - {series: 'cod3_watch_acknowledged{rel="t", name="w", severity="warning"}', values: 0 0 1 0x20}
      - {series: 'cod3_watch_unknown{rel="t", name="w", severity="warning"}', values: 0 0 0 1x20}
      - {series: 'cod3_monitor_failing{rel="t", monitor="default"}', values: 0x20}
      - {series: 'cod3_monitor_lag_seconds{rel="t", monitor="default"}', values: 0 0 0 400x20}
    alert_rule_test:
      - {eval_time: 0m, alertname: Cod3WatchBroken}
      - eval_time: 1m
        alertname: Cod3WatchBroken
        exp_alerts:
          - exp_labels: {rel: t, name: w, severity: warning}
            exp_annotations: {summary: Watch w of t is broken. See cod3_incidents.}
      - {eval_time: 2m, alertname: Cod3WatchBroken}
      - {eval_time: 7m, alertname: Cod3WatchUnknown}
      - eval_time: 8m
        alertname: Cod3WatchUnknown
        exp_alerts:
          - exp_labels: {rel: t, name: w, severity: warning}
            exp_annotations: {summary: Watch w of t has no verdict. See its reason in cod3_watches.}
      - {eval_time: 7m, alertname: Cod3MonitorStuck}
      - eval_time: 8m
        alertname: Cod3MonitorStuck
        exp_alerts:
          - exp_labels: {rel: t, monitor: default, severity: error}
            exp_annotations: {summary: Monitor default of t is failing or behind. See cod3_monitors.}
      - {eval_time: 15m, alertname: Cod3WatchesMissing}

  # One of two databases goes silent.
  - interval: 1m
    input_series:
      - {series: 'cod3_watch_broken{datname="a", rel="t", name="w"}', values: 0x20}
      - {series: 'cod3_watch_broken{datname="b", rel="t", name="w"}', values: 0 0 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: Cod3WatchesMissing
        exp_alerts:
          - exp_labels: {datname: b, severity: error}
            exp_annotations: {summary: No watch is reported. Check the exporter and its privileges.}
