apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: headrace

resources:
  - namespace.yaml
  - worker.yaml
  - producer.yaml
  - publisher.yaml
  - monitor.yaml
  - console.yaml
  - pruner.yaml
  - replay.yaml

patches:
  - path: every-deployment.yaml
    target: { kind: Deployment }
  - path: every-cronjob.yaml
    target: { kind: CronJob }
  # Only the publisher's image has DuckDB.
  - patch: '[{ "op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "headrace-publisher" }]'
    target: { kind: Deployment, name: headrace-publisher }
  # Only these two send notifications, so only they get the receivers' URLs and secrets.
  - patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: headrace-notify, optional: true } }
    target: { kind: Deployment, name: headrace-(publisher|monitor) }

labels:
  - pairs: { app.kubernetes.io/name: headrace }
    includeSelectors: true

# Kustomize adds a hash of the content to each name, so a config change triggers a rolling update.
configMapGenerator:
  # This is every container's working folder. It has no subfolders, so headrace.yaml names contracts without a path.
  - name: headrace-config
    files: [config/headrace.yaml, config/payments.yaml]
  - name: headrace-env
    literals: [AWS_REGION=us-east-1]
