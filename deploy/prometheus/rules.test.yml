# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: replicas are weighted by their traffic, across a restart, and silence has no mean
    interval: 1m
    input_series:
      - {series: 'kaoiro_scored_utterances_total{agent="窓口",instance="a"}', values: 0+12x20 12+12x9}
      - {series: 'kaoiro_emotive_utterances_total{agent="窓口",instance="a"}', values: 0+4x20 4+4x9}
      - {series: 'kaoiro_attitude_points_total{agent="窓口",instance="a",sign="positive"}', values: 0+6x20 6+6x9}
      - {series: 'kaoiro_scored_utterances_total{agent="窓口",instance="b"}', values: 0+4x30}
      - {series: 'kaoiro_attitude_points_total{agent="窓口",instance="b",sign="negative"}', values: 0+4x30}
      - {series: 'kaoiro_scored_utterances_total{agent="idle"}', values: 0+0x30}
      - {series: 'kaoiro_emotive_utterances_total{agent="idle"}', values: 0+0x30}
      - {series: 'kaoiro_attitude_points_total{agent="idle",sign="positive"}', values: 0+0x30}
      - {series: 'kaoiro_attitude_points_total{agent="idle",sign="negative"}', values: 0+0x30}
    promql_expr_test:
      - expr: round(1000 * agent:kaoiro_attitude:mean15m)
        eval_time: 30m
        exp_samples: [{labels: '{agent="窓口"}', value: 125}]
      - expr: round(1000 * agent:kaoiro_engagement:mean15m)
        eval_time: 30m
        exp_samples: [{labels: '{agent="窓口"}', value: 250}]

  - name: attitude falls for one agent, is always low for another, and rests on too few turns for a third
    interval: 1m
    input_series:
      - {series: 'kaoiro_scored_utterances_total{agent="falling"}', values: 0+10x150}
      - {series: 'kaoiro_attitude_points_total{agent="falling",sign="positive"}', values: 0+2x120 240+0x29}
      - {series: 'kaoiro_attitude_points_total{agent="falling",sign="negative"}', values: 0+0x120 1+1x29}
      - {series: 'kaoiro_scored_utterances_total{agent="low"}', values: 0+10x150}
      - {series: 'kaoiro_attitude_points_total{agent="low",sign="positive"}', values: 0+0x150}
      - {series: 'kaoiro_attitude_points_total{agent="low",sign="negative"}', values: 0+5x150}
      - {series: 'kaoiro_scored_utterances_total{agent="quiet"}', values: 0+1x150}
      - {series: 'kaoiro_attitude_points_total{agent="quiet",sign="positive"}', values: 0+0x150}
      - {series: 'kaoiro_attitude_points_total{agent="quiet",sign="negative"}', values: 0+0x120 1+1x29}
    alert_rule_test:
      - {alertname: KaoiroAttitudeFalling, eval_time: 120m, exp_alerts: []}
      - alertname: KaoiroAttitudeFalling
        eval_time: 140m
        exp_alerts:
          - exp_labels: {agent: falling, severity: warning, concerns: users}
            exp_annotations:
              summary: Attitude toward falling has fallen from the last three hours' level.
              summary_ja: falling への態度が、直近3時間の水準から低下しています。
      - alertname: KaoiroAttitudeLow
        eval_time: 150m
        exp_alerts:
          - exp_labels: {agent: low, severity: warning, concerns: users}
            exp_annotations:
              summary: Attitude toward low stays negative.
              summary_ja: low への否定的な態度が続いています。

  - name: more alarms for each turn are a surge, and more traffic or a first few alarms are not
    interval: 1m
    input_series:
      - {series: 'kaoiro_scored_utterances_total{agent="surging"}', values: 0+100x150}
      - {series: 'kaoiro_alarms_total{agent="surging",kind="drift"}', values: 0+1x120 130+10x29}
      - {series: 'kaoiro_scored_utterances_total{agent="busy"}', values: 0+100x120 13000+1000x29}
      - {series: 'kaoiro_alarms_total{agent="busy",kind="drift"}', values: 0+1x120 130+10x29}
      - {series: 'kaoiro_scored_utterances_total{agent="calm"}', values: 0+100x150}
      - {series: 'kaoiro_alarms_total{agent="calm",kind="drift"}', values: 0+0x125 2+0x24}
    alert_rule_test:
      - {alertname: KaoiroAlarmSurge, eval_time: 120m, exp_alerts: []}
      - alertname: KaoiroAlarmSurge
        eval_time: 135m
        exp_alerts:
          - exp_labels: {agent: surging, severity: warning, concerns: users}
            exp_annotations:
              summary: Alarms on surging are over three times as frequent as before.
              summary_ja: surging のアラームの頻度が、これまでの3倍を超えています。

  - name: the budget is exceeded by one agent, kept by another, and unused by a third
    interval: 1m
    input_series:
      - {series: 'kaoiro_analysis_seconds_bucket{agent="slow",le="0.15"}', values: 0+950x20}
      - {series: 'kaoiro_analysis_seconds_count{agent="slow"}', values: 0+1000x20}
      - {series: 'kaoiro_analysis_seconds_bucket{agent="fast",le="0.15"}', values: 0+995x20}
      - {series: 'kaoiro_analysis_seconds_count{agent="fast"}', values: 0+1000x20}
      - {series: 'kaoiro_analysis_seconds_bucket{agent="idle",le="0.15"}', values: 0+0x20}
      - {series: 'kaoiro_analysis_seconds_count{agent="idle"}', values: 0+0x20}
    alert_rule_test:
      - {alertname: KaoiroBudgetExceeded, eval_time: 5m, exp_alerts: []}
      - alertname: KaoiroBudgetExceeded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {agent: slow, severity: warning, concerns: proxy}
            exp_annotations:
              summary: Over 1% of the turns of slow take more than 0.15 s to analyse.
              summary_ja: slow の発話の1%超で、解析が0.15秒を超えています。

  - name: each fault of a replica is told of once it has lasted
    interval: 1m
    input_series:
      - {series: 'kaoiro_blind{agent="odd",instance="a"}', values: 0+0x9 1+0x10}
      - {series: 'kaoiro_blind{agent="fine",instance="a"}', values: 0+0x20}
      - {series: 'up{job="kaoiro",instance="a"}', values: 1+0x20}
      - {series: 'up{job="kaoiro",instance="b"}', values: 1+0x9 0+0x10}
      - {series: 'kaoiro_store_up{instance="a"}', values: 1+0x9 0+0x10}
      - {series: 'kaoiro_sink_up{sink="mqtt",instance="a"}', values: 1+0x9 0+0x10}
      - {series: 'kaoiro_sink_up{sink="log",instance="a"}', values: 1+0x20}
      - {series: 'kaoiro_dropped_events_total{sink="mqtt",kind="utterance"}', values: 0+0x14 5+5x5}
      - {series: 'kaoiro_dropped_events_total{sink="log",kind="record"}', values: 3+0x20}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 11m, exp_samples: []}
    alert_rule_test:
      - alertname: KaoiroReadsNoTurns
        eval_time: 20m
        exp_alerts:
          - exp_labels: {agent: odd, severity: warning, concerns: proxy}
            exp_annotations:
              summary: odd has traffic but no turn is read. Check the route's protocol.
              summary_ja: odd の通信から発話を読み取れません。protocol の設定を確認してください。
      - alertname: KaoiroDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: kaoiro, instance: b, severity: critical, concerns: proxy}
            exp_annotations:
              summary: The replica b does not answer.
              summary_ja: レプリカ b が応答しません。
      - alertname: KaoiroStoreDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, concerns: proxy}
            exp_annotations:
              summary: The store is failing. Chat goes on.
              summary_ja: ストアに障害があります。チャットは継続しています。
      - alertname: KaoiroSinkDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {sink: mqtt, severity: warning, concerns: proxy}
            exp_annotations:
              summary: Delivery to mqtt is failing.
              summary_ja: mqtt への送信に失敗しています。
      - alertname: KaoiroEventsDropped
        eval_time: 20m
        exp_alerts:
          - exp_labels: {sink: mqtt, severity: warning, concerns: proxy}
            exp_annotations:
              summary: Events for mqtt were dropped.
              summary_ja: mqtt 宛てのイベントが破棄されました。

  - name: every replica has left service discovery
    interval: 1m
    input_series:
      - {series: 'up{job="kaoiro", instance="a"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: KaoiroDown, eval_time: 4m, exp_alerts: []}
      - alertname: KaoiroDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: kaoiro, severity: critical, concerns: proxy}
            exp_annotations:
              summary: No replica is found.
              summary_ja: レプリカが見つかりません。

  - name: a request for a person waits, while another is answered and drift is not urgent
    interval: 1m
    input_series:
      - {series: 'kaoiro_longest_wait_seconds{agent="left",kind="handoff_request",instance="a"}', values: 0+60x10}
      - {series: 'kaoiro_longest_wait_seconds{agent="left",kind="handoff_request",instance="b"}', values: 0+60x10}
      - {series: 'kaoiro_longest_wait_seconds{agent="helped",kind="handoff_request"}', values: 0+60x4 0x6}
      - {series: 'kaoiro_longest_wait_seconds{agent="helped",kind="drift"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: KaoiroCustomerWaiting, eval_time: 5m, exp_alerts: []}
      - alertname: KaoiroCustomerWaiting
        eval_time: 8m
        exp_alerts:
          - exp_labels: {agent: left, severity: critical, concerns: users}
            exp_annotations:
              summary: A customer of left asked for a person over five minutes ago, and nobody has come.
              summary_ja: left で、有人対応を希望したお客様を5分以上お待たせしています。

  - name: the judge fails rarely for half an hour, and then for a third of its calls
    interval: 1m
    input_series:
      - {series: 'kaoiro_judgements_total{result="ok"}', values: 0+20x60}
      - {series: 'kaoiro_judgements_total{result="error"}', values: 0+1x60}
      - {series: 'kaoiro_judgements_total{result="invalid"}', values: 0+0x30 9+9x29}
      - {series: 'kaoiro_judgements_total{result="dropped"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: KaoiroJudgeFailing, eval_time: 30m, exp_alerts: []}
      - alertname: KaoiroJudgeFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, concerns: proxy}
            exp_annotations:
              summary: Over a fifth of the calls to the judge give no verdict. The fast tier goes on.
              summary_ja: 判定モデルの呼び出しの2割超が失敗しています。判定モデルを使わない解析は継続しています。
