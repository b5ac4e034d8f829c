apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tercet
spec:
  # A party is one process with one store. Never scale this up.
  replicas: 1
  serviceName: tercet-pod
  selector:
    matchLabels:
      app.kubernetes.io/name: tercet
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tercet
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The party stops within 20 s of SIGTERM.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: party
          # Built from deploy/Dockerfile, and pushed to a registry of yours.
          image: registry.example/tercet:0.1.0
          ports:
            - name: party
              containerPort: 7470
            - name: metrics
              containerPort: 9470
          # The gRPC health service needs a client certificate, which a kubelet's probe lacks. Nor
          # may readiness depend on the peers, who reach this pod only once it is ready.
          startupProbe:
            tcpSocket:
              port: party
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket:
              port: party
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            # Keep the memory above memory_mb in party.toml.
            requests:
              cpu: "2"
              memory: 5Gi
            limits:
              memory: 5Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # No subPath, which would hide changes to the ConfigMap.
            - name: config
              mountPath: /etc/tercet
              readOnly: true
            - name: state
              mountPath: /var/lib/tercet
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          projected:
            # Mode 0440: the party refuses a key that every user can read.
            defaultMode: 288
            sources:
              - configMap:
                  name: tercet
              - secret:
                  name: tercet
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 256Mi
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        # SQLite needs a block device, not a network file system.
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
