apiVersion: apps/v1
kind: Deployment
metadata:
  name: kaoiro
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: kaoiro}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kaoiro}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8701"
    spec:
      # Or the Service would inject KAOIRO_PORT=tcp://..., which is read as a setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # 5 s for endpoints to be withdrawn, 25 s for open streams and 4 s for the queues.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kaoiro}
      containers:
        - name: kaoiro
          image: kaoiro
          args: [serve, --config, /etc/kaoiro/kaoiro.toml]
          env:
            - {name: KAOIRO_ADMIN_HOST, value: 0.0.0.0}
            - {name: KAOIRO_METRICS_OPEN, value: "true"}
            - name: KAOIRO_SECRET
              valueFrom:
                secretKeyRef: {name: kaoiro, key: secret}
            - name: KAOIRO_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: kaoiro, key: admin-token}
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: {name: kaoiro, key: valkey-password}
            - {name: KAOIRO_STORE, value: "redis://:$(VALKEY_PASSWORD)@valkey:6379"}
          ports:
            - {name: proxy, containerPort: 8700}
            - {name: admin, containerPort: 8701}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          # One replica uses one core. It has no CPU limit, because throttling would delay chat.
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/kaoiro, readOnly: true}
      volumes:
        - name: config
          configMap: {name: kaoiro}
---
apiVersion: v1
kind: Service
metadata:
  name: kaoiro
spec:
  selector: {app.kubernetes.io/name: kaoiro}
  ports:
    - {name: proxy, port: 8700, targetPort: proxy}
---
# Headless, so that its DNS name lists every replica for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: kaoiro-admin
spec:
  clusterIP: None
  # Otherwise a failing pod would leave DNS, and Prometheus would forget it before KaoiroDown fires.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: kaoiro}
  ports:
    - {name: admin, port: 8701, targetPort: admin}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kaoiro
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kaoiro}
