# Rules for Prometheus. docs/watching.md says how to load them.
groups:
  - name: swell
    rules:
      - alert: SwellSourceSilent
        expr: count(swell_revision_load_missing == 1) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} revisions cannot shrink, since a source of their load is silent."
          description: swell explain names the source. It is NATS, an activator or the collector.
      - alert: SwellHeldAtMaxScale
        expr: max by (k8s_namespace_name, kn_service_name, kn_revision_name) (swell_revision_at_max_scale) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kn_revision_name }} in {{ $labels.k8s_namespace_name }} wants more pods than max-scale allows."
          description: Requests wait or share pods. Raise max-scale, or the schedule's.
      - alert: SwellPodsPending
        expr: max by (k8s_namespace_name, kn_service_name, kn_revision_name) (kn_revision_pods_requested - kn_revision_pods_count) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kn_revision_name }} in {{ $labels.k8s_namespace_name }} waits for {{ $value }} pods."
          description: They are asked for and not ready. Look for a full cluster, a quota, an image that cannot be pulled or a failing probe.
