# The pruner deletes what is older than each dataset's `keep`, the tables' old files included.
# No other account may delete originals or audits.
apiVersion: v1
kind: ServiceAccount
metadata: { name: headrace-pruner }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: headrace-pruner }
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 14400
      backoffLimit: 2
      template:
        metadata:
          labels: { app.kubernetes.io/component: pruner }
        spec:
          serviceAccountName: headrace-pruner
          containers:
            - name: headrace
              args: [prune, --delete, --json]
              env:
                - name: AWS_ACCESS_KEY_ID
                  valueFrom: { secretKeyRef: { name: headrace, key: pruner-access-key, optional: true } }
                - name: AWS_SECRET_ACCESS_KEY
                  valueFrom: { secretKeyRef: { name: headrace, key: pruner-secret-key, optional: true } }
