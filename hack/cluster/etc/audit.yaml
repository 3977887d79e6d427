# Records which pod made each write of Knative's account, for make faults, and all that the shadow asks for.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: ["system:serviceaccount:knative-serving:controller"]
    verbs: [create, update, patch, delete]
  - level: Metadata
    users: ["system:serviceaccount:knative-serving:swell-shadow"]
