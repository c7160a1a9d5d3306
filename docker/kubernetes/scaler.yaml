# One worker for each job that waits or runs. Counting only those that wait would remove workers as they take jobs.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: cartouche-worker
spec:
  scaleTargetRef:
    name: cartouche-worker
  # One worker always runs, since workers also send deliveries, make previews and poll feeds.
  minReplicaCount: 1
  # Each pod may open 12 connections. With the API's two, this fits Postgres's default limit of 100.
  maxReplicaCount: 5
  advanced:
    scalingModifiers:
      formula: queued + running
      target: "1"
      metricType: AverageValue
    horizontalPodAutoscalerConfig:
      behavior:
        # The pod that goes may be a busy one. Its job resumes elsewhere from its last checkpoint.
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    - name: queued
      type: metrics-api
      metadata:
        url: http://cartouche-api.cartouche.svc/metrics
        format: prometheus
        valueLocation: cartouche_queue_depth
    - name: running
      type: metrics-api
      metadata:
        url: http://cartouche-api.cartouche.svc/metrics
        format: prometheus
        valueLocation: cartouche_jobs_running
