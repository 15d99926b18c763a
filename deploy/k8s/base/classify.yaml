apiVersion: apps/v1
kind: Deployment
metadata:
  name: classify
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: classify}
  template:
    metadata:
      labels: {app.kubernetes.io/component: classify}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8083"}
    spec:
      containers:
        - name: seqbits
          command: [seqbits, serve, classify]
          env:
            - {name: SEQBITS_TLS_CLIENT_CA, value: /etc/seqbits/tls/ca.crt}
            - {name: SEQBITS_DATABASE_CONNECTIONS, value: "4"}
            - name: SEQBITS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: seqbits-database, key: url}
          ports:
            - {name: grpc, containerPort: 50054}
            - {name: probes, containerPort: 8083}
          resources:
            requests: {cpu: "2", memory: 16Gi, ephemeral-storage: 40Gi}
            limits: {cpu: "4", memory: 16Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: classify
spec:
  # Headless, so that the gateway sees every replica and balances calls, not connections.
  clusterIP: None
  # The gateway watches each replica's health itself, which is quicker than waiting on DNS.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: classify}
  ports:
    - {name: grpc, port: 50054, targetPort: grpc}
    - {name: probes, port: 8083, targetPort: probes}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: classify
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: classify}
  minReplicas: 2
  # Limited by PostgreSQL's connections: see Sizing and scaling in docs/operations.md.
  maxReplicas: 5
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: classify
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: classify}
