# The scaler sets the number of replicas. A worker listens on no port: one that stalls loses its job to another.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cartouche-worker
spec:
  selector:
    matchLabels: &labels { app.kubernetes.io/name: cartouche, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: cartouche
          image: cartouche
          args: [worker]
          resources:
            # The disk holds a copy of the programme. Recognition starts one thread for each core of the limit.
            requests: { cpu: "2", memory: 3Gi, ephemeral-storage: 60Gi }
            limits: { cpu: "2", memory: 3Gi }
