# Gives each service account an IAM role. Attach to each role the policy of the same name from infra/policies.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headrace-producer
  namespace: headrace
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/headrace-producer" }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headrace-worker
  namespace: headrace
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/headrace-worker" }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headrace-publisher
  namespace: headrace
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/headrace-publisher" }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headrace-pruner
  namespace: headrace
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/headrace-pruner" }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headrace-console
  namespace: headrace
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/headrace-console" }
