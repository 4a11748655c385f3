# This patch gives every CronJob the image, the config, the restricted security profile and a limit of one run at a
# time.
apiVersion: batch/v1
kind: CronJob
metadata: { name: every }
spec:
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: headrace
              image: headrace
              envFrom: [configMapRef: { name: headrace-env }]
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: config, mountPath: /etc/headrace, readOnly: true }
                - { name: scratch, mountPath: /tmp }
              resources:
                requests: { cpu: 250m, memory: 192Mi }
                limits: { memory: 512Mi }
          volumes:
            - { name: config, configMap: { name: headrace-config } }
            - { name: scratch, emptyDir: { sizeLimit: 256Mi } }
