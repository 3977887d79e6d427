# Overwrites Knative's Deployment, so its name, selector, container name and ports are Knative's.
# Its Service and account stay, and config-autoscaler stays the user's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: knative-serving
  labels:
    app.kubernetes.io/name: knative-serving
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/version: swell-devel
spec:
  selector:
    matchLabels: {app: autoscaler}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels:
        app: autoscaler
        app.kubernetes.io/name: knative-serving
        app.kubernetes.io/component: autoscaler
        app.kubernetes.io/version: swell-devel
        app.kubernetes.io/part-of: swell
    spec:
      serviceAccountName: controller
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: autoscaler}
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app: autoscaler}
      containers:
        - name: autoscaler
          image: ko://github.com/swell/swell/cmd/autoscaler
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: websocket, containerPort: 8080}
            - {name: explain, containerPort: 8081}
            - {name: metrics, containerPort: 9090}
            - {name: profiling, containerPort: 8008}
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 5
          livenessProbe:
            httpGet: {port: 8080}
            initialDelaySeconds: 15
            periodSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 100Mi}
            limits: {cpu: "1", memory: 1000Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
