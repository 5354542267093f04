apiVersion: apps/v1
kind: Deployment
metadata:
  name: issuetracker-renderer
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: issuetracker-renderer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: issuetracker-renderer}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: renderer
          image: issuetracker-renderer
          args: [renderer]
          ports:
            - {name: http, containerPort: 8090}
          # It runs strangers' scripts, so it gets no secret but its own.
          env:
            - name: RENDERER_TOKEN
              valueFrom:
                secretKeyRef: {name: issuetracker, key: RENDERER_TOKEN}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 20
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 20
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 20
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: issuetracker-renderer
spec:
  selector: {app.kubernetes.io/name: issuetracker-renderer}
  ports:
    - {name: http, port: 8090, targetPort: http}
---
# Only workers reach the renderer, and it reaches only DNS and public addresses, even if a page takes it over.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: issuetracker-renderer
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: issuetracker-renderer}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: issuetracker}
      ports:
        - {port: http}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
