# One small replica of each part, with its own PostgreSQL, for a cluster of one node.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: seqbits
resources:
  - ../../base
  - postgres.yaml
  - files.yaml
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 2}
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 1Gi}
          limits: {cpu: "2", memory: 3Gi}
  # Its own PostgreSQL has no certificate, and is open only to these pods.
  - target: {kind: Deployment, name: gateway|worker|classify}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: PGSSLMODE, value: disable}
  - target: {kind: Deployment, name: gateway|worker}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: SEQBITS_STORAGE_URL, value: /srv/seqbits}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: files, mountPath: /srv/seqbits}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: files, persistentVolumeClaim: {claimName: seqbits-files}}
