# This suspended CronJob is only a template, because a plain Job would run as soon as it was applied. To start a replay:
#
#     kubectl create job replay-1 --from cronjob/headrace-replay
apiVersion: batch/v1
kind: CronJob
metadata: { name: headrace-replay }
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1800
      # A replay fails until the producer has registered a new revision. These retries last until its next run.
      backoffLimit: 4
      template:
        metadata:
          labels: { app.kubernetes.io/component: replay }
        spec:
          serviceAccountName: headrace-worker
          containers:
            - name: headrace
              args: [dlq, replay, --all, --json]
              env:
                - name: REDIS_URL
                  valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
                - name: AWS_ACCESS_KEY_ID
                  valueFrom: { secretKeyRef: { name: headrace, key: worker-access-key, optional: true } }
                - name: AWS_SECRET_ACCESS_KEY
                  valueFrom: { secretKeyRef: { name: headrace, key: worker-secret-key, optional: true } }
