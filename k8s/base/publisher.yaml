# The publishers keep the Delta tables up to date. They share out the datasets, so any number may run.
apiVersion: v1
kind: ServiceAccount
metadata: { name: headrace-publisher }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: headrace-publisher }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/component: publisher }
  template:
    metadata:
      labels: { app.kubernetes.io/component: publisher }
    spec:
      serviceAccountName: headrace-publisher
      containers:
        - name: headrace
          # Workers ask for a pass after each load, so the interval only makes up for lost requests and finds decisions.
          args: [publish, --every, 30s, --concurrency, "2", --metrics-port, "9464"]
          ports: [{ name: http, containerPort: 9464 }]
          resources:
            requests: { cpu: 500m, memory: 640Mi, ephemeral-storage: 2Gi }
            limits: { memory: 1536Mi }
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: headrace, key: publisher-access-key, optional: true } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: headrace, key: publisher-secret-key, optional: true } }
      volumes:
        # This holds the files that a pass rewrites, their replacements, and what DuckDB spills.
        - { name: scratch, emptyDir: { sizeLimit: 20Gi } }
