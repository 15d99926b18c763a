apiVersion: apps/v1
kind: Deployment
metadata:
  name: motif
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: motif}
  template:
    metadata:
      labels: {app.kubernetes.io/component: motif}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8082"}
    spec:
      containers:
        - name: seqbits
          command: [seqbits, serve, motif]
          env:
            - {name: SEQBITS_TLS_CLIENT_CA, value: /etc/seqbits/tls/ca.crt}
          ports:
            - {name: grpc, containerPort: 50053}
            - {name: probes, containerPort: 8082}
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 2Gi}
            limits: {cpu: "4", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: motif
spec:
  # Headless, so that the gateway sees every replica and balances calls, not connections.
  clusterIP: None
  # The gateway watches each replica's health itself, which is quicker than waiting on DNS.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: motif}
  ports:
    - {name: grpc, port: 50053, targetPort: grpc}
    - {name: probes, port: 8082, targetPort: probes}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: motif
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: motif}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: motif
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: motif}
