# Both overwrite Knative's own and keep its labels, so that the way back restores them.
# The first differs from the one in config/activator.yaml only in minReplicas.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: activator
  namespace: knative-serving
  labels: {app.kubernetes.io/name: knative-serving, app.kubernetes.io/component: activator}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: activator}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 100}
    - type: ContainerResource # Idle connections take memory and no CPU. This is half of the limit.
      containerResource:
        name: memory
        container: activator
        target: {type: AverageValue, averageValue: 300Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: activator-pdb
  namespace: knative-serving
  labels: {app.kubernetes.io/name: knative-serving, app.kubernetes.io/component: activator}
spec:
  selector:
    matchLabels: {app: activator}
  # Knative's minAvailable of 80% rounds up, and so lets no node drain with fewer than five pods. This rounds the other way.
  minAvailable: null
  maxUnavailable: 20%
