apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509: {clientCAFile: "@STATE@/pki/ca.crt"}
clusterDNS: ["@NODE_IP@"]
clusterDomain: cluster.local
resolvConf: ""
# There is no systemd, and no right to lower an OOM score.
cgroupDriver: cgroupfs
failCgroupV1: false
oomScoreAdj: 0
# The disk is the host's: write nowhere else, and evict nothing for it.
volumePluginDir: "@STATE@/flex"
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
