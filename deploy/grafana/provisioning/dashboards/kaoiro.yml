apiVersion: 1
providers:
  - name: kaoiro
    type: file
    options:
      path: /etc/grafana/dashboards
