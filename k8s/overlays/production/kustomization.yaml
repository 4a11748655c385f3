# For a managed Redis and S3. Copy this folder, and follow docs/deploy.md. It does not create the Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: headrace

resources: [../../base]

components:
  - ../../components/keda
  - ../../components/prometheus
  # To load files as they arrive, add this, and set EVENTS_QUEUE_URL in headrace-env.
  # - ../../components/events
  # If Sentinel manages your Redis, add this last.
  # - ../../components/sentinel

images:
  - { name: headrace, newName: registry.example.com/headrace, newTag: 0.1.0 }
  - { name: headrace-publisher, newName: registry.example.com/headrace-publisher, newTag: 0.1.0 }

configMapGenerator:
  # List each of your contracts here too.
  - name: headrace-config
    behavior: merge
    files: [headrace.yaml]
  # For a store other than Amazon's, add AWS_ENDPOINT_URL_S3.
  - name: headrace-env
    behavior: merge
    literals: [AWS_REGION=eu-west-1]

patches:
  # Remove this line to use keys from the Secret instead of the pods' IAM roles.
  - path: identities.yaml
  # Give the name of your kube-prometheus-stack's Helm release, or Prometheus ignores the pods and the alerts.
  - target: { group: monitoring.coreos.com }
    patch: '[{ "op": "replace", "path": "/metadata/labels/release", "value": "kube-prometheus-stack" }]'
