# Scales the workers with the length of the queue, down to zero. It needs KEDA 2.15 or later.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [scaling.yaml]

patches:
  # If the Deployment set `replicas`, every apply would override the count that KEDA chose.
  - target: { kind: Deployment, name: headrace-worker }
    patch: '[{ "op": "remove", "path": "/spec/replicas" }]'

# The first trigger's database and queue are copied to the other triggers, and to the pods. A pod refuses to start if its
# own queue is elsewhere.
replacements:
  - source: { kind: ScaledObject, fieldPath: spec.triggers.0.metadata.databaseIndex }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.*.metadata.databaseIndex]
      - select: { kind: ConfigMap, name: headrace-env }
        fieldPaths: [data.HEADRACE_AUTOSCALER_DATABASE]
  - source: { kind: ScaledObject, fieldPath: spec.triggers.0.metadata.listName, options: { delimiter: ":", index: 0 } }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.*.metadata.listName]
        options: { delimiter: ":", index: 0 }
  - source: { kind: ScaledObject, fieldPath: spec.triggers.0.metadata.listName, options: { delimiter: ":", index: 1 } }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.*.metadata.listName]
        options: { delimiter: ":", index: 1 }
  - source: { kind: ScaledObject, fieldPath: spec.triggers.0.metadata.listName }
    targets:
      - select: { kind: ConfigMap, name: headrace-env }
        fieldPaths: [data.HEADRACE_AUTOSCALER_KEY]

configMapGenerator:
  - name: headrace-env
    behavior: merge
    literals: [HEADRACE_AUTOSCALER_DATABASE=0, HEADRACE_AUTOSCALER_KEY=unset]
