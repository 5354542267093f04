apiVersion: apps/v1
kind: Deployment
metadata:
  name: issuetracker
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: issuetracker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: issuetracker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # SHUTDOWN_TIMEOUT for the work under way, and then time to publish and commit.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: issuetracker
          args: [run]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: issuetracker}
            - secretRef: {name: issuetracker}
          env:
            # Named here, so that a pod without it does not start a database of its own.
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: issuetracker, key: DATABASE_URL}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Not /readyz: a worker rides out an outage, and a restart would not end it.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: issuetracker
spec:
  selector: {app.kubernetes.io/name: issuetracker}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: issuetracker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: issuetracker}
