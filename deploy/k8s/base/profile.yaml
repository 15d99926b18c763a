apiVersion: apps/v1
kind: Deployment
metadata:
  name: profile
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: profile}
  template:
    metadata:
      labels: {app.kubernetes.io/component: profile}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8081"}
    spec:
      containers:
        - name: seqbits
          command: [seqbits, serve, profile]
          env:
            - {name: SEQBITS_TLS_CLIENT_CA, value: /etc/seqbits/tls/ca.crt}
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: probes, containerPort: 8081}
          resources:
            requests: {cpu: "2", memory: 16Gi, ephemeral-storage: 2Gi}
            limits: {cpu: "2", memory: 16Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: profile
spec:
  # Headless, so that the gateway sees every replica and balances calls, not connections.
  clusterIP: None
  # The gateway watches each replica's health itself, which is quicker than waiting on DNS.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: profile}
  ports:
    - {name: grpc, port: 50052, targetPort: grpc}
    - {name: probes, port: 8081, targetPort: probes}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: profile
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: profile}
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
  name: profile
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: profile}
