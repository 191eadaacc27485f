global:
  scrape_interval: 5s # also `timeInterval` in Grafana's data source
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: coordinator
    authorization: &token { credentials_file: /secrets/cluster/token }
    static_configs: [{ targets: ["coordinator:9400"] }]
  - job_name: replay
    authorization: *token
    static_configs: [{ targets: ["replay:9400"] }]
  - job_name: learner
    authorization: *token
    static_configs: [{ targets: ["learner:9400"] }]
  - job_name: actor
    authorization: *token
    # Docker, and a headless Service in Kubernetes, answer with the address of every replica.
    dns_sd_configs: [{ names: [actor], type: A, port: 9400, refresh_interval: 10s }]
