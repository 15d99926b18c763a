apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8084"}
    spec:
      containers:
        - name: seqbits
          command: [seqbits, serve, worker]
          env:
            - {name: SEQBITS_SERVER, value: "gateway:50051"}
            - name: SEQBITS_TOKEN
              valueFrom:
                secretKeyRef: {name: seqbits-worker, key: token}
            - {name: SEQBITS_DATABASE_CONNECTIONS, value: "2"}
            - name: SEQBITS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: seqbits-database, key: url}
          ports:
            - {name: probes, containerPort: 8084}
          resources:
            requests: {cpu: "1", memory: 4Gi, ephemeral-storage: 100Gi}
            limits: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: worker
spec:
  # Only for finding the workers' metrics.
  clusterIP: None
  selector: {app.kubernetes.io/component: worker}
  ports:
    - {name: probes, port: 8084, targetPort: probes}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  # Limited by PostgreSQL's connections: see Sizing and scaling in docs/operations.md.
  maxReplicas: 6
  metrics:
    # Workers mostly wait for the services, so CPU says little. This asks for one worker for each
    # four unfinished jobs, and needs deploy/monitoring/adapter-values.yaml.
    - type: External
      external:
        metric: {name: seqbits_jobs}
        target: {type: AverageValue, averageValue: "4"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
