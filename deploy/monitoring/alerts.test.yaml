rule_files: [alerts.yaml]
tests:
  - name: each alert fires for the part in trouble, and for no other
    interval: 1m
    input_series:
      - {series: 'seqbits_memory_resident_bytes{part="motif"}', values: 1x10 stale}
      - {series: 'seqbits_memory_resident_bytes{part="profile"}', values: 120x130}
      - {series: 'seqbits_memory_resident_bytes{part="classify"}', values: 90x130}
      - {series: 'seqbits_memory_budget_bytes{part="profile"}', values: 100x130}
      - {series: 'seqbits_memory_budget_bytes{part="classify"}', values: 100x130}
      - {series: 'seqbits_calls_total{part="gateway",method="Scan",code="UNAVAILABLE"}', values: 0+9x130}
      - {series: 'seqbits_calls_total{part="gateway",method="Profile",code="INVALID_ARGUMENT"}', values: 0+9x130}
      - {series: 'seqbits_calls_total{part="gateway",method="Profile",code="UNAUTHENTICATED"}', values: 0+99x130}
      - {series: 'seqbits_slots{part="profile"}', values: 8x130}
      - {series: 'seqbits_busy_slots{part="profile"}', values: 8x130}
      - {series: 'seqbits_slots{part="classify"}', values: 8x130}
      - {series: 'seqbits_busy_slots{part="classify"}', values: 4x130}
      - {series: 'seqbits_jobs{state="queued"}', values: 3x130}
    promql_expr_test:
      - expr: count by (alertname, part) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (alertname, part) (ALERTS{alertstate="firing"})
        eval_time: 125m
        exp_samples:
          - {labels: '{alertname="SeqbitsPartDown",part="motif"}', value: 1}
          - {labels: '{alertname="SeqbitsCallsFailing",part="gateway"}', value: 1}
          - {labels: '{alertname="SeqbitsSlotsFull",part="profile"}', value: 1}
          - {labels: '{alertname="SeqbitsMemoryOverBudget",part="profile"}', value: 1}
          - {labels: '{alertname="SeqbitsTokensRefused"}', value: 1}
          - {labels: '{alertname="SeqbitsJobsWaiting"}', value: 1}
