groups:
  - name: seqbits
    rules:
      - alert: SeqbitsPartDown
        expr: |
          count by (part) (last_over_time(seqbits_memory_resident_bytes[1d]))
            unless count by (part) (seqbits_memory_resident_bytes)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.part }} is reporting.
      - alert: SeqbitsCallsFailing
        expr: |
          sum by (part, method) (rate(seqbits_calls_total{code=~"INTERNAL|UNKNOWN|UNAVAILABLE"}[10m]))
            / sum by (part, method) (rate(seqbits_calls_total[10m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of {{ $labels.method }} calls fail at {{ $labels.part }}.
      - alert: SeqbitsSlotsFull
        expr: sum by (part) (seqbits_busy_slots) / sum by (part) (seqbits_slots) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The slots of {{ $labels.part }} are nearly all busy. Allow it more replicas.
      - alert: SeqbitsMemoryOverBudget
        expr: seqbits_memory_resident_bytes > 1.15 * seqbits_memory_budget_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.part }} is near its container's memory limit.
      - alert: SeqbitsTokensRefused
        expr: sum(rate(seqbits_calls_total{code=~"UNAUTHENTICATED|PERMISSION_DENIED"}[10m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one call a second has a bad token or scope.
      - alert: SeqbitsJobsWaiting
        expr: max(seqbits_jobs{state="queued"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The job queue has not been empty for two hours. Allow more workers.
