apiVersion: v1
kind: ServiceAccount
metadata: { name: headrace-worker }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: headrace-worker }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      serviceAccountName: headrace-worker
      # This covers --grace, 3 seconds to return unfinished jobs to the queue, and a margin.
      terminationGracePeriodSeconds: 60
      containers:
        - name: headrace
          # --concurrency limits the conversion threads, and therefore memory, however many cores the node has.
          args: [work, --concurrency, "2", --grace, 50s, --metrics-port, "9464"]
          ports: [{ name: http, containerPort: 9464 }]
          resources:
            requests: { cpu: "1", memory: 640Mi, ephemeral-storage: 2Gi }
            limits: { memory: 1280Mi }
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: headrace, key: worker-access-key, optional: true } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: headrace, key: worker-secret-key, optional: true } }
      volumes:
        # This holds the Parquet files and key indexes of loads in progress, and sources that cannot be streamed.
        - { name: scratch, emptyDir: { sizeLimit: 20Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: headrace-worker }
spec:
  maxUnavailable: 1
  # Workers are not ready while Redis is down, and that must not block draining a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
