# The monitor serves the datasets' gauges, so that they exist even when no producer or worker runs. It also sends the
# notifications of dead letters, troubles and drift.
apiVersion: apps/v1
kind: Deployment
metadata: { name: headrace-monitor }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/component: monitor }
  template:
    metadata:
      labels: { app.kubernetes.io/component: monitor }
    spec:
      serviceAccountName: headrace-producer
      containers:
        - name: headrace
          args: [status, --every, 1m, --json, --metrics-port, "9464"]
          ports: [{ name: http, containerPort: 9464 }]
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { memory: 512Mi }
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: headrace, key: producer-access-key, optional: true } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: headrace, key: producer-secret-key, optional: true } }
      volumes:
        - { name: scratch, emptyDir: { sizeLimit: 256Mi } }
