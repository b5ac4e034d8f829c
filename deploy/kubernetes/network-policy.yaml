apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tercet
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: tercet
  policyTypes: [Ingress]
  ingress:
    # Peers and clients, who prove themselves with mutual TLS.
    - ports:
        - port: party
    # Metrics have no authentication. Name the namespace of your Prometheus.
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
