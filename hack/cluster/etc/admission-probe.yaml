# Sent as a dry run, to see whether Knative's webhook answers.
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: probe, namespace: default}
spec:
  template:
    spec:
      containers: [{image: probe}]
