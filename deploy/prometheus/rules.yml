# The thresholds are starting points: set them from a week of your own traffic.
groups:
  - name: kaoiro-users
    rules:
      # From counters, not from the windowed gauges, so that replicas are weighted by their
      # traffic and a restart loses nothing. With no turns, the means have no sample.
      - record: agent:kaoiro_scored_utterances:increase15m
        expr: sum by (agent) (increase(kaoiro_scored_utterances_total[15m]))
      - record: agent:kaoiro_attitude_points:increase15m
        expr: |
          sum by (agent) (increase(kaoiro_attitude_points_total{sign="positive"}[15m]))
          - sum by (agent) (increase(kaoiro_attitude_points_total{sign="negative"}[15m]))
      - record: agent:kaoiro_alarms:increase15m
        expr: sum by (agent) (increase(kaoiro_alarms_total[15m]))
      - record: agent:kaoiro_attitude:mean15m
        expr: |
          agent:kaoiro_attitude_points:increase15m
          / (agent:kaoiro_scored_utterances:increase15m > 0)
      - record: agent:kaoiro_engagement:mean15m
        expr: |
          sum by (agent) (increase(kaoiro_emotive_utterances_total[15m]))
          / (agent:kaoiro_scored_utterances:increase15m > 0)

      - alert: KaoiroAttitudeFalling
        expr: |
          agent:kaoiro_attitude:mean15m
            < sum_over_time(agent:kaoiro_attitude_points:increase15m[3h] offset 15m)
              / sum_over_time(agent:kaoiro_scored_utterances:increase15m[3h] offset 15m) - 0.15
          and agent:kaoiro_scored_utterances:increase15m >= 30
        for: 5m
        labels: {severity: warning, concerns: users}
        annotations:
          summary: Attitude toward {{ $labels.agent }} has fallen from the last three hours' level.
          summary_ja: "{{ $labels.agent }} への態度が、直近3時間の水準から低下しています。"

      # An agent that was bad from the start never falls.
      - alert: KaoiroAttitudeLow
        expr: |
          agent:kaoiro_attitude:mean15m < -0.3
          and agent:kaoiro_scored_utterances:increase15m >= 30
        for: 15m
        labels: {severity: warning, concerns: users}
        annotations:
          summary: Attitude toward {{ $labels.agent }} stays negative.
          summary_ja: "{{ $labels.agent }} への否定的な態度が続いています。"

      # Alarms for each turn, so that a busy hour is not a surge.
      - alert: KaoiroAlarmSurge
        expr: |
          agent:kaoiro_alarms:increase15m >= 5
          and
          agent:kaoiro_alarms:increase15m / agent:kaoiro_scored_utterances:increase15m
            > 3 * sum_over_time(agent:kaoiro_alarms:increase15m[3h] offset 15m)
              / sum_over_time(agent:kaoiro_scored_utterances:increase15m[3h] offset 15m)
        for: 2m
        labels: {severity: warning, concerns: users}
        annotations:
          summary: Alarms on {{ $labels.agent }} are over three times as frequent as before.
          summary_ja: "{{ $labels.agent }} のアラームの頻度が、これまでの3倍を超えています。"

      # Every replica reports the same waiting list, so take the maximum and not the sum.
      - alert: KaoiroCustomerWaiting
        expr: max by (agent) (kaoiro_longest_wait_seconds{kind="handoff_request"}) > 300
        for: 1m
        labels: {severity: critical, concerns: users}
        annotations:
          summary: A customer of {{ $labels.agent }} asked for a person over five minutes ago, and nobody has come.
          summary_ja: "{{ $labels.agent }} で、有人対応を希望したお客様を5分以上お待たせしています。"

  - name: kaoiro-health
    rules:
      - alert: KaoiroBudgetExceeded
        expr: |
          sum by (agent) (rate(kaoiro_analysis_seconds_bucket{le="0.15"}[5m]))
          / sum by (agent) (rate(kaoiro_analysis_seconds_count[5m])) < 0.99
        for: 10m
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: Over 1% of the turns of {{ $labels.agent }} take more than 0.15 s to analyse.
          summary_ja: "{{ $labels.agent }} の発話の1%超で、解析が0.15秒を超えています。"

      - alert: KaoiroReadsNoTurns
        expr: max by (agent) (kaoiro_blind) == 1
        for: 5m
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: "{{ $labels.agent }} has traffic but no turn is read. Check the route's protocol."
          summary_ja: "{{ $labels.agent }} の通信から発話を読み取れません。protocol の設定を確認してください。"

      - alert: KaoiroDown
        expr: up{job="kaoiro"} == 0 or absent(up{job="kaoiro"})
        for: 2m
        labels: {severity: critical, concerns: proxy}
        annotations:
          summary: "{{ with $labels.instance }}The replica {{ . }} does not answer.{{ else }}No replica is found.{{ end }}"
          summary_ja: "{{ with $labels.instance }}レプリカ {{ . }} が応答しません。{{ else }}レプリカが見つかりません。{{ end }}"

      - alert: KaoiroStoreDown
        expr: min(kaoiro_store_up) == 0
        for: 2m
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: The store is failing. Chat goes on.
          summary_ja: ストアに障害があります。チャットは継続しています。

      # A judge that fails only now and then, or answers with no verdict, never stays "down".
      - alert: KaoiroJudgeFailing
        expr: |
          sum(increase(kaoiro_judgements_total{result=~"error|invalid"}[15m])) >= 3
          and
          sum(increase(kaoiro_judgements_total{result=~"error|invalid"}[15m]))
            > 0.2 * sum(increase(kaoiro_judgements_total{result!="dropped"}[15m]))
        for: 5m
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: Over a fifth of the calls to the judge give no verdict. The fast tier goes on.
          summary_ja: 判定モデルの呼び出しの2割超が失敗しています。判定モデルを使わない解析は継続しています。

      - alert: KaoiroSinkDown
        expr: min by (sink) (kaoiro_sink_up) == 0
        for: 5m
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: Delivery to {{ $labels.sink }} is failing.
          summary_ja: "{{ $labels.sink }} への送信に失敗しています。"

      - alert: KaoiroEventsDropped
        expr: sum by (sink) (increase(kaoiro_dropped_events_total[15m])) > 0
        labels: {severity: warning, concerns: proxy}
        annotations:
          summary: Events for {{ $labels.sink }} were dropped.
          summary_ja: "{{ $labels.sink }} 宛てのイベントが破棄されました。"
