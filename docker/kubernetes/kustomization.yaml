# Needs KEDA, a Postgres server, a bucket, and a Secret named cartouche: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cartouche
resources: [api.yaml, worker.yaml, scaler.yaml]

images:
  - name: cartouche
    # Where you pushed the image.
    newName: registry.example/cartouche
    newTag: 0.1.0

# A change to the file restarts the pods.
configMapGenerator:
  - name: cartouche
    files: [cartouche.toml]

# What the API's pods and the workers' have in common.
patches:
  - path: pod.yaml
    target: { kind: Deployment }
