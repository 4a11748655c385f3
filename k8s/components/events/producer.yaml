# The base's patches do not reach a component, so this repeats what every-deployment.yaml gives the others.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headrace-events
  namespace: headrace
  labels: { app.kubernetes.io/name: headrace }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: headrace, app.kubernetes.io/component: events }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headrace, app.kubernetes.io/component: events }
    spec:
      serviceAccountName: headrace-producer
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: headrace
          image: headrace
          args: [produce, --sqs, $(EVENTS_QUEUE_URL), --every, 5m, --json, --metrics-port, "9464"]
          ports: [{ name: http, containerPort: 9464 }]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            # A burst of events may read the ledger while a pass holds its own copy.
            limits: { memory: 1Gi }
          envFrom: [configMapRef: { name: headrace-env }]
          env:
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: headrace, key: producer-access-key, optional: true } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: headrace, key: producer-secret-key, optional: true } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/headrace, readOnly: true }
            - { name: scratch, mountPath: /tmp }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5, periodSeconds: 5 }
      volumes:
        - { name: config, configMap: { name: headrace-config } }
        - { name: scratch, emptyDir: { sizeLimit: 256Mi } }
