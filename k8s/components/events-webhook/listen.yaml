apiVersion: apps/v1
kind: Deployment
metadata: { name: headrace-events, namespace: headrace }
spec:
  template:
    spec:
      containers:
        - name: headrace
          args: [produce, --listen, "4781", --listen-host, "::", --every, 5m, --json, --metrics-port, "9464"]
          ports: [{ name: events, containerPort: 4781 }]
          env:
            - name: HEADRACE_EVENTS_TOKEN
              valueFrom: { secretKeyRef: { name: headrace, key: events-token } }
