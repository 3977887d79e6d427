apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: hello
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/window: "10s"
        autoscaling.knative.dev/minScale: "2"
        autoscaling.knative.dev/target-utilization-percentage: "50"
    spec:
      containerConcurrency: 8
      containers:
        - image: hello
