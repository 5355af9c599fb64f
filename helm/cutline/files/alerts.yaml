groups:
  - name: cutline
    rules:
      - alert: CutlineNoWorkerReady
        expr: absent(cutline_ready{job="cutline"} == 1)
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: No worker has its models warm. Posts wait on the topic.
      - alert: CutlineFallingBehind
        expr: |-
          sum(max by (partition) (cutline_lag_posts{job="cutline"}))
            > 600 * sum(rate(cutline_events_total{job="cutline"}[10m])) + 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The backlog is more than ten minutes of work.
      - alert: CutlinePostsExpired
        expr: max(cutline_expired_posts{job="cutline"}) > 0
        labels: { severity: critical }
        annotations:
          summary: Retention removed posts before they were judged.
      - alert: CutlineTopicRecreated
        expr: sum(increase(cutline_recreated_topics_total{job="cutline"}[2h])) > 0
        labels: { severity: critical }
        annotations:
          summary: An input topic was deleted and made again. What it held and was not yet judged is lost.
      - alert: CutlineWaitingOnDependency
        expr: max by (dependency) (cutline_waiting_posts{job="cutline"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Work is paused, waiting for: {{ $labels.dependency }}."
      - alert: CutlineManyDeadLetters
        expr: |-
          sum by (cause) (rate(cutline_dead_letters_total{job="cutline"}[15m]))
            > on () group_left 0.05 * sum(rate(cutline_verdicts_total{job="cutline"}[15m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Dead letters for {{ $labels.cause }} are above 5% of the verdicts."
      - alert: CutlineAccusingTooMany
        expr: |-
          sum(rate(cutline_verdicts_total{job="cutline", verdict="out_of_context"}[1h]))
            > 0.1 * sum(rate(cutline_score_count{job="cutline"}[1h]))
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: More than 10% of checked posts are accused. Look for a campaign, or calibrate.
      - alert: CutlineGpuMemoryFull
        expr: |-
          cutline_gpu_memory_bytes{job="cutline", state="reserved"}
            > ignoring (state) 0.95 * cutline_gpu_memory_bytes{job="cutline", state="total"}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The GPU's memory is nearly full. Lower the batch size.
  - name: cutline-services
    rules:
      - alert: CutlineServiceDown
        expr: up{job="cutline-services"} == 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "A follower or the forwarder does not answer: {{ $labels.instance }}."
      - alert: CutlineStreamBehind
        expr: |-
          cutline_follow_connected{job="cutline-services"} == 0
            or time() - cutline_follow_cursor_timestamp_seconds{job="cutline-services", stream="jetstream"} > 600
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "The stream {{ $labels.stream }} is cut off or far behind. Its server keeps events only for a time."
      - alert: CutlineForwardingFails
        expr: cutline_forward_failing{job="cutline-services"} > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "Alerts are not reaching {{ $labels.destination }}. They wait on their topic."
      - alert: CutlineFeedStale
        expr: |-
          cutline_source_age_seconds{job="cutline-services"}
            > 4 * cutline_source_interval_seconds{job="cutline-services"} + 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The feed {{ $labels.source }} has not been read for over an hour, so the memory lacks its news."
