apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: issuetracker-raw-store
spec:
  serviceName: issuetracker-raw-store
  selector:
    matchLabels: {app: issuetracker-raw-store}
  template:
    metadata:
      labels: {app: issuetracker-raw-store}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: seaweedfs
          image: chrislusf/seaweedfs:4.18
          # Only the S3 port asks for a key, so the others stay on loopback.
          args: [server, -s3, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -volume.max=0,
                 -master.volumeSizeLimitMB=1024]
          env:
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: issuetracker, key: AWS_ACCESS_KEY_ID}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: issuetracker, key: AWS_SECRET_ACCESS_KEY}}
          ports: [{name: s3, containerPort: 8333}]
          readinessProbe:
            tcpSocket: {port: s3}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: issuetracker-raw-store
spec:
  selector: {app: issuetracker-raw-store}
  ports: [{name: s3, port: 8333, targetPort: s3}]
