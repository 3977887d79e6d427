global: {checkNewVersion: false, sendAnonymousUsage: false}
log: {level: INFO, noColor: true}
experimental: {knative: true}
entryPoints:
  public:
    address: "@NODE_IP@:80"
    transport: {respondingTimeouts: {readTimeout: 0}} # Streams outlast the default.
  private:
    address: "@NODE_IP@:81"
    transport: {respondingTimeouts: {readTimeout: 0}}
# Traefik dials a revision's cluster IP. A kept connection would stay on one pod, or on the activator.
serversTransport: {maxIdleConnsPerHost: -1}
providers:
  # Traefik marks a route Ready without probing it, so it must load routes sooner than it marks them.
  providersThrottleDuration: 100ms
  knative:
    throttleDuration: 300ms
    publicEntrypoints: [public]
    publicService: {name: public, namespace: traefik}
    privateEntrypoints: [private]
    privateService: {name: private, namespace: traefik}
