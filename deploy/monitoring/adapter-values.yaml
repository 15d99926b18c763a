# Values for the prometheus-adapter chart, which lets the workers' autoscaler see the queue.
rules:
  external:
    - seriesQuery: seqbits_jobs{namespace!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
      # Every worker reports the whole queue.
      metricsQuery: sum(max by (state) (seqbits_jobs{<<.LabelMatchers>>}))
