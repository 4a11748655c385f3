apiVersion: v1
kind: Service
metadata: { name: minio }
spec:
  selector: { app.kubernetes.io/name: minio }
  ports: [{ name: s3, port: 9000 }, { name: console, port: 9001 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: minio }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: minio }
  template:
    metadata:
      labels: { app.kubernetes.io/name: minio }
    spec:
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: minio
          image: minio
          args: [server, /data, --console-address, ":9001"]
          env:
            - { name: HOME, value: /tmp }
            - { name: MINIO_ROOT_USER, value: headrace }
            - { name: MINIO_ROOT_PASSWORD, value: headrace-local }
          # Creates the bucket and a first file whenever the pod starts. The pod is not ready until this has finished.
          lifecycle:
            postStart:
              exec:
                command:
                  - sh
                  - -ec
                  - |
                    until mc alias set store http://127.0.0.1:9000 "$MINIO_ROOT_USER" "$MINIO_ROOT_PASSWORD"; do sleep 1; done
                    mc ready store
                    mc mb --ignore-existing --with-versioning store/lake
                    printf 'payment_id,paid_on,amount\nP-1,2026-03-02,19.99\n' | mc pipe store/lake/raw/payments/first.csv
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes: [{ name: data, emptyDir: {} }]
