apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: { name: headrace }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: headrace }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [worker, publisher, monitor, events] }
  podMetricsEndpoints:
    - { port: http, interval: 30s }
