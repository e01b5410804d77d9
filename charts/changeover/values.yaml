image:
  # Required: where `make image` pushed the image.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # A sha256 digest, which takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and all serve the webhooks.
replicas: 2

# Confines the operator, and its rights, to these namespaces, which must exist. Empty means all.
namespaces: []

defaultPolicy:
  # Installs a ClusterRolloutPolicy under which every Deployment starts the replacement first when its node is drained.
  enabled: false

# The ports that the operator's pods listen on.
ports:
  webhook: 9443
  metrics: 8080
  health: 8081

# Runs the operator on its nodes' network, for an API server that cannot reach pod addresses.
# Each replica then needs a node on which the three ports are free.
hostNetwork: false
# Default: ClusterFirstWithHostNet with hostNetwork, and otherwise Kubernetes' own.
dnsPolicy: ""

# Lets checks, hooks and scrapes call hostNetwork pods, and so any port of their nodes.
allowHostNetworkProbes: false

# The namespaces, which must exist, in whose pods the operator may run the commands of exec. Empty means none.
execNamespaces: []

# The servers that any author's analysis may query, by name. Each has a url, and may name Secrets
# of the operator's namespace: tokenSecret, with the key token, and caSecret, with the key ca.crt.
prometheusServers: {}

# debug, info, warn or error.
logLevel: info

# More flags for the operator, such as --workers=16.
extraArgs: []
env: []

crds:
  # Installs and upgrades the CRDs. They stay when the chart is removed.
  enabled: true

admissionPolicy:
  # Refuses objects that ask the operator for something their author may not do.
  enabled: true
  # Keeps a steered Deployment from shrinking its ReplicaSets. Without it, no Deployment can be steered.
  hold: true

rbac:
  # Adds the namespaced kinds to the built-in view, edit and admin roles.
  aggregate: true

podDisruptionBudget:
  enabled: true

# Memory grows with the number of pods, so there is no default limit.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
