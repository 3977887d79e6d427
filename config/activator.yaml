# Overwrites Knative's Deployment, so its name, selector, container name and ports are Knative's.
# Its Service and account stay.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: activator
  namespace: knative-serving
  labels:
    app.kubernetes.io/name: knative-serving
    app.kubernetes.io/component: activator
    app.kubernetes.io/version: swell-devel
spec:
  selector:
    matchLabels: {app: activator, role: activator}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels:
        app: activator
        role: activator
        app.kubernetes.io/name: knative-serving
        app.kubernetes.io/component: activator
        app.kubernetes.io/version: swell-devel
        app.kubernetes.io/part-of: swell # The autoscaler expects reports from pods with this label.
    spec:
      serviceAccountName: activator
      terminationGracePeriodSeconds: 600 # The longest request that Knative allows by default.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: activator}
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app: activator}
      containers:
        - name: activator
          image: ko://github.com/swell/swell/cmd/activator
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: GOGC, value: "500"}
            - name: GOMAXPROCS # Go takes at least 2, and a second thread under a limit of one CPU only costs.
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
            - name: MEMORY_LIMIT
              valueFrom: {resourceFieldRef: {resource: limits.memory}}
          ports:
            - {name: http1, containerPort: 8012}
            - {name: h2c, containerPort: 8013}
            - {name: metrics, containerPort: 9090}
            - {name: profiling, containerPort: 8008}
          readinessProbe:
            httpGet: {port: 8012}
            periodSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {port: 8012}
            initialDelaySeconds: 15
            periodSeconds: 10
            failureThreshold: 12
          resources:
            requests: {cpu: 300m, memory: 60Mi}
            limits: {cpu: "1", memory: 600Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
# Overwrites Knative's, which looks only at CPU. It keeps Knative's labels, so that the way back restores that one.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: activator
  namespace: knative-serving
  labels: {app.kubernetes.io/name: knative-serving, app.kubernetes.io/component: activator}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: activator}
  minReplicas: 1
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
