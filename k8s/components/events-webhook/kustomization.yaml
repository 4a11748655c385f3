# Use this in place of the `events` component for a store that posts its events, such as MinIO. Have it post to
# http://headrace-events.headrace:4781/events, with the Secret's `events-token`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

components: [../events]

resources: [service.yaml]

patches: [path: listen.yaml]
