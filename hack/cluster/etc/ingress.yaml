# Traefik is a process on the node, so its Services list their endpoints themselves.
apiVersion: v1
kind: Namespace
metadata: {name: traefik}
---
apiVersion: v1
kind: Service
metadata: {name: public, namespace: traefik}
spec:
  type: NodePort
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: public
  namespace: traefik
  labels: {kubernetes.io/service-name: public}
addressType: IPv4
endpoints: [{addresses: ["@NODE_IP@"]}]
ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: traefik}
spec:
  type: ClusterIP
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: private
  namespace: traefik
  labels: {kubernetes.io/service-name: private}
addressType: IPv4
endpoints: [{addresses: ["@NODE_IP@"]}]
ports: [{name: http, port: 81}]
