global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: issuetracker
    # Compose's DNS gives one address for each replica.
    dns_sd_configs:
      - {names: [console, worker], type: A, port: 8080, refresh_interval: 15s}
