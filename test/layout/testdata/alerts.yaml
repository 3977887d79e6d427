# For promtool test rules. The revision a has each trouble for good, and b each for a moment.
rule_files: [../../../monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'swell_revision_load_missing{kn_revision_name="a", k8s_namespace_name="shop"}', values: 1x20}
      - {series: 'swell_revision_load_missing{kn_revision_name="b"}', values: 1x20}
      - {series: 'swell_revision_at_max_scale{kn_revision_name="a", k8s_namespace_name="shop"}', values: 1x20}
      - {series: 'swell_revision_at_max_scale{kn_revision_name="b"}', values: 1x5 0 1x14}
      - {series: 'kn_revision_pods_requested{kn_revision_name="a", k8s_namespace_name="shop"}', values: 5x20}
      - {series: 'kn_revision_pods_count{kn_revision_name="a", k8s_namespace_name="shop"}', values: 2x20}
      - {series: 'kn_revision_pods_requested{kn_revision_name="b"}', values: 5x20}
      - {series: 'kn_revision_pods_count{kn_revision_name="b"}', values: 2x5 5x15}
    alert_rule_test:
      - {eval_time: 1m, alertname: SwellSourceSilent}
      - eval_time: 3m
        alertname: SwellSourceSilent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 2 revisions cannot shrink, since a source of their load is silent.
              description: swell explain names the source. It is NATS, an activator or the collector.
      - eval_time: 12m
        alertname: SwellHeldAtMaxScale
        exp_alerts:
          - exp_labels: &a {severity: warning, kn_revision_name: a, k8s_namespace_name: shop}
            exp_annotations:
              summary: a in shop wants more pods than max-scale allows.
              description: Requests wait or share pods. Raise max-scale, or the schedule's.
      - eval_time: 12m
        alertname: SwellPodsPending
        exp_alerts:
          - exp_labels: *a
            exp_annotations:
              summary: a in shop waits for 3 pods.
              description: They are asked for and not ready. Look for a full cluster, a quota, an image that cannot be pulled or a failing probe.
