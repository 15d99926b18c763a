# Two or more replicas of each part, with an external PostgreSQL and S3.
# Name your image in an overlay of your own that builds on this one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: seqbits
resources:
  - ../../base
  - storage-policy.yaml
patches:
  - target: {kind: Deployment, name: gateway|worker}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: {secretRef: {name: seqbits-storage}}
