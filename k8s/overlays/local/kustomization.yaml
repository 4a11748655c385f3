# For a local cluster such as kind or minikube. It adds a Redis and a MinIO, whose data is lost when their pods are
# deleted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: headrace

resources:
  - ../../base
  - redis.yaml
  - minio.yaml

images:
  - { name: headrace, newTag: local }
  - { name: headrace-publisher, newTag: local }
  - { name: minio, newName: pgsty/silo, newTag: RELEASE.2026-11-12T00-00-00Z }

configMapGenerator:
  - name: headrace-env
    behavior: merge
    literals:
      - AWS_ENDPOINT_URL_S3=http://minio:9000
      - AWS_EC2_METADATA_DISABLED=true

# In this overlay, every role uses MinIO's root credentials.
secretGenerator:
  - name: headrace
    options: { disableNameSuffixHash: true }
    literals:
      - redis-url=redis://redis:6379
      - producer-access-key=headrace
      - producer-secret-key=headrace-local
      - worker-access-key=headrace
      - worker-secret-key=headrace-local
      - publisher-access-key=headrace
      - publisher-secret-key=headrace-local
      - pruner-access-key=headrace
      - pruner-secret-key=headrace-local
      - console-access-key=headrace
      - console-secret-key=headrace-local
      - console-token=headrace-local-console
