apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: headrace
  # kube-prometheus-stack selects only objects that are labelled with the name of its Helm release.
  labels: { release: kube-prometheus-stack }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: headrace }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [worker, publisher, monitor, events] }
  podMetricsEndpoints:
    - { port: http, interval: 30s }
