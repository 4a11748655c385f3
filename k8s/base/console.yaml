# The console shows customers' data, so it is not exposed outside the cluster. To reach it:
#
#     kubectl -n headrace port-forward service/headrace-console 4780
apiVersion: v1
kind: ServiceAccount
metadata: { name: headrace-console }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: headrace-console }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/component: console }
  template:
    metadata:
      labels: { app.kubernetes.io/component: console }
    spec:
      serviceAccountName: headrace-console
      containers:
        - name: headrace
          # Behind an Ingress, add --allow-host with the Ingress's host name.
          args: [console, --host, "::", --port, "4780"]
          ports: [{ name: http, containerPort: 4780 }]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1536Mi }
          env:
            # The token is required, because the console would otherwise print a random one into the pod's log.
            - name: HEADRACE_CONSOLE_TOKEN
              valueFrom: { secretKeyRef: { name: headrace, key: console-token } }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: headrace, key: redis-url } }
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: headrace, key: console-access-key, optional: true } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: headrace, key: console-secret-key, optional: true } }
      volumes:
        # This holds uploads that are being checked, and quarantined files that are converted again to export rejects.
        - { name: scratch, emptyDir: { sizeLimit: 20Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: headrace-console }
spec:
  selector: { app.kubernetes.io/component: console }
  ports: [{ name: http, port: 4780, targetPort: http }]
