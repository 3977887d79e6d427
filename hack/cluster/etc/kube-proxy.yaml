apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: "@STATE@/kubeconfig"}
mode: iptables
clusterCIDR: 10.244.0.0/24
oomScoreAdj: 0
conntrack: {maxPerCore: 0} # Any other value sets a sysctl of the host.
