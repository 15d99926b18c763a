apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: storage-clients
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [gateway, worker]}
  policyTypes: [Egress]
  egress:
    - ports:
        - port: 443
