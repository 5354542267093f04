# For `promtool test rules`. Each case lists every alert that fires, so it also shows that the others do not.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy, healthy pair of workers
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: up{job="issuetracker", instance="b"}
        values: 1x10 0 0 1x50
      - series: issuetracker_process_start_time_seconds{instance="b"}
        values: 0x10 700x50
      - series: issuetracker_last_contact_timestamp_seconds{service="bus"}
        values: 0+60x60
      - series: issuetracker_consumer_lag{topic="fetched"}
        values: 90000-1000x60
      - series: issuetracker_consumer_lag{topic="crawl.low", instance="a"}
        values: 600x60
      - series: issuetracker_consumer_lag{topic="crawl.low", instance="b"}
        values: 600x60
      - series: issuetracker_outbox_messages
        values: 40x60
      - series: issuetracker_published_messages_total
        values: 0+900x60
      - series: issuetracker_pages_total{outcome="stored"}
        values: 0+900x60
      - series: issuetracker_pages_total{outcome="failed"}
        values: 0+50x60
      - series: issuetracker_failures_total{code="NOT_FOUND"}
        values: 0+50x60
      - series: issuetracker_llm_calls_total{provider="gemini", outcome="error"}
        values: 0+1x60
      - series: issuetracker_llm_calls_total{provider="gemini", outcome="ok"}
        values: 0+1x60
      - series: issuetracker_drifting_rules
        values: 1x20 0x40
    promql_expr_test:
      - expr: &firing count without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples: []
      - expr: *firing
        eval_time: 50m
        exp_samples: []

  - name: the last worker stops answering
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x4 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="IssuetrackerNoWorker"}', value: 1}
          - {labels: '{alertname="IssuetrackerWorkerDown", instance="a"}', value: 1}

  - name: the last worker leaves service discovery
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x4 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="IssuetrackerNoWorker"}', value: 1}

  - name: Kubernetes names the job, and one of two workers stops answering
    interval: 1m
    input_series:
      - series: up{job="kubernetes-pods", instance="a"}
        values: 1x40
      - series: issuetracker_last_contact_timestamp_seconds{job="kubernetes-pods", instance="a"}
        values: 0+60x40
      - series: up{job="kubernetes-pods", instance="b"}
        values: 1x20 0x20
      - series: issuetracker_last_contact_timestamp_seconds{job="kubernetes-pods", instance="b"}
        values: 0+60x20 stale
      - series: up{job="kubernetes-pods", instance="another-program"}
        values: 0x40
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IssuetrackerWorkerDown", instance="b"}', value: 1}

  - name: a stage stalls, and moves again
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x30
      - series: issuetracker_stalled{stage="publish", reason="bus_refuses", instance="a"}
        values: 0x4 1x10 0x15
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="IssuetrackerStalled", stage="publish", reason="bus_refuses"}', value: 1}
      - expr: *firing
        eval_time: 20m
        exp_samples: []

  - name: a crash loop
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_process_start_time_seconds{instance="a"}
        values: 0x3 200x3 450x3 700x3
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="IssuetrackerWorkerRestarting", instance="a"}', value: 1}

  - name: one worker loses the database
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_last_contact_timestamp_seconds{service="database", instance="a"}
        values: 0+60x5 300x20
      - series: issuetracker_last_contact_timestamp_seconds{service="database", instance="b"}
        values: 0+60x25
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="IssuetrackerServiceAway", service="database"}', value: 1}

  - name: a backlog that does not shrink
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_consumer_lag{topic="fetched"}
        values: 5000x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IssuetrackerLagGrowing", topic="fetched"}', value: 1}

  - name: nothing has ever been published
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_outbox_messages
        values: 1+5x60
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="IssuetrackerNotPublishing"}', value: 1}

  - name: the resolver is down
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_pages_total{outcome="stored"}
        values: 0+10x60
      - series: issuetracker_pages_total{outcome="deferred"}
        values: 0+900x60
      - series: issuetracker_pages_total{outcome="failed"}
        values: 0+10x60
      - series: issuetracker_failures_total{code="RESOLVER_UNAVAILABLE"}
        values: 0+80x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IssuetrackerManyDeadLetters"}', value: 1}
          - {labels: '{alertname="IssuetrackerInfrastructureFailures", code="RESOLVER_UNAVAILABLE"}', value: 1}

  - name: a provider refuses the key
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x60
      - series: issuetracker_llm_calls_total{provider="gemini", outcome="rejected"}
        values: 0+1x60
      - series: issuetracker_llm_calls_total{provider="openai", outcome="ok"}
        values: 0+1x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IssuetrackerModelFailing", provider="gemini"}', value: 1}

  - name: a repair that nobody reviews
    interval: 4m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x400
      - series: issuetracker_drifting_rules
        values: 1x400
      - series: issuetracker_pending_proposals
        values: 1x400
      - series: issuetracker_parked_pages
        values: 30x400
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="IssuetrackerRuleDrifting"}', value: 1}
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="IssuetrackerRuleDrifting"}', value: 1}
          - {labels: '{alertname="IssuetrackerReviewWaiting"}', value: 1}

  - name: a wall that stays
    interval: 4m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x20
      - series: issuetracker_walled_hosts
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="IssuetrackerWall"}', value: 1}

  - name: one webhook is dead, and the other is busy and refuses a message
    interval: 1m
    input_series:
      - series: up{job="issuetracker", instance="a"}
        values: 1x30
      - series: issuetracker_webhook_messages{topic="alerts", state="waiting"}
        values: 0 1x30
      - series: issuetracker_webhook_posts_total{topic="alerts", outcome="delivered"}
        values: 3x30
      - series: issuetracker_webhook_messages{topic="records", state="waiting"}
        values: 50x30
      - series: issuetracker_webhook_posts_total{topic="records", outcome="delivered"}
        values: 0+900x30
      - series: issuetracker_webhook_messages{topic="records", state="set_aside"}
        values: 0x10 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="IssuetrackerWebhookFailing", topic="alerts"}', value: 1}
          - {labels: '{alertname="IssuetrackerWebhookSetAside", topic="records"}', value: 1}
