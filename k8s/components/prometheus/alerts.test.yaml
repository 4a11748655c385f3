# These are promtool tests. `npm run check:k8s` writes the spec of alerts.yaml to rules.yaml, and runs them.
# Samples are a minute apart. A check without `exp_alerts` expects that the alert is not firing.
rule_files: [rules.yaml]
tests:
  - name: a late feed alerts until it loads, and a feed without expect_every never alerts
    interval: 1m
    input_series:
      - series: 'headrace_last_load_age_seconds{namespace="headrace", dataset="orders"}'
        values: 0+60x79 0+60x10
      - series: 'headrace_expect_every_seconds{namespace="headrace", dataset="orders"}'
        values: 3600x90
      - series: 'headrace_last_load_age_seconds{namespace="headrace", dataset="rare"}'
        values: 9999999x90
    alert_rule_test:
      - { alertname: HeadraceFeedStale, eval_time: 65m }
      - alertname: HeadraceFeedStale
        eval_time: 75m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has loaded nothing within its expect_every."
              runbook: docs/runbook.md#a-feed-is-stale
      - { alertname: HeadraceFeedStale, eval_time: 81m }

  - name: a missing day alerts until it loads or is dismissed, unless the dataset is paused
    interval: 1m
    input_series:
      - series: 'headrace_missing_periods{namespace="headrace", dataset="orders"}'
        values: 0x9 2x19 0x9
      - series: 'headrace_missing_periods{namespace="headrace", dataset="paused"}'
        values: 1x40
      - series: 'headrace_paused_seconds{namespace="headrace", dataset="paused"}'
        values: 60+60x40
    alert_rule_test:
      - { alertname: HeadraceMissingPeriod, eval_time: 12m }
      - alertname: HeadraceMissingPeriod
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has expected days with no file: 2."
              runbook: docs/runbook.md#a-day-is-missing
      - { alertname: HeadraceMissingPeriod, eval_time: 35m }

  - name: an unusual volume and a new field alert at once, until they are settled
    interval: 1m
    input_series:
      - series: 'headrace_unusual_volumes{namespace="headrace", dataset="orders"}'
        values: 0x9 1x19 0x9
      - series: 'headrace_drifted_fields{namespace="headrace", dataset="orders"}'
        values: 0x9 3x19 0x9
    alert_rule_test:
      - alertname: HeadraceUnusualVolume
        eval_time: 10m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has files far from the usual size: 1."
              runbook: docs/runbook.md#a-file-has-an-unusual-volume
      - { alertname: HeadraceUnusualVolume, eval_time: 35m }
      - alertname: HeadraceDrift
        eval_time: 10m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: info, owner: data }
            exp_annotations:
              summary: "orders has new fields that no column reads: 3."
              runbook: docs/runbook.md#a-field-is-new
      - { alertname: HeadraceDrift, eval_time: 35m }

  - name: an old backlog raises one alert, even if both the monitor and a producer report it
    interval: 1m
    input_series:
      - series: 'headrace_oldest_file_age_seconds{namespace="headrace", dataset="orders", state="pending", pod="a"}'
        values: 0+60x79 0x10
      - series: 'headrace_oldest_file_age_seconds{namespace="headrace", dataset="orders", state="pending", pod="b"}'
        values: 0+60x79 0x10
      - series: 'headrace_oldest_file_age_seconds{namespace="headrace", dataset="orders", state="waiting"}'
        values: 7200x90
    alert_rule_test:
      - { alertname: HeadraceBacklogOld, eval_time: 65m }
      - alertname: HeadraceBacklogOld
        eval_time: 75m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: platform }
            exp_annotations:
              summary: "A file of orders has been pending for over an hour."
              runbook: docs/runbook.md#the-backlog-grows
      - { alertname: HeadraceBacklogOld, eval_time: 81m }

  - name: a file that has waited a day for its marker alerts
    interval: 1m
    input_series:
      - series: 'headrace_oldest_file_age_seconds{namespace="headrace", dataset="orders", state="waiting"}'
        values: 86000+60x30
    alert_rule_test:
      - { alertname: HeadraceNeverReady, eval_time: 10m }
      - alertname: HeadraceNeverReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "A file of orders has waited over a day for its marker, checksum or batch."
              runbook: docs/runbook.md#a-feed-is-stale

  - name: dead letters alert until they are replayed
    interval: 1m
    input_series:
      - series: 'headrace_dead_letters{namespace="headrace", dataset="orders"}'
        values: 0x9 3x9 0x9
    alert_rule_test:
      - { alertname: HeadraceDeadLetters, eval_time: 12m }
      - alertname: HeadraceDeadLetters
        eval_time: 16m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has dead letters: 3."
              runbook: docs/runbook.md#a-file-is-quarantined
      - { alertname: HeadraceDeadLetters, eval_time: 21m }

  - name: a stopped producer alerts, but a wipe of Redis does not
    interval: 1m
    input_series:
      - series: 'headrace_last_produced_age_seconds{namespace="headrace", dataset="orders"}'
        values: 30x4 Inf Inf 30x4 Inf Inf Inf Inf Inf Inf Inf Inf
    alert_rule_test:
      - { alertname: HeadraceProducerStopped, eval_time: 6m }
      - alertname: HeadraceProducerStopped
        eval_time: 18m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: platform }
            exp_annotations:
              summary: "No producer has listed orders for 15 minutes."
              runbook: docs/runbook.md#the-producer-has-stopped

  - name: one archive failure alerts for 15 minutes
    interval: 1m
    input_series:
      - series: 'headrace_last_archive_failure_age_seconds{namespace="headrace", dataset="orders"}'
        values: Inf Inf 0+60x20
    alert_rule_test:
      - { alertname: HeadraceArchiveFailing, eval_time: 1m }
      - alertname: HeadraceArchiveFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: platform }
            exp_annotations:
              summary: "Sources of orders load, but are not archived."
              runbook: docs/runbook.md#archiving-fails
      - { alertname: HeadraceArchiveFailing, eval_time: 18m }

  - name: a source that vanished before it loaded alerts for an hour
    interval: 1m
    input_series:
      - series: 'headrace_last_gone_age_seconds{namespace="headrace", dataset="orders"}'
        values: Inf Inf 0+60x70
    alert_rule_test:
      - { alertname: HeadraceSourceGone, eval_time: 1m }
      - alertname: HeadraceSourceGone
        eval_time: 2m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: data }
            exp_annotations:
              summary: "A file of orders was overwritten or deleted before it was loaded."
              runbook: docs/runbook.md#a-source-is-gone
      - { alertname: HeadraceSourceGone, eval_time: 63m }

  - name: a lasting storage outage alerts
    interval: 1m
    input_series:
      - series: 'headrace_dataset_up{namespace="headrace", dataset="orders"}'
        values: 1 0 1 0x20
    alert_rule_test:
      - { alertname: HeadraceStorageDown, eval_time: 12m }
      - alertname: HeadraceStorageDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: platform }
            exp_annotations:
              summary: "The input or output of orders cannot be listed."
              runbook: docs/runbook.md#storage-or-the-disk-fails

  - name: a lasting Redis outage alerts
    interval: 1m
    input_series:
      - series: 'headrace_redis_up{namespace="headrace"}'
        values: 1 0 1 0x20
    alert_rule_test:
      - { alertname: HeadraceRedisDown, eval_time: 7m }
      - alertname: HeadraceRedisDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: { namespace: headrace, severity: critical, owner: platform }
            exp_annotations:
              summary: "Headrace cannot reach Redis."
              runbook: docs/runbook.md#redis-is-down-or-wiped

  - name: a missing monitor alerts
    interval: 1m
    input_series:
      - series: 'headrace_dataset_up{namespace="headrace", dataset="orders"}'
        values: 1x10 stale
    alert_rule_test:
      - { alertname: HeadraceMonitorMissing, eval_time: 15m }
      - alertname: HeadraceMonitorMissing
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: critical, owner: platform }
            exp_annotations:
              summary: "Nothing reports on Headrace's datasets, so their alerts cannot fire."
              runbook: docs/runbook.md#the-monitor-is-missing

  - name: a pause silences the backlog and stale-feed alerts, and itself alerts after a day
    interval: 1m
    input_series:
      - series: 'headrace_paused_seconds{namespace="headrace", dataset="orders"}'
        values: 80000+60x120
      - series: 'headrace_oldest_file_age_seconds{namespace="headrace", dataset="orders", state="pending"}'
        values: 80000+60x120
      - series: 'headrace_last_load_age_seconds{namespace="headrace", dataset="orders"}'
        values: 80000+60x120
      - series: 'headrace_expect_every_seconds{namespace="headrace", dataset="orders"}'
        values: 3600x120
    alert_rule_test:
      - { alertname: HeadraceBacklogOld, eval_time: 60m }
      - { alertname: HeadraceFeedStale, eval_time: 60m }
      - { alertname: HeadraceLongPause, eval_time: 60m }
      - alertname: HeadraceLongPause
        eval_time: 120m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has been paused for over a day."
              runbook: docs/runbook.md#a-dataset-is-paused

  - name: a file whose name is not read alerts until it is gone
    interval: 1m
    input_series:
      - series: 'headrace_unread_files{namespace="headrace", dataset="orders"}'
        values: 0x9 2x19 0x9
    alert_rule_test:
      - { alertname: HeadraceUnmatched, eval_time: 15m }
      - alertname: HeadraceUnmatched
        eval_time: 25m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: data }
            exp_annotations:
              summary: "orders has files whose names are not read: 2."
              runbook: docs/runbook.md#a-name-is-not-read
      - { alertname: HeadraceUnmatched, eval_time: 31m }

  - name: an old revision alerts, but not during a short rollout
    interval: 1m
    input_series:
      - series: 'headrace_old_revision{namespace="headrace", dataset="orders"}'
        values: 0x9 1x19 0x9
    alert_rule_test:
      - { alertname: HeadraceOldRevision, eval_time: 15m }
      - alertname: HeadraceOldRevision
        eval_time: 25m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: data }
            exp_annotations:
              summary: "The config of orders names an earlier revision than the newest."
              runbook: docs/runbook.md#the-revision-is-old
      - { alertname: HeadraceOldRevision, eval_time: 31m }

  - name: a refused contract alerts until its revision is raised
    interval: 1m
    input_series:
      - series: 'headrace_contract_refused{namespace="headrace", dataset="orders"}'
        values: 0x9 1x19 0x9
    alert_rule_test:
      - alertname: HeadraceContractRefused
        eval_time: 25m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: data }
            exp_annotations:
              summary: "The contract of orders cannot be registered, so nothing loads."
              runbook: docs/runbook.md#the-contract-is-refused
      - { alertname: HeadraceContractRefused, eval_time: 31m }

  - name: a shifted input alerts until it is set back
    interval: 1m
    input_series:
      - series: 'headrace_shifted_input{namespace="headrace", dataset="orders"}'
        values: 0x9 1x19 0x9
    alert_rule_test:
      - { alertname: HeadraceShiftedInput, eval_time: 15m }
      - alertname: HeadraceShiftedInput
        eval_time: 25m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: data }
            exp_annotations:
              summary: "The input of orders points above or below the folder that was loaded."
              runbook: docs/runbook.md#the-input-has-shifted
      - { alertname: HeadraceShiftedInput, eval_time: 31m }

  - name: tables that stay behind alert until a pass, and those of a busy feed never do
    interval: 1m
    input_series:
      - series: 'headrace_publish_lag_seconds{namespace="headrace", dataset="orders"}'
        values: 0+60x29 0x9
      - series: 'headrace_publish_lag_seconds{namespace="headrace", dataset="taps"}'
        values: 45x39
    alert_rule_test:
      - { alertname: HeadracePublishLag, eval_time: 20m }
      - alertname: HeadracePublishLag
        eval_time: 22m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: platform }
            exp_annotations:
              summary: "The tables of orders have been behind its loads for over 15 minutes."
              runbook: docs/runbook.md#the-tables-are-behind
      - { alertname: HeadracePublishLag, eval_time: 31m }

  - name: a foreign commit alerts at once, and until it is repaired
    interval: 1m
    input_series:
      - series: 'headrace_publish_blocked{namespace="headrace", dataset="orders"}'
        values: 0x9 1x9 0x9
    alert_rule_test:
      - { alertname: HeadracePublishBlocked, eval_time: 9m }
      - alertname: HeadracePublishBlocked
        eval_time: 10m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: critical, owner: platform }
            exp_annotations:
              summary: "Publishing orders has failed in a way that no retry mends."
              runbook: docs/runbook.md#the-tables-are-behind
      - { alertname: HeadracePublishBlocked, eval_time: 21m }

  - name: a notification alerts once it has waited 15 minutes, and until it is delivered
    interval: 1m
    input_series:
      - series: 'headrace_undelivered_age_seconds{namespace="headrace", dataset="orders"}'
        values: 0+60x19 0x9
    alert_rule_test:
      - { alertname: HeadraceUndelivered, eval_time: 15m }
      - alertname: HeadraceUndelivered
        eval_time: 16m
        exp_alerts:
          - exp_labels: { namespace: headrace, dataset: orders, severity: warning, owner: platform }
            exp_annotations:
              summary: "A notification of orders has been undelivered for over 15 minutes."
              runbook: docs/runbook.md#notifications-are-not-delivered
      - { alertname: HeadraceUndelivered, eval_time: 21m }
