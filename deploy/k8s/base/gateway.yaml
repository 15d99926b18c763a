apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8085"}
    spec:
      containers:
        - name: seqbits
          command: [seqbits, serve, gateway]
          env:
            - {name: SEQBITS_PROFILE_SERVER, value: "profile:50052"}
            - {name: SEQBITS_MOTIF_SERVER, value: "motif:50053"}
            - {name: SEQBITS_CLASSIFY_SERVER, value: "classify:50054"}
            - {name: SEQBITS_PROBE_PORT, value: "8085"}
            - {name: SEQBITS_DATABASE_CONNECTIONS, value: "3"}
            - name: SEQBITS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: seqbits-database, key: url}
            - name: SEQBITS_CALLBACK_HOSTS
              valueFrom:
                secretKeyRef: {name: seqbits-callbacks, key: hosts, optional: true}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
            - {name: probes, containerPort: 8085}
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 8080, targetPort: https}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  # Limited by PostgreSQL's connections: see Sizing and scaling in docs/operations.md.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
