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
