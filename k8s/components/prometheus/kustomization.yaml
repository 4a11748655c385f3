# Adds scraping and alerts. It needs the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [scrape.yaml, alerts.yaml]
