apiVersion: v1
kind: Service
metadata:
  name: headrace-events
  namespace: headrace
  labels: { app.kubernetes.io/name: headrace }
spec:
  selector: { app.kubernetes.io/name: headrace, app.kubernetes.io/component: events }
  ports: [{ name: events, port: 4781, targetPort: events }]
