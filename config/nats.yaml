# NATS carries the load reports. It stores nothing, and takes no client without the
# password in the Secret swell-nats, which its init container makes at the first start.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: swell-nats}
subjects:
  - {kind: ServiceAccount, name: swell-nats, namespace: knative-serving}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
data:
  nats.conf: |
    port: 4222
    http_port: 8222
    authorization {
      user: $NATS_USER
      password: $NATS_PASSWORD
    }
---
apiVersion: v1
kind: Service
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
spec:
  selector: {app: swell-nats}
  ports:
    # The server speaks first, so a mesh must not wait to sniff the protocol.
    - {name: tcp-nats, port: 4222, appProtocol: tcp}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: swell-nats
  namespace: knative-serving
  labels: {app.kubernetes.io/part-of: swell}
spec:
  replicas: 1
  selector:
    matchLabels: {app: swell-nats}
  strategy:
    type: Recreate # Two servers that are no cluster would split the clients.
  template:
    metadata:
      labels: {app: swell-nats, app.kubernetes.io/part-of: swell}
    spec:
      serviceAccountName: swell-nats
      # Only the init container gets the account's token.
      automountServiceAccountToken: false
      volumes:
        - name: config
          configMap: {name: swell-nats}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 600}
              - configMap: {name: kube-root-ca.crt}
      initContainers:
        - name: make-credentials
          image: ko://github.com/swell/swell/cmd/collector
          args: [make-credentials]
          env:
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {cpu: "1", memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: ko://github.com/nats-io/nats-server/v2
          args: [--config, /etc/nats/nats.conf]
          env:
            - name: NATS_USER
              valueFrom: {secretKeyRef: {name: swell-nats, key: username}}
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: swell-nats, key: password}}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          readinessProbe:
            httpGet: {port: monitor, path: /healthz}
            periodSeconds: 2
            failureThreshold: 10
          livenessProbe:
            httpGet: {port: monitor, path: /healthz}
            periodSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
