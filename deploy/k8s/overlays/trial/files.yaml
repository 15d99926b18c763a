# Uploads and results. The gateway and the workers share it, so on more than one node it must be
# ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: seqbits-files
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
