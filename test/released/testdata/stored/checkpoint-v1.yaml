apiVersion: v1
kind: ConfigMap
metadata:
  name: swell-hello-5d1c7e0a-3b52-4f6e-9a41-0c8f2b7d6e93
  namespace: shop
  labels:
    swell/checkpoint: hello
  ownerReferences:
    - apiVersion: serving.knative.dev/v1
      kind: Configuration
      name: hello
      uid: 5d1c7e0a-3b52-4f6e-9a41-0c8f2b7d6e93
data:
  version: "1"
  written: "2026-12-29T05:00:00.5Z"
  revision: hello-00003
  service-time-seconds: "0.25"
  service-time-requests: "200"
  startup-seconds: "2.5"
  idle-pod-service-time-seconds: "0.125"
  pod-requests-per-second: "12.5"
binaryData:
  objective: AQID
