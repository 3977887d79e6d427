# A fixed count, set from outside so that the Deployment in config/ stays the only one. It needs no metrics server.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell, app.kubernetes.io/component: nats}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: swell-nats}
  minReplicas: 3
  maxReplicas: 3
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell, app.kubernetes.io/component: nats}
spec:
  selector:
    matchLabels: {app: swell-nats, app.kubernetes.io/part-of: swell}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
