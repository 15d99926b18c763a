apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: seqbits
labels:
  - pairs: {app.kubernetes.io/name: seqbits}
    includeSelectors: false
    includeTemplates: true
resources:
  - namespace.yaml
  - gateway.yaml
  - profile.yaml
  - motif.yaml
  - classify.yaml
  - worker.yaml
  - network-policies.yaml
patches:
  - path: every-part.yaml
    target: {kind: Deployment}
configMapGenerator:
  - name: seqbits
    literals:
      - SEQBITS_HOST=0.0.0.0
      - SEQBITS_TOKENS_FILE=/etc/seqbits/tokens/tokens.json
      - SEQBITS_TLS_CERT=/etc/seqbits/tls/tls.crt
      - SEQBITS_TLS_KEY=/etc/seqbits/tls/tls.key
      - SEQBITS_TLS_CA=/etc/seqbits/tls/ca.crt
      - SEQBITS_EXTRA_CA=/etc/seqbits/extra-ca
      # Together these stay within terminationGracePeriodSeconds.
      - SEQBITS_UNREADY_SECONDS=10
      - SEQBITS_DRAIN_SECONDS=280
images:
  - {name: seqbits, newTag: 0.3.0}
