# For promtool test rules. The revision a has each trouble for good, and b each for a moment.
rule_files: [../../../monitoring/alerts.yaml]
tests:
  - input_series:
      - {series: 'swell_revision_load_missing{kn_revision_name="a"}', values: 1x20}
      - {series: 'swell_revision_load_missing{kn_revision_name="b"}', values: 1x20}
      - {series: 'swell_revision_at_max_scale{kn_revision_name="a"}', values: 1x20}
      - {series: 'swell_revision_at_max_scale{kn_revision_name="b"}', values: 1x5 0 1x14}
      - {series: 'kn_revision_pods_requested{kn_revision_name="a"}', values: 5x20}
      - {series: 'kn_revision_pods_count{kn_revision_name="a"}', values: 2x20}
      - {series: 'kn_revision_pods_requested{kn_revision_name="b"}', values: 5x20}
      - {series: 'kn_revision_pods_count{kn_revision_name="b"}', values: 2x5 5x15}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 12m
        expr: count by (alertname, kn_revision_name) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SwellSourceSilent"}', value: 1}
          - {labels: '{alertname="SwellHeldAtMaxScale", kn_revision_name="a"}', value: 1}
          - {labels: '{alertname="SwellPodsPending", kn_revision_name="a"}', value: 1}
