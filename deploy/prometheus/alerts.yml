# docs/runbook.md says what to do about each alert.
# Every worker reports the whole backlog, so its gauges are combined with max, never summed.
groups:
  - name: issuetracker
    rules:
      - alert: IssuetrackerNoWorker
        # Kubernetes' discovery names the job as it likes, so a worker is also known by its metrics.
        expr: absent(up{job="issuetracker"} == 1) and on () absent(issuetracker_last_contact_timestamp_seconds)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker answers.

      - alert: IssuetrackerWorkerDown
        expr: |
          up{job="issuetracker"} == 0
          or up == 0 and on (job, instance) last_over_time(issuetracker_last_contact_timestamp_seconds[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The worker {{ $labels.instance }} does not answer."

      - alert: IssuetrackerWorkerRestarting
        expr: changes(issuetracker_process_start_time_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "The worker {{ $labels.instance }} keeps restarting."

      - alert: IssuetrackerServiceAway
        expr: time() - min by (service) (issuetracker_last_contact_timestamp_seconds) > 90
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A worker cannot reach the {{ $labels.service }}, and waits for it."

      - alert: IssuetrackerStalled
        expr: max by (stage, reason) (issuetracker_stalled) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The stage {{ $labels.stage }} has stalled: {{ $labels.reason }}."

      - alert: IssuetrackerLagGrowing
        expr: |
          max by (topic) (issuetracker_consumer_lag) > 1000
          and max by (topic) (issuetracker_consumer_lag) >= max by (topic) (issuetracker_consumer_lag offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The workers are not catching up with {{ $labels.topic }}."

      - alert: IssuetrackerNotPublishing
        expr: max(issuetracker_outbox_messages) > 0 unless sum(rate(issuetracker_published_messages_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Records are stored, but none is published.

      - alert: IssuetrackerWebhookFailing
        expr: |
          min by (topic) (min_over_time(issuetracker_webhook_messages{state="waiting"}[10m])) > 0
          unless sum by (topic) (increase(issuetracker_webhook_posts_total{outcome="delivered"}[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages wait for the {{ $labels.topic }} webhook, and it takes none."

      - alert: IssuetrackerWebhookSetAside
        expr: max by (topic) (issuetracker_webhook_messages{state="set_aside"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages for the {{ $labels.topic }} webhook are set aside, and will be dropped."

      - alert: IssuetrackerManyDeadLetters
        expr: |
          sum(increase(issuetracker_pages_total{outcome="failed"}[15m])) > 20
          and sum(increase(issuetracker_pages_total{outcome="failed"}[15m]))
            > 0.2 * sum(increase(issuetracker_pages_total{outcome=~"stored|unchanged|parked|failed"}[15m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of the pages are dead-lettered.

      - alert: IssuetrackerInfrastructureFailures
        expr: |
          sum by (code) (increase(issuetracker_failures_total{code=~"STORAGE_ERROR|RESOLVER_UNAVAILABLE|HEADLESS_UPSTREAM"}[15m])) > 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pages keep failing with {{ $labels.code }}."

      - alert: IssuetrackerModelFailing
        expr: |
          sum by (provider) (increase(issuetracker_llm_calls_total{outcome=~"error|timeout|rate_limited|rejected"}[1h])) >= 3
          unless sum by (provider) (increase(issuetracker_llm_calls_total{outcome="ok"}[1h])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Every recent call to {{ $labels.provider }} has failed."

      - alert: IssuetrackerRuleDrifting
        expr: max(issuetracker_drifting_rules) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A rule no longer fits its site.

      - alert: IssuetrackerWall
        expr: max(issuetracker_walled_hosts) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A site answers for many of its pages with one and the same page.

      - alert: IssuetrackerReviewWaiting
        expr: max(issuetracker_pending_proposals) > 0 and max(issuetracker_parked_pages) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Proposals have awaited review for a day, and pages are parked.
