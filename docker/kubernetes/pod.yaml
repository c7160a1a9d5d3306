apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # Service links would set CARTOUCHE_* variables, which Cartouche would read as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: cartouche
          env:
            - { name: CARTOUCHE_CONFIG, value: /etc/cartouche/cartouche.toml }
            # These two are named one by one, so that a pod will not start without them.
            - name: DATABASE_URL
              valueFrom: { secretKeyRef: { name: cartouche, key: DATABASE_URL } }
            - name: CARTOUCHE_API_KEY
              valueFrom: { secretKeyRef: { name: cartouche, key: CARTOUCHE_API_KEY } }
          envFrom:
            - secretRef: { name: cartouche }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/cartouche, readOnly: true }
            - { name: data, mountPath: /var/lib/cartouche }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: cartouche } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
