apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: headrace-worker }
spec:
  scaleTargetRef: { name: headrace-worker }
  minReplicaCount: 0
  maxReplicaCount: 20
  pollingInterval: 15
  cooldownPeriod: 300
  advanced:
    # Only a running worker requeues delayed retries and stalled jobs, so jobs in every state count.
    scalingModifiers:
      formula: waiting + returned + delayed + active
      target: "8" # jobs per worker
  # KEDA's Redis list trigger also reads the size of a sorted set. It takes the database only from here.
  # For another database or queue.name, change the first trigger in this file: the others follow.
  triggers:
    - name: waiting
      type: redis
      metadata: { listName: "{headrace}:headrace:prioritized", databaseIndex: "0" }
      authenticationRef: { name: headrace-redis }
    - name: returned
      type: redis
      metadata: { listName: "{headrace}:headrace:wait", databaseIndex: "0" }
      authenticationRef: { name: headrace-redis }
    - name: delayed
      type: redis
      metadata: { listName: "{headrace}:headrace:delayed", databaseIndex: "0" }
      authenticationRef: { name: headrace-redis }
    - name: active
      type: redis
      metadata: { listName: "{headrace}:headrace:active", databaseIndex: "0" }
      authenticationRef: { name: headrace-redis }
---
# KEDA does not accept a URL, so the Secret also holds each part of redis-url under its own key.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: { name: headrace-redis }
spec:
  secretTargetRef:
    - { parameter: address, name: headrace, key: redis-address }
    - { parameter: username, name: headrace, key: redis-username }
    - { parameter: password, name: headrace, key: redis-password }
    - { parameter: tls, name: headrace, key: redis-tls }
