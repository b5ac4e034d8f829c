# The party's address in cluster.toml must lead here. Whatever stands in between has to pass TCP
# through, since the party ends TLS itself.
apiVersion: v1
kind: Service
metadata:
  name: tercet
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: tercet
  ports:
    - name: party
      port: 7470
      targetPort: party
---
# Names the pod, and offers its metrics inside the Kubernetes cluster only.
apiVersion: v1
kind: Service
metadata:
  name: tercet-pod
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: tercet
  ports:
    - name: metrics
      port: 9470
      targetPort: metrics
