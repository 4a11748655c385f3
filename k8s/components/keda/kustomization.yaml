# Scales the workers with the length of the queue, down to zero. It needs KEDA 2.15 or later.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [scaling.yaml]

patches:
  # If the Deployment set `replicas`, every apply would override the count that KEDA chose.
  - target: { kind: Deployment, name: headrace-worker }
    patch: '[{ "op": "remove", "path": "/spec/replicas" }]'
