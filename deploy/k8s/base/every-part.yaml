# What all five Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-part
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: seqbits}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: seqbits
          image: seqbits
          envFrom:
            - configMapRef: {name: seqbits}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          volumeMounts:
            - {name: home, mountPath: /var/lib/seqbits}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/seqbits/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/seqbits/tokens, readOnly: true}
            - {name: database-ca, mountPath: /etc/seqbits/database, readOnly: true}
            - {name: extra-ca, mountPath: /etc/seqbits/extra-ca, readOnly: true}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: tls
          secret: {secretName: seqbits-tls, defaultMode: 0440}
        - name: tokens
          secret: {secretName: seqbits-tokens, defaultMode: 0440}
        - name: database-ca
          secret: {secretName: seqbits-database-ca, optional: true}
        - name: extra-ca
          secret: {secretName: seqbits-extra-ca, optional: true}
