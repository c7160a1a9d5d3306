apiVersion: apps/v1
kind: Deployment
metadata:
  name: cartouche-api
spec:
  replicas: 2
  selector:
    matchLabels: &labels { app.kubernetes.io/name: cartouche, app.kubernetes.io/component: api }
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: cartouche
          image: cartouche
          args: [serve, --workers, "0"]
          ports:
            - { name: http, containerPort: 8080 }
          # It listens once the migrations have run.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 10
          # Requests keep coming until the Service has dropped the pod.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: cartouche-api
spec:
  selector: { app.kubernetes.io/name: cartouche, app.kubernetes.io/component: api }
  ports:
    - { name: http, port: 80, targetPort: http }
