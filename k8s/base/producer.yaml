apiVersion: v1
kind: ServiceAccount
metadata: { name: headrace-producer }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: headrace-producer }
spec:
  schedule: "* * * * *"
  startingDeadlineSeconds: 120
  jobTemplate:
    spec:
      # A hung run would block all later runs. A failed run needs no retry, because the next starts within a minute.
      activeDeadlineSeconds: 600
      backoffLimit: 0
      template:
        metadata:
          labels: { app.kubernetes.io/component: producer }
        spec:
          serviceAccountName: headrace-producer
          containers:
            - name: headrace
              args: [produce, --json]
              env:
                - name: REDIS_URL
                  valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
                - name: AWS_ACCESS_KEY_ID
                  valueFrom: { secretKeyRef: { name: headrace, key: producer-access-key, optional: true } }
                - name: AWS_SECRET_ACCESS_KEY
                  valueFrom: { secretKeyRef: { name: headrace, key: producer-secret-key, optional: true } }
