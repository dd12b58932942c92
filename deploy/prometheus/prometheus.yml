global:
  scrape_interval: 5s
  evaluation_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: kaoiro
    # List every replica. Through a load balancer, their counters would be mixed into one series.
    static_configs:
      - targets: ["kaoiro:8701"]

# To send alerts on, run Alertmanager with alertmanager.yml and add:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]
