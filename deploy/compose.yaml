# docker compose -f deploy/compose.yaml up                              the scripted demo
# KAOIRO_UPSTREAM=https://bot.example docker compose -f deploy/compose.yaml up     your agent
name: kaoiro

services:
  kaoiro:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    entrypoint:
      - sh
      - -ec
      - |
        if [ -z "$$KAOIRO_ADMIN_TOKEN" ]; then
          KAOIRO_ADMIN_TOKEN=$$(python -c 'import secrets; print(secrets.token_hex(16))')
          export KAOIRO_ADMIN_TOKEN
          echo "The console's token for this run: $$KAOIRO_ADMIN_TOKEN"
        fi
        if [ -n "$$KAOIRO_UPSTREAM" ]; then
          exec kaoiro serve
        fi
        exec kaoiro demo --loop
    environment:
      KAOIRO_UPSTREAM: ${KAOIRO_UPSTREAM:-}
      KAOIRO_AGENT: ${KAOIRO_AGENT:-}
      KAOIRO_ACT: ${KAOIRO_ACT:-}
      KAOIRO_HOLDOUT: ${KAOIRO_HOLDOUT:-}
      KAOIRO_WEBHOOK: ${KAOIRO_WEBHOOK:-}
      KAOIRO_SECRET: ${KAOIRO_SECRET:-}
      KAOIRO_TEXT: ${KAOIRO_TEXT:-}
      KAOIRO_HISTORY: ${KAOIRO_HISTORY:-}
      KAOIRO_DESK_TOKEN: ${KAOIRO_DESK_TOKEN:-}
      KAOIRO_ADMIN_TOKEN: ${KAOIRO_ADMIN_TOKEN:-}
      KAOIRO_ADMIN_HOST: 0.0.0.0
      KAOIRO_METRICS_OPEN: "true"
      KAOIRO_MQTT: mqtt://mosquitto:1883
    ports:
      - 127.0.0.1:8700:8700
      - 127.0.0.1:8701:8701
    extra_hosts:
      - host.docker.internal:host-gateway # for an agent that runs on the host
    depends_on: [mosquitto]
    volumes:
      - history:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s # open streams get 25 s, and the queues 4 s
    restart: unless-stopped

  mosquitto:
    image: eclipse-mosquitto:2.0
    ports:
      - 127.0.0.1:1883:1883
    volumes:
      - ./mosquitto/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # There is no account, and so no password: whoever reaches the port may look, not change.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/kaoiro.${DASHBOARD_LANGUAGE:-ja}.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  history:
  mosquitto:
  prometheus:
