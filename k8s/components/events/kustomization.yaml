# Loads files as they arrive, from a bucket's events in an SQS queue. Set EVENTS_QUEUE_URL in headrace-env, and add
# infra/policies/events.json to the producer's role.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [producer.yaml]

patches:
  # The Deployment makes its own passes. The CronJob is suspended, since `kubectl apply` would not delete it.
  - target: { kind: CronJob, name: headrace-producer }
    patch: '[{ "op": "add", "path": "/spec/suspend", "value": true }]'
