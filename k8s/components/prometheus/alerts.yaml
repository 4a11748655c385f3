# `spec` is a plain Prometheus rule file. The `owner` label says which team to alert: `platform` runs the fleet, and
# `data` knows the feed. The datasets' gauges come from the monitor, so these alerts work when workers are scaled to
# zero.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headrace
  # kube-prometheus-stack selects only objects that are labelled with the name of its Helm release.
  labels: { release: kube-prometheus-stack }
spec:
  groups:
    - name: headrace
      rules:
        - alert: HeadraceFeedStale
          expr: >-
            max by (namespace, dataset) (headrace_last_load_age_seconds > headrace_expect_every_seconds)
            unless on (namespace, dataset) (headrace_paused_seconds > 0)
          for: 10m
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has loaded nothing within its expect_every."
            runbook: docs/runbook.md#a-feed-is-stale

        - alert: HeadraceMissingPeriod
          expr: >-
            max by (namespace, dataset) (headrace_missing_periods) > 0
            unless on (namespace, dataset) (headrace_paused_seconds > 0)
          for: 5m
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has expected days with no file: {{ $value }}."
            runbook: docs/runbook.md#a-day-is-missing

        - alert: HeadraceUnusualVolume
          expr: max by (namespace, dataset) (headrace_unusual_volumes) > 0
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has files far from the usual size: {{ $value }}."
            runbook: docs/runbook.md#a-file-has-an-unusual-volume

        - alert: HeadraceDrift
          expr: max by (namespace, dataset) (headrace_drifted_fields) > 0
          labels: { severity: info, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has new fields that no column reads: {{ $value }}."
            runbook: docs/runbook.md#a-field-is-new

        - alert: HeadraceBacklogOld
          expr: >-
            max by (namespace, dataset) (headrace_oldest_file_age_seconds{state="pending"}) > 3600
            unless on (namespace, dataset) (headrace_paused_seconds > 0)
          for: 10m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "A file of {{ $labels.dataset }} has been pending for over an hour."
            runbook: docs/runbook.md#the-backlog-grows

        - alert: HeadraceLongPause
          expr: max by (namespace, dataset) (headrace_paused_seconds) > 86400
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has been paused for over a day."
            runbook: docs/runbook.md#a-dataset-is-paused

        - alert: HeadraceNeverReady
          expr: max by (namespace, dataset) (headrace_oldest_file_age_seconds{state="waiting"}) > 86400
          for: 10m
          labels: { severity: warning, owner: data }
          annotations:
            summary: "A file of {{ $labels.dataset }} has waited over a day for its marker, checksum or batch."
            runbook: docs/runbook.md#a-feed-is-stale

        - alert: HeadraceVersionGap
          expr: max by (namespace, dataset) (headrace_version_gap_files) > 0
          for: 1h
          labels: { severity: warning, owner: data }
          annotations:
            summary: "Readers of {{ $labels.dataset }} are held on an earlier version, which gets no new files."
            runbook: docs/runbook.md#a-new-version-is-behind

        - alert: HeadraceDeadLetters
          expr: max by (namespace, dataset) (headrace_dead_letters) > 0
          for: 5m
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has dead letters: {{ $value }}."
            runbook: docs/runbook.md#a-file-is-quarantined

        - alert: HeadraceUnmatched
          expr: max by (namespace, dataset) (headrace_unread_files) > 0
          for: 10m
          labels: { severity: warning, owner: data }
          annotations:
            summary: "{{ $labels.dataset }} has files whose names are not read: {{ $value }}."
            runbook: docs/runbook.md#a-name-is-not-read

        - alert: HeadraceOldRevision
          expr: max by (namespace, dataset) (headrace_old_revision) > 0
          for: 10m
          labels: { severity: critical, owner: data }
          annotations:
            summary: "The config of {{ $labels.dataset }} names an earlier revision than the newest."
            runbook: docs/runbook.md#the-revision-is-old

        - alert: HeadraceContractRefused
          expr: max by (namespace, dataset) (headrace_contract_refused) > 0
          for: 10m
          labels: { severity: critical, owner: data }
          annotations:
            summary: "The contract of {{ $labels.dataset }} cannot be registered, so nothing loads."
            runbook: docs/runbook.md#the-contract-is-refused

        - alert: HeadraceShiftedInput
          expr: max by (namespace, dataset) (headrace_shifted_input) > 0
          for: 10m
          labels: { severity: critical, owner: data }
          annotations:
            summary: "The input of {{ $labels.dataset }} points above or below the folder that was loaded."
            runbook: docs/runbook.md#the-input-has-shifted

        - alert: HeadraceProducerStopped
          expr: min by (namespace, dataset) (headrace_last_produced_age_seconds) > 900
          for: 5m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "No producer has listed {{ $labels.dataset }} for 15 minutes."
            runbook: docs/runbook.md#the-producer-has-stopped

        - alert: HeadracePublishLag
          expr: max by (namespace, dataset) (headrace_publish_lag_seconds) > 900
          for: 5m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "The tables of {{ $labels.dataset }} have been behind its loads for over 15 minutes."
            runbook: docs/runbook.md#the-tables-are-behind

        - alert: HeadracePublishBlocked
          expr: max by (namespace, dataset) (headrace_publish_blocked) > 0
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "Publishing {{ $labels.dataset }} has failed in a way that no retry mends."
            runbook: docs/runbook.md#the-tables-are-behind

        - alert: HeadraceUndelivered
          expr: max by (namespace, dataset) (headrace_undelivered_age_seconds) > 900
          labels: { severity: warning, owner: platform }
          annotations:
            summary: "A notification of {{ $labels.dataset }} has been undelivered for over 15 minutes."
            runbook: docs/runbook.md#notifications-are-not-delivered

        - alert: HeadraceArchiveFailing
          expr: min by (namespace, dataset) (headrace_last_archive_failure_age_seconds) < 900
          labels: { severity: warning, owner: platform }
          annotations:
            summary: "Sources of {{ $labels.dataset }} load, but are not archived."
            runbook: docs/runbook.md#archiving-fails

        - alert: HeadraceSourceGone
          expr: min by (namespace, dataset) (headrace_last_gone_age_seconds) < 3600
          labels: { severity: critical, owner: data }
          annotations:
            summary: "A file of {{ $labels.dataset }} was overwritten or deleted before it was loaded."
            runbook: docs/runbook.md#a-source-is-gone

        - alert: HeadraceStorageDown
          expr: max by (namespace, dataset) (headrace_dataset_up) == 0
          for: 10m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "The input or output of {{ $labels.dataset }} cannot be listed."
            runbook: docs/runbook.md#storage-or-the-disk-fails

        - alert: HeadraceRedisDown
          expr: max by (namespace) (headrace_redis_up) == 0
          for: 5m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "Headrace cannot reach Redis."
            runbook: docs/runbook.md#redis-is-down-or-wiped

        - alert: HeadraceMonitorMissing
          expr: absent(headrace_dataset_up)
          for: 10m
          labels: { severity: critical, owner: platform }
          annotations:
            summary: "Nothing reports on Headrace's datasets, so their alerts cannot fire."
            runbook: docs/runbook.md#the-monitor-is-missing
