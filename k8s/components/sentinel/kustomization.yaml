# Finds the Redis primary through Sentinel. List this after the other components, since it changes their objects.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: { kind: Deployment }
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: REDIS_SENTINELS, valueFrom: { secretKeyRef: { name: headrace, key: redis-sentinels } } }
  - target: { kind: CronJob, name: headrace-(producer|replay) }
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/env/-
        value: { name: REDIS_SENTINELS, valueFrom: { secretKeyRef: { name: headrace, key: redis-sentinels } } }
  - target: { kind: ScaledObject }
    patch: |-
      - { op: replace, path: /spec/triggers/0/type, value: redis-sentinel }
      - { op: replace, path: /spec/triggers/1/type, value: redis-sentinel }
      - { op: replace, path: /spec/triggers/2/type, value: redis-sentinel }
      - { op: replace, path: /spec/triggers/3/type, value: redis-sentinel }
  - target: { kind: TriggerAuthentication }
    patch: |-
      - { op: test, path: /spec/secretTargetRef/0/parameter, value: address }
      - { op: replace, path: /spec/secretTargetRef/0/parameter, value: addresses }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: sentinelMaster, name: headrace, key: sentinel-primary }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: sentinelUsername, name: headrace, key: sentinel-username }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: sentinelPassword, name: headrace, key: sentinel-password }
