# Example alert rules for Bridle's /metrics.
groups:
  - name: bridle
    rules:
      - alert: BridleModelSlow
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(bridle_model_duration_seconds_bucket[15m]))) > 5
        for: 5m
        annotations:
          summary: The model on {{ $labels.instance }} takes more than 5 s.
      - alert: BridleToolsFailing
        expr: >
          sum by (instance) (rate(bridle_tool_calls_total{status=~"error|failed|unknown"}[15m]))
          / sum by (instance) (rate(bridle_tool_calls_total[15m])) > 0.05
        for: 5m
        annotations:
          summary: More than 5% of tool calls on {{ $labels.instance }} fail.
      - alert: BridleLinkDown
        expr: bridle_link_up == 0
        for: 2m
        annotations:
          summary: The {{ $labels.link }} link on {{ $labels.instance }} is down.
      - alert: BridleStopped
        expr: bridle_emergency_stop == 1
        annotations:
          summary: The emergency stop on {{ $labels.instance }} is on.
