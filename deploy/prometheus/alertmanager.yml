# An example: how users feel goes to the agent's owners, and the proxy's health to operations.
# Each file named below holds the URL of a Slack incoming webhook.
route:
  receiver: operations
  group_by: [alertname, agent]
  repeat_interval: 4h
  routes:
    - receiver: agent-owners
      matchers: ['concerns="users"']
      group_by: [agent]

receivers:
  - name: agent-owners
    slack_configs:
      - api_url_file: /run/secrets/slack-agent-owners
        send_resolved: true
        text: "{{ range .Alerts }}{{ .Annotations.summary_ja }}\n{{ end }}"
  - name: operations
    slack_configs:
      - api_url_file: /run/secrets/slack-operations
        send_resolved: true
        text: "{{ range .Alerts }}{{ .Annotations.summary }}\n{{ end }}"

inhibit_rules:
  # Drops follow from a failing sink.
  - source_matchers: ['alertname="KaoiroSinkDown"']
    target_matchers: ['alertname="KaoiroEventsDropped"']
    equal: [sink]
