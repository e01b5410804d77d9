# Written by make generate from charts/changeover.
apiVersion: v1
kind: Namespace
metadata:
  name: changeover-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: changeover/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: changeover
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: changeover
      app.kubernetes.io/instance: "changeover"

---
# Source: changeover/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: changeover
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
---
# Source: changeover/templates/webhooks.yaml
# The operator fills the Secret and both configurations. They are made here because
# the right to create cannot be limited to a name. An upgrade leaves their contents alone.
apiVersion: v1
kind: Secret
metadata:
  name: changeover-webhook
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
---
# Source: changeover/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: changeover
  name: clusterrolloutpolicies.changeover.dev
spec:
  group: changeover.dev
  names:
    categories:
    - changeover
    kind: ClusterRolloutPolicy
    listKind: ClusterRolloutPolicyList
    plural: clusterrolloutpolicies
    singular: clusterrolloutpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.kinds
      name: Kinds
      type: string
    - jsonPath: .status.selectedWorkloads
      name: Selected
      type: integer
    - jsonPath: .status.governedWorkloads
      name: Governed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.waiting[0].message
      name: Waiting
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterRolloutPolicy gives defaults to the stock workloads of
          all namespaces, and binds any workload to a schedule.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what is wanted.
            properties:
              drain:
                description: Drain is the default for those too.
                properties:
                  onCordon:
                    description: OnCordon begins at a cordon or a node autoscaler's
                      drain taint, before any eviction.
                    type: boolean
                  onTimeout:
                    description: OnTimeout says what follows a surge that is late
                      or cannot work. Default Budget.
                    enum:
                    - Budget
                    - Hold
                    type: string
                  strategy:
                    description: |-
                      Strategy is Surge, which starts the replacement first, or Budget, where evictions take turns within
                      maxUnavailable, taken as at least 1. Default Surge for interchangeable replicas and Budget for stable ones.
                    enum:
                    - Surge
                    - Budget
                    type: string
                  timeout:
                    description: Timeout is how long a surge may take, for a stable
                      replica from its first eviction request. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: 'onTimeout follows a late surge; remove it or write strategy:
                    Surge'
                  rule: '!has(self.strategy) || self.strategy != ''Budget'' || !has(self.onTimeout)'
              rollout:
                description: Rollout is the default for stock workloads that no RolloutPolicy
                  governs. Each kind takes the fields that apply to it.
                properties:
                  after:
                    description: After lists workloads of the same namespace that
                      must be wholly updated first.
                    items:
                      description: Predecessor names a workload that rolls out first.
                      properties:
                        kind:
                          description: Kind of the workload.
                          enum:
                          - RolloutPolicy
                          - PodSet
                          - GroupSet
                          type: string
                        matchLabel:
                          description: MatchLabel names a label whose value in that
                            workload's pod template must equal ours.
                          maxLength: 317
                          type: string
                        name:
                          description: Name of the workload.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  brokenAfter:
                    description: |-
                      BrokenAfter is how long a replica may be unready before it counts as broken.
                      Default 0s for interchangeable replicas and 2m for stable ones.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  inPlace:
                    description: InPlace, when IfPossible, updates images, labels,
                      CPU and memory without recreating the pod. Default Never.
                    enum:
                    - Never
                    - IfPossible
                    type: string
                  inPlaceDelay:
                    description: InPlaceDelay is how long a pod is out of its Services
                      before it is updated in place. Default 5s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxUnavailable is how many replicas may be unavailable:
                      a number, or a percent rounded down.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minReadySeconds:
                    description: MinReadySeconds is how long every pod of a replica
                      must be Ready before it is available, at most a week.
                    format: int32
                    maximum: 604800
                    minimum: 0
                    type: integer
                  onFailure:
                    description: |-
                      OnFailure is Hold (default), which updates no more replicas, or Rollback, which returns to the last good revision
                      and leaves the spec as it is. Once this, steps or analysis is written, a crash loop or a missed progressDeadline fails a revision.
                    enum:
                    - Hold
                    - Rollback
                    type: string
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is how many replicas, lowest ordinals first, keep their revision:
                      a number, or a percent rounded up.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  paused:
                    description: Paused stops updates. Healing, scaling and drains
                      go on.
                    type: boolean
                  prePull:
                    description: PrePull has each node pull the new images before
                      its old pod stops.
                    type: boolean
                  progressDeadline:
                    description: ProgressDeadline is how long a workload may make
                      no progress before it is Stalled. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a deadline above zero, such as 10m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  stepInterval:
                    description: StepInterval is the least time between two batches
                      of removals. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  steps:
                    description: Steps are taken by each new revision but the first.
                      After the last one, the rest of the replicas roll.
                    items:
                      description: Step is one stage of a canary. It ends once its
                        replicas are available, its hold is over and analysis has
                        passed.
                      properties:
                        hold:
                          description: Hold is how long the step lasts once its replicas
                            are available, or Manual, which waits for a promotion.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write Manual, or a duration with a unit, such
                              as 30s, 10m or 1h30m
                            rule: self == 'Manual' || self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'Replicas is how many replicas, or groups,
                            run the new revision: a number, or a percent rounded up.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 1 to 100000, or a percent
                              from 1% to 100%
                            rule: 'type(self) == int ? self >= 1 && self <= 100000
                              : self.matches(''^(100|[1-9][0-9]?)%$'')'
                        traffic:
                          description: 'Traffic is the new revision''s share of the
                            requests through spec.traffic. Default: its share of the
                            replicas.'
                          maxLength: 4
                          type: string
                          x-kubernetes-validations:
                          - message: write a percent from 0% to 100%
                            rule: self.matches('^(100|[1-9]?[0-9])%$')
                      required:
                      - replicas
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: steps cannot go down; write each step's replicas at
                        least as high as those before it
                      rule: self.map(s, type(s.replicas) == int, int(s.replicas)).isSorted()
                        && self.map(s, type(s.replicas) == string, int(s.replicas.replace('%',
                        ''))).isSorted()
                    - message: steps cannot go down; write each step's traffic at
                        least as high as that before it
                      rule: self.map(s, has(s.traffic), int(s.traffic.replace('%',
                        ''))).isSorted()
                  terminatingPods:
                    description: TerminatingPods says whether pods that are shutting
                      down count against maxSurge. Default Count.
                    enum:
                    - Count
                    - Ignore
                    type: string
                  topologyKey:
                    description: TopologyKey names a node label. Only one of its values,
                      such as one zone, is disrupted at a time.
                    maxLength: 317
                    type: string
                type: object
                x-kubernetes-validations:
                - message: a StatefulSet cannot surge in a rollout; write a maxUnavailable
                    of 1 or more
                  rule: '!has(self.maxUnavailable) || !(string(self.maxUnavailable)
                    in [''0'', ''0%''])'
                - message: 'inPlaceDelay needs inPlace: IfPossible'
                  rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                    == ''IfPossible'')'
              schedule:
                description: Schedule binds every selected workload, whatever governs
                  it.
                properties:
                  freezes:
                    description: Freezes are times in which none may, whatever the
                      windows say.
                    items:
                      description: Freeze is one span of time.
                      properties:
                        from:
                          description: From is when it begins, in RFC 3339.
                          maxLength: 40
                          type: string
                        reason:
                          description: Reason is shown to those whose rollouts wait.
                          maxLength: 200
                          type: string
                        until:
                          description: Until is when it ends.
                          maxLength: 40
                          type: string
                      required:
                      - from
                      - until
                      type: object
                      x-kubernetes-validations:
                      - message: write both times as 2030-11-25T00:00:00Z, and until
                          after from
                        rule: timestamp(self.from) < timestamp(self.until)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  maxConcurrent:
                    description: MaxConcurrent is how many of the workloads may be
                      in mid-rollout at once. They take turns in the order of their
                      edits.
                    format: int32
                    minimum: 1
                    type: integer
                  windows:
                    description: Windows are the times in which updates may begin.
                      With none, any time will do.
                    items:
                      description: Window is a time that recurs.
                      properties:
                        cron:
                          description: 'Cron says when it opens: minute, hour, day
                            of the month, month and day of the week.'
                          maxLength: 128
                          type: string
                          x-kubernetes-validations:
                          - message: write five fields, such as 0 22 * * 1-5, and
                              any time zone in timeZone
                            rule: self.matches('^ *[-0-9*,/]+ +[-0-9*,/]+ +[-0-9*?,/]+
                              +[-0-9A-Za-z*,/]+ +[-0-9A-Za-z*?,/]+ *$')
                        duration:
                          description: Duration is how long it stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration of 1m or more
                            rule: duration(self) >= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        timeZone:
                          description: 'TimeZone is a name from the tz database, such
                            as Europe/Berlin. Default: UTC.'
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: write a time zone's name, such as Europe/Berlin
                            rule: self.matches('^[A-Z][-+A-Za-z0-9_/]*$') && self
                              != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                      required:
                      - cron
                      - duration
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              target:
                description: Target selects the workloads.
                properties:
                  kinds:
                    description: Kinds of the workloads.
                    items:
                      enum:
                      - Deployment
                      - StatefulSet
                      - DaemonSet
                      - ReplicaSet
                      - PodSet
                      - GroupSet
                      maxLength: 16
                      type: string
                    maxItems: 6
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  namespaceSelector:
                    description: |-
                      NamespaceSelector matches the labels of namespaces. kube-system and the operator's own are left out,
                      unless it names them by kubernetes.io/metadata.name.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  selector:
                    description: Selector matches the labels of the workloads, not
                      those of their pods.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - kinds
                type: object
            required:
            - target
            type: object
            x-kubernetes-validations:
            - message: this policy would do nothing; add drain, rollout or schedule
              rule: has(self.drain) || has(self.rollout) || has(self.schedule)
            - message: drain is a default for Deployments, StatefulSets and ReplicaSets;
                list one of them in target.kinds, or remove drain
              rule: '!has(self.drain) || self.target.kinds.exists(k, k in [''Deployment'',
                ''StatefulSet'', ''ReplicaSet''])'
            - message: rollout is a default for Deployments, StatefulSets and DaemonSets;
                list one of them in target.kinds, or remove rollout
              rule: '!has(self.rollout) || self.target.kinds.exists(k, k in [''Deployment'',
                ''StatefulSet'', ''DaemonSet''])'
            - message: after names the objects of one namespace; write it in a RolloutPolicy
              rule: '!has(self.rollout) || !has(self.rollout.after)'
            - message: a step's traffic needs a route; write it in a RolloutPolicy
              rule: '!has(self.rollout) || !has(self.rollout.steps) || self.rollout.steps.all(s,
                !has(s.traffic))'
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              governedWorkloads:
                description: GovernedWorkloads counts those of them whose RolloutPolicy
                  is made from this one.
                format: int32
                type: integer
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              operatorNamespace:
                description: OperatorNamespace is the one that is left out beside
                  kube-system.
                type: string
              selectedWorkloads:
                description: SelectedWorkloads counts those that the target matches.
                format: int32
                type: integer
              trail:
                description: Trail holds the latest promotions, aborts, retries, skips,
                  failures and fall-backs, oldest first.
                items:
                  description: TrailEntry is one promotion, abort, retry, skip, failure
                    or fall-back.
                  properties:
                    by:
                      description: 'By is who or what caused it: a user, the program
                        that wrote the object, or a setting.'
                      type: string
                    message:
                      description: Message says what happened.
                      type: string
                    reason:
                      description: Reason is a fixed word, and that of its event.
                      type: string
                    time:
                      description: Time is when the operator acted on it.
                      format: date-time
                      type: string
                    workload:
                      description: Workload is the one of a policy's that it concerns.
                      type: string
                  required:
                  - by
                  - message
                  - reason
                  - time
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              waiting:
                description: Waiting says what holds work back, most serious first.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: Warnings name what is likely to defeat a setting.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: write a name of at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: changeover/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: changeover
  name: groupsets.changeover.dev
spec:
  group: changeover.dev
  names:
    categories:
    - changeover
    kind: GroupSet
    listKind: GroupSetList
    plural: groupsets
    singular: groupset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Wanted
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.terminatingReplicas
      name: Terminating
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.waiting[0].message
      name: Waiting
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: GroupSet runs groups of roles, such as prefill and decode. It
          owns one PodSet per group and role.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what is wanted.
            properties:
              analysis:
                description: Analysis judges each new revision by its metrics.
                properties:
                  interval:
                    description: Interval is the time between two readings. Default
                      10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write an interval from 1s to 4m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('4m')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  metrics:
                    description: Metrics are judged side by side.
                    items:
                      description: Metric compares the new replicas with the old ones
                        by what their pods expose, or asks a Prometheus.
                      properties:
                        expect:
                          description: Expect is CEL over value, and must hold for
                            every series of the result.
                          maxLength: 4096
                          type: string
                        name:
                          description: Name of the metric.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        prometheus:
                          description: Prometheus is a query, whose result expect
                            judges.
                          properties:
                            query:
                              description: Query is PromQL. In the value of a label
                                matcher, $newPods and $oldPods stand for the pods
                                of each side, and $namespace for theirs.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            source:
                              description: Source names one of the servers that the
                                operator's administrator has listed.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - query
                          - source
                          type: object
                        ratio:
                          description: Ratio compares the share of bad requests.
                          properties:
                            bad:
                              description: Bad counts the requests that failed.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            total:
                              description: Total counts all requests, the bad ones
                                too.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - bad
                          - total
                          type: object
                        scrape:
                          description: Scrape says where each replica's entry pod
                            exposes its metrics.
                          properties:
                            path:
                              description: Path, with any query. Default /metrics.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. A name leaves out the roles that lack it.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                          required:
                          - port
                          type: object
                        slow:
                          description: Slow compares the share of slow requests.
                          properties:
                            above:
                              description: Above is the bound of one of its buckets.
                                A request that takes longer is slow.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            histogram:
                              description: Histogram is its name without _bucket,
                                with any label matchers.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - above
                          - histogram
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: write exactly one of ratio, slow and prometheus
                        rule: '[has(self.ratio), has(self.slow), has(self.prometheus)].exists_one(x,
                          x)'
                      - message: ratio and slow need scrape, and prometheus takes
                          none
                        rule: has(self.scrape) != has(self.prometheus)
                      - message: prometheus needs expect, such as value < 100, and
                          ratio and slow take none
                        rule: has(self.expect) == has(self.prometheus)
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  timeout:
                    description: Timeout is how long a step may go without a verdict
                      before the workload is Stalled. Nothing is rolled back for it.
                      Default 30m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a time-out above zero, such as 30m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                required:
                - metrics
                type: object
              checks:
                description: Checks must pass before a group or a replica is disrupted.
                  One with a named port asks only the roles that have it.
                items:
                  description: Check asks the application whether it can lose another
                    replica.
                  properties:
                    exec:
                      description: Exec runs a command, in place of http.
                      properties:
                        argExpressions:
                          description: ArgExpressions compute further arguments, one
                            each. A string is passed as it is, and anything else as
                            JSON.
                          items:
                            description: Expression is CEL over status, body, json,
                              pod, successor, saved and the replica counts.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          description: Command is the program and its arguments.
                          items:
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        container:
                          description: 'Container to run it in. Default: the one that
                            kubectl exec would choose.'
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one run. Default 5s, at most 1m.
                            A program that outlasts it is not killed.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - command
                      type: object
                      x-kubernetes-validations:
                      - message: start command with a program
                        rule: size(self.command) == 0 || size(self.command[0]) > 0
                    expect:
                      description: 'Expect judges the reply. Default: a 2xx reply,
                        exit code 0, any reply to tcp, or SERVING.'
                      maxLength: 4096
                      type: string
                    from:
                      description: From says which available replicas must pass. Default
                        All.
                      enum:
                      - All
                      - Any
                      - Leader
                      type: string
                    grpc:
                      description: GRPC asks gRPC's health service, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        service:
                          description: 'Service is the gRPC service to ask about,
                            as in a pod''s probe. Default: the whole server.'
                          maxLength: 256
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                    http:
                      description: HTTP is the request.
                      properties:
                        basicAuth:
                          description: BasicAuth takes a user name and password from
                            a Secret.
                          properties:
                            secretName:
                              description: SecretName names a Secret with the keys
                                username and password.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - secretName
                          type: object
                        body:
                          description: Body of the request.
                          maxLength: 16384
                          type: string
                        bodyExpression:
                          description: BodyExpression computes the body. A string
                            is sent as it is, and anything else as JSON.
                          maxLength: 4096
                          type: string
                        headers:
                          description: Headers to send.
                          items:
                            description: HTTPHeader is a header with a fixed or a
                              secret value.
                            properties:
                              name:
                                description: Name of the header.
                                maxLength: 128
                                pattern: ^[-_A-Za-z0-9]+$
                                type: string
                              secretKeyRef:
                                description: SecretKeyRef takes the value from a Secret.
                                properties:
                                  key:
                                    description: Key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name of the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                description: Value of the header.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: write either value or secretKeyRef
                              rule: has(self.value) != has(self.secretKeyRef)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        method:
                          description: Method of the request. Default GET.
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path, with any query. Default /.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: start the path with /
                            rule: self.startsWith('/')
                        pathExpression:
                          description: PathExpression computes the path.
                          maxLength: 4096
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        scheme:
                          description: Scheme is HTTP or HTTPS. Default HTTP.
                          enum:
                          - HTTP
                          - HTTPS
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS says how to verify the pod, and which client
                            certificate to show.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write path or pathExpression, not both
                        rule: '!(has(self.path) && has(self.pathExpression))'
                      - message: write body or bodyExpression, not both
                        rule: '!(has(self.body) && has(self.bodyExpression))'
                      - message: 'tls needs scheme: HTTPS'
                        rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                          == ''HTTPS'')'
                    name:
                      description: Name of the check.
                      maxLength: 40
                      pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: leader and after are taken by the skip annotation;
                          choose another name
                        rule: self != 'leader' && self != 'after'
                    tcp:
                      description: TCP sends text, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        send:
                          description: Send is the text to send. No line break is
                            added.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        sendExpression:
                          description: SendExpression computes the text. Each value
                            that is added to its literals must be one plain word.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                        until:
                          description: 'Until is the text with which the reply ends.
                            Default: it ends when the pod closes the connection.'
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write send or sendExpression, not both
                        rule: '!(has(self.send) && has(self.sendExpression))'
                    when:
                      description: |-
                        When is EachStep (default); BeforeBatch, which first waits until every replica is available again;
                        or BeforeDomain, which is asked only before a new topology domain is disrupted.
                      enum:
                      - EachStep
                      - BeforeBatch
                      - BeforeDomain
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: write exactly one of http, exec, tcp and grpc
                    rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                      x)'
                  - message: this tcp only connects, so there is no reply to read;
                      add send or until
                    rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                      || has(self.tcp.sendExpression) || has(self.tcp.until)'
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              drain:
                description: Drain makes evictions wait for the planner.
                properties:
                  onCordon:
                    description: OnCordon begins at a cordon or a node autoscaler's
                      drain taint, before any eviction.
                    type: boolean
                  onTimeout:
                    description: OnTimeout says what follows a surge that is late
                      or cannot work. Default Budget.
                    enum:
                    - Budget
                    - Hold
                    type: string
                  strategy:
                    description: |-
                      Strategy is Surge, which starts the replacement first, or Budget, where evictions take turns within
                      maxUnavailable, taken as at least 1. Default Surge for interchangeable replicas and Budget for stable ones.
                    enum:
                    - Surge
                    - Budget
                    type: string
                  timeout:
                    description: Timeout is how long a surge may take, for a stable
                      replica from its first eviction request. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: 'onTimeout follows a late surge; remove it or write strategy:
                    Surge'
                  rule: '!has(self.strategy) || self.strategy != ''Budget'' || !has(self.onTimeout)'
              replicas:
                default: 1
                description: Replicas is the wanted count of groups, at most 1000.
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: write a count from 0 to 1000
                  rule: self >= 0 && self <= 1000
              restart:
                description: Restart says what a lost pod or restarted container takes
                  with it.
                properties:
                  gracePeriod:
                    description: |-
                      GracePeriod is how long the rest is left running after the failure.
                      A restarted container that is Ready again by then takes nothing with it. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  scope:
                    description: Scope is Replica (default), Pod or, in a GroupSet,
                      Group.
                    enum:
                    - Group
                    - Replica
                    - Pod
                    type: string
                type: object
              revisionHistoryLimit:
                description: RevisionHistoryLimit is how many unused revisions are
                  kept. Default 10.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              roles:
                description: Roles are the parts of each group.
                items:
                  description: Role is one part of every group.
                  properties:
                    checks:
                      description: Checks must pass before a replica is disrupted.
                      items:
                        description: Check asks the application whether it can lose
                          another replica.
                        properties:
                          exec:
                            description: Exec runs a command, in place of http.
                            properties:
                              argExpressions:
                                description: ArgExpressions compute further arguments,
                                  one each. A string is passed as it is, and anything
                                  else as JSON.
                                items:
                                  description: Expression is CEL over status, body,
                                    json, pod, successor, saved and the replica counts.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                maxItems: 16
                                type: array
                                x-kubernetes-list-type: atomic
                              command:
                                description: Command is the program and its arguments.
                                items:
                                  maxLength: 4096
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              container:
                                description: 'Container to run it in. Default: the
                                  one that kubectl exec would choose.'
                                maxLength: 63
                                type: string
                              timeout:
                                description: Timeout of one run. Default 5s, at most
                                  1m. A program that outlasts it is not killed.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a time-out above zero and at most
                                    1m
                                  rule: duration(self) > duration('0s') && duration(self)
                                    <= duration('1m')
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            required:
                            - command
                            type: object
                            x-kubernetes-validations:
                            - message: start command with a program
                              rule: size(self.command) == 0 || size(self.command[0])
                                > 0
                          expect:
                            description: 'Expect judges the reply. Default: a 2xx
                              reply, exit code 0, any reply to tcp, or SERVING.'
                            maxLength: 4096
                            type: string
                          from:
                            description: From says which available replicas must pass.
                              Default All.
                            enum:
                            - All
                            - Any
                            - Leader
                            type: string
                          grpc:
                            description: GRPC asks gRPC's health service, in place
                              of http.
                            properties:
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is a number, or the name of a container
                                  port.
                                maxLength: 63
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: write a port from 1 to 65535, or a port's
                                    name
                                  rule: 'type(self) == int ? self >= 1 && self <=
                                    65535 : size(self) > 0'
                              service:
                                description: 'Service is the gRPC service to ask about,
                                  as in a pod''s probe. Default: the whole server.'
                                maxLength: 256
                                type: string
                              timeout:
                                description: Timeout of one request. Default 5s, at
                                  most 1m.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a time-out above zero and at most
                                    1m
                                  rule: duration(self) > duration('0s') && duration(self)
                                    <= duration('1m')
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                              tls:
                                description: TLS, even if empty, turns TLS on.
                                properties:
                                  secretName:
                                    description: SecretName names a Secret with ca.crt
                                      to trust, and with tls.crt and tls.key as a
                                      client certificate.
                                    maxLength: 253
                                    type: string
                                  serverName:
                                    description: 'ServerName is the name that the
                                      pod''s certificate must hold. Default: the pod''s
                                      IP.'
                                    maxLength: 253
                                    type: string
                                type: object
                            required:
                            - port
                            type: object
                          http:
                            description: HTTP is the request.
                            properties:
                              basicAuth:
                                description: BasicAuth takes a user name and password
                                  from a Secret.
                                properties:
                                  secretName:
                                    description: SecretName names a Secret with the
                                      keys username and password.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - secretName
                                type: object
                              body:
                                description: Body of the request.
                                maxLength: 16384
                                type: string
                              bodyExpression:
                                description: BodyExpression computes the body. A string
                                  is sent as it is, and anything else as JSON.
                                maxLength: 4096
                                type: string
                              headers:
                                description: Headers to send.
                                items:
                                  description: HTTPHeader is a header with a fixed
                                    or a secret value.
                                  properties:
                                    name:
                                      description: Name of the header.
                                      maxLength: 128
                                      pattern: ^[-_A-Za-z0-9]+$
                                      type: string
                                    secretKeyRef:
                                      description: SecretKeyRef takes the value from
                                        a Secret.
                                      properties:
                                        key:
                                          description: Key within the Secret.
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                        name:
                                          description: Name of the Secret.
                                          maxLength: 253
                                          minLength: 1
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    value:
                                      description: Value of the header.
                                      maxLength: 4096
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-validations:
                                  - message: write either value or secretKeyRef
                                    rule: has(self.value) != has(self.secretKeyRef)
                                maxItems: 16
                                type: array
                                x-kubernetes-list-type: atomic
                              method:
                                description: Method of the request. Default GET.
                                enum:
                                - GET
                                - HEAD
                                - POST
                                - PUT
                                - PATCH
                                - DELETE
                                type: string
                              path:
                                description: Path, with any query. Default /.
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: start the path with /
                                  rule: self.startsWith('/')
                              pathExpression:
                                description: PathExpression computes the path.
                                maxLength: 4096
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is a number, or the name of a container
                                  port. With service, it is a port of that Service.
                                maxLength: 63
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: write a port from 1 to 65535, or a port's
                                    name
                                  rule: 'type(self) == int ? self >= 1 && self <=
                                    65535 : size(self) > 0'
                              scheme:
                                description: Scheme is HTTP or HTTPS. Default HTTP.
                                enum:
                                - HTTP
                                - HTTPS
                                type: string
                              service:
                                description: Service sends the request to a Ready
                                  pod behind this Service of the same namespace, not
                                  to the replica.
                                maxLength: 63
                                type: string
                              timeout:
                                description: Timeout of one request. Default 5s, at
                                  most 1m.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a time-out above zero and at most
                                    1m
                                  rule: duration(self) > duration('0s') && duration(self)
                                    <= duration('1m')
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                              tls:
                                description: TLS says how to verify the pod, and which
                                  client certificate to show.
                                properties:
                                  secretName:
                                    description: SecretName names a Secret with ca.crt
                                      to trust, and with tls.crt and tls.key as a
                                      client certificate.
                                    maxLength: 253
                                    type: string
                                  serverName:
                                    description: 'ServerName is the name that the
                                      pod''s certificate must hold. Default: the pod''s
                                      IP.'
                                    maxLength: 253
                                    type: string
                                type: object
                            required:
                            - port
                            type: object
                            x-kubernetes-validations:
                            - message: write path or pathExpression, not both
                              rule: '!(has(self.path) && has(self.pathExpression))'
                            - message: write body or bodyExpression, not both
                              rule: '!(has(self.body) && has(self.bodyExpression))'
                            - message: 'tls needs scheme: HTTPS'
                              rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                                == ''HTTPS'')'
                          name:
                            description: Name of the check.
                            maxLength: 40
                            pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                            type: string
                            x-kubernetes-validations:
                            - message: leader and after are taken by the skip annotation;
                                choose another name
                              rule: self != 'leader' && self != 'after'
                          tcp:
                            description: TCP sends text, in place of http.
                            properties:
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Port is a number, or the name of a container
                                  port. With service, it is a port of that Service.
                                maxLength: 63
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: write a port from 1 to 65535, or a port's
                                    name
                                  rule: 'type(self) == int ? self >= 1 && self <=
                                    65535 : size(self) > 0'
                              send:
                                description: Send is the text to send. No line break
                                  is added.
                                maxLength: 16384
                                minLength: 1
                                type: string
                              sendExpression:
                                description: SendExpression computes the text. Each
                                  value that is added to its literals must be one
                                  plain word.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              service:
                                description: Service sends the request to a Ready
                                  pod behind this Service of the same namespace, not
                                  to the replica.
                                maxLength: 63
                                type: string
                              timeout:
                                description: Timeout of one request. Default 5s, at
                                  most 1m.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a time-out above zero and at most
                                    1m
                                  rule: duration(self) > duration('0s') && duration(self)
                                    <= duration('1m')
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                              tls:
                                description: TLS, even if empty, turns TLS on.
                                properties:
                                  secretName:
                                    description: SecretName names a Secret with ca.crt
                                      to trust, and with tls.crt and tls.key as a
                                      client certificate.
                                    maxLength: 253
                                    type: string
                                  serverName:
                                    description: 'ServerName is the name that the
                                      pod''s certificate must hold. Default: the pod''s
                                      IP.'
                                    maxLength: 253
                                    type: string
                                type: object
                              until:
                                description: 'Until is the text with which the reply
                                  ends. Default: it ends when the pod closes the connection.'
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - port
                            type: object
                            x-kubernetes-validations:
                            - message: write send or sendExpression, not both
                              rule: '!(has(self.send) && has(self.sendExpression))'
                          when:
                            description: |-
                              When is EachStep (default); BeforeBatch, which first waits until every replica is available again;
                              or BeforeDomain, which is asked only before a new topology domain is disrupted.
                            enum:
                            - EachStep
                            - BeforeBatch
                            - BeforeDomain
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: write exactly one of http, exec, tcp and grpc
                          rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                            x)'
                        - message: this tcp only connects, so there is no reply to
                            read; add send or until
                          rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                            || has(self.tcp.sendExpression) || has(self.tcp.until)'
                      maxItems: 8
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    hooks:
                      description: Hooks run around the stop of each replica.
                      properties:
                        afterReady:
                          description: AfterReady runs once its replacement is Ready,
                            and when a begun stop is abandoned.
                          items:
                            description: Hook is a request that repeats until expect
                              holds, or a wait for another controller.
                            properties:
                              exec:
                                description: Exec runs a command, in place of http.
                                properties:
                                  argExpressions:
                                    description: ArgExpressions compute further arguments,
                                      one each. A string is passed as it is, and anything
                                      else as JSON.
                                    items:
                                      description: Expression is CEL over status,
                                        body, json, pod, successor, saved and the
                                        replica counts.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    maxItems: 16
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  command:
                                    description: Command is the program and its arguments.
                                    items:
                                      maxLength: 4096
                                      type: string
                                    maxItems: 64
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  container:
                                    description: 'Container to run it in. Default:
                                      the one that kubectl exec would choose.'
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one run. Default 5s, at
                                      most 1m. A program that outlasts it is not killed.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                required:
                                - command
                                type: object
                                x-kubernetes-validations:
                                - message: start command with a program
                                  rule: size(self.command) == 0 || size(self.command[0])
                                    > 0
                              expect:
                                description: 'Expect judges the reply. Default: a
                                  2xx reply, exit code 0, any reply to tcp, or SERVING.'
                                maxLength: 4096
                                type: string
                              external:
                                description: |-
                                  External annotates the pod with changeover.dev/hook and waits until another controller sets
                                  done.changeover.dev/<name> to the pod's UID.
                                type: boolean
                              grpc:
                                description: GRPC asks gRPC's health service, in place
                                  of http.
                                properties:
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  service:
                                    description: 'Service is the gRPC service to ask
                                      about, as in a pod''s probe. Default: the whole
                                      server.'
                                    maxLength: 256
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS, even if empty, turns TLS on.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                required:
                                - port
                                type: object
                              http:
                                description: HTTP is the request.
                                properties:
                                  basicAuth:
                                    description: BasicAuth takes a user name and password
                                      from a Secret.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          the keys username and password.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - secretName
                                    type: object
                                  body:
                                    description: Body of the request.
                                    maxLength: 16384
                                    type: string
                                  bodyExpression:
                                    description: BodyExpression computes the body.
                                      A string is sent as it is, and anything else
                                      as JSON.
                                    maxLength: 4096
                                    type: string
                                  headers:
                                    description: Headers to send.
                                    items:
                                      description: HTTPHeader is a header with a fixed
                                        or a secret value.
                                      properties:
                                        name:
                                          description: Name of the header.
                                          maxLength: 128
                                          pattern: ^[-_A-Za-z0-9]+$
                                          type: string
                                        secretKeyRef:
                                          description: SecretKeyRef takes the value
                                            from a Secret.
                                          properties:
                                            key:
                                              description: Key within the Secret.
                                              maxLength: 253
                                              minLength: 1
                                              type: string
                                            name:
                                              description: Name of the Secret.
                                              maxLength: 253
                                              minLength: 1
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          description: Value of the header.
                                          maxLength: 4096
                                          type: string
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-validations:
                                      - message: write either value or secretKeyRef
                                        rule: has(self.value) != has(self.secretKeyRef)
                                    maxItems: 16
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  method:
                                    description: Method of the request. Default GET.
                                    enum:
                                    - GET
                                    - HEAD
                                    - POST
                                    - PUT
                                    - PATCH
                                    - DELETE
                                    type: string
                                  path:
                                    description: Path, with any query. Default /.
                                    maxLength: 2048
                                    type: string
                                    x-kubernetes-validations:
                                    - message: start the path with /
                                      rule: self.startsWith('/')
                                  pathExpression:
                                    description: PathExpression computes the path.
                                    maxLength: 4096
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port. With service, it is a port
                                      of that Service.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  scheme:
                                    description: Scheme is HTTP or HTTPS. Default
                                      HTTP.
                                    enum:
                                    - HTTP
                                    - HTTPS
                                    type: string
                                  service:
                                    description: Service sends the request to a Ready
                                      pod behind this Service of the same namespace,
                                      not to the replica.
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS says how to verify the pod, and
                                      which client certificate to show.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                required:
                                - port
                                type: object
                                x-kubernetes-validations:
                                - message: write path or pathExpression, not both
                                  rule: '!(has(self.path) && has(self.pathExpression))'
                                - message: write body or bodyExpression, not both
                                  rule: '!(has(self.body) && has(self.bodyExpression))'
                                - message: 'tls needs scheme: HTTPS'
                                  rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                                    == ''HTTPS'')'
                              name:
                                description: Name of the hook.
                                maxLength: 40
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                                x-kubernetes-validations:
                                - message: leader and after are taken by the skip
                                    annotation; choose another name
                                  rule: self != 'leader' && self != 'after'
                              onTimeout:
                                description: OnTimeout is Hold (default), which keeps
                                  trying and marks the workload Stalled, or Continue.
                                enum:
                                - Hold
                                - Continue
                                type: string
                              save:
                                description: |-
                                  Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                                  It is kept in status, so that it outlives the pod.
                                maxLength: 4096
                                type: string
                              tcp:
                                description: TCP sends text, in place of http.
                                properties:
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port. With service, it is a port
                                      of that Service.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  send:
                                    description: Send is the text to send. No line
                                      break is added.
                                    maxLength: 16384
                                    minLength: 1
                                    type: string
                                  sendExpression:
                                    description: SendExpression computes the text.
                                      Each value that is added to its literals must
                                      be one plain word.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  service:
                                    description: Service sends the request to a Ready
                                      pod behind this Service of the same namespace,
                                      not to the replica.
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS, even if empty, turns TLS on.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                  until:
                                    description: 'Until is the text with which the
                                      reply ends. Default: it ends when the pod closes
                                      the connection.'
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                required:
                                - port
                                type: object
                                x-kubernetes-validations:
                                - message: write send or sendExpression, not both
                                  rule: '!(has(self.send) && has(self.sendExpression))'
                              timeout:
                                description: Timeout is how long the hook may take.
                                  Default 10m.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: 'write exactly one of http, exec, tcp, grpc
                                and external: true'
                              rule: '[has(self.http), has(self.exec), has(self.tcp),
                                has(self.grpc), has(self.external) && self.external].exists_one(x,
                                x)'
                            - message: expect and save read a reply; remove them from
                                an external hook
                              rule: has(self.http) || has(self.exec) || has(self.tcp)
                                || has(self.grpc) || !(has(self.expect) || has(self.save))
                            - message: this tcp only connects, so there is no reply
                                to read; add send or until
                              rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                                || has(self.tcp.send) || has(self.tcp.sendExpression)
                                || has(self.tcp.until)'
                          maxItems: 8
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        beforeStop:
                          description: BeforeStop runs before a replica is stopped.
                          items:
                            description: Hook is a request that repeats until expect
                              holds, or a wait for another controller.
                            properties:
                              exec:
                                description: Exec runs a command, in place of http.
                                properties:
                                  argExpressions:
                                    description: ArgExpressions compute further arguments,
                                      one each. A string is passed as it is, and anything
                                      else as JSON.
                                    items:
                                      description: Expression is CEL over status,
                                        body, json, pod, successor, saved and the
                                        replica counts.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    maxItems: 16
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  command:
                                    description: Command is the program and its arguments.
                                    items:
                                      maxLength: 4096
                                      type: string
                                    maxItems: 64
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  container:
                                    description: 'Container to run it in. Default:
                                      the one that kubectl exec would choose.'
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one run. Default 5s, at
                                      most 1m. A program that outlasts it is not killed.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                required:
                                - command
                                type: object
                                x-kubernetes-validations:
                                - message: start command with a program
                                  rule: size(self.command) == 0 || size(self.command[0])
                                    > 0
                              expect:
                                description: 'Expect judges the reply. Default: a
                                  2xx reply, exit code 0, any reply to tcp, or SERVING.'
                                maxLength: 4096
                                type: string
                              external:
                                description: |-
                                  External annotates the pod with changeover.dev/hook and waits until another controller sets
                                  done.changeover.dev/<name> to the pod's UID.
                                type: boolean
                              grpc:
                                description: GRPC asks gRPC's health service, in place
                                  of http.
                                properties:
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  service:
                                    description: 'Service is the gRPC service to ask
                                      about, as in a pod''s probe. Default: the whole
                                      server.'
                                    maxLength: 256
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS, even if empty, turns TLS on.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                required:
                                - port
                                type: object
                              http:
                                description: HTTP is the request.
                                properties:
                                  basicAuth:
                                    description: BasicAuth takes a user name and password
                                      from a Secret.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          the keys username and password.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - secretName
                                    type: object
                                  body:
                                    description: Body of the request.
                                    maxLength: 16384
                                    type: string
                                  bodyExpression:
                                    description: BodyExpression computes the body.
                                      A string is sent as it is, and anything else
                                      as JSON.
                                    maxLength: 4096
                                    type: string
                                  headers:
                                    description: Headers to send.
                                    items:
                                      description: HTTPHeader is a header with a fixed
                                        or a secret value.
                                      properties:
                                        name:
                                          description: Name of the header.
                                          maxLength: 128
                                          pattern: ^[-_A-Za-z0-9]+$
                                          type: string
                                        secretKeyRef:
                                          description: SecretKeyRef takes the value
                                            from a Secret.
                                          properties:
                                            key:
                                              description: Key within the Secret.
                                              maxLength: 253
                                              minLength: 1
                                              type: string
                                            name:
                                              description: Name of the Secret.
                                              maxLength: 253
                                              minLength: 1
                                              type: string
                                          required:
                                          - key
                                          - name
                                          type: object
                                        value:
                                          description: Value of the header.
                                          maxLength: 4096
                                          type: string
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-validations:
                                      - message: write either value or secretKeyRef
                                        rule: has(self.value) != has(self.secretKeyRef)
                                    maxItems: 16
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  method:
                                    description: Method of the request. Default GET.
                                    enum:
                                    - GET
                                    - HEAD
                                    - POST
                                    - PUT
                                    - PATCH
                                    - DELETE
                                    type: string
                                  path:
                                    description: Path, with any query. Default /.
                                    maxLength: 2048
                                    type: string
                                    x-kubernetes-validations:
                                    - message: start the path with /
                                      rule: self.startsWith('/')
                                  pathExpression:
                                    description: PathExpression computes the path.
                                    maxLength: 4096
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port. With service, it is a port
                                      of that Service.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  scheme:
                                    description: Scheme is HTTP or HTTPS. Default
                                      HTTP.
                                    enum:
                                    - HTTP
                                    - HTTPS
                                    type: string
                                  service:
                                    description: Service sends the request to a Ready
                                      pod behind this Service of the same namespace,
                                      not to the replica.
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS says how to verify the pod, and
                                      which client certificate to show.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                required:
                                - port
                                type: object
                                x-kubernetes-validations:
                                - message: write path or pathExpression, not both
                                  rule: '!(has(self.path) && has(self.pathExpression))'
                                - message: write body or bodyExpression, not both
                                  rule: '!(has(self.body) && has(self.bodyExpression))'
                                - message: 'tls needs scheme: HTTPS'
                                  rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                                    == ''HTTPS'')'
                              name:
                                description: Name of the hook.
                                maxLength: 40
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                                x-kubernetes-validations:
                                - message: leader and after are taken by the skip
                                    annotation; choose another name
                                  rule: self != 'leader' && self != 'after'
                              onTimeout:
                                description: OnTimeout is Hold (default), which keeps
                                  trying and marks the workload Stalled, or Continue.
                                enum:
                                - Hold
                                - Continue
                                type: string
                              save:
                                description: |-
                                  Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                                  It is kept in status, so that it outlives the pod.
                                maxLength: 4096
                                type: string
                              tcp:
                                description: TCP sends text, in place of http.
                                properties:
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: Port is a number, or the name of
                                      a container port. With service, it is a port
                                      of that Service.
                                    maxLength: 63
                                    x-kubernetes-int-or-string: true
                                    x-kubernetes-validations:
                                    - message: write a port from 1 to 65535, or a
                                        port's name
                                      rule: 'type(self) == int ? self >= 1 && self
                                        <= 65535 : size(self) > 0'
                                  send:
                                    description: Send is the text to send. No line
                                      break is added.
                                    maxLength: 16384
                                    minLength: 1
                                    type: string
                                  sendExpression:
                                    description: SendExpression computes the text.
                                      Each value that is added to its literals must
                                      be one plain word.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  service:
                                    description: Service sends the request to a Ready
                                      pod behind this Service of the same namespace,
                                      not to the replica.
                                    maxLength: 63
                                    type: string
                                  timeout:
                                    description: Timeout of one request. Default 5s,
                                      at most 1m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a time-out above zero and at
                                        most 1m
                                      rule: duration(self) > duration('0s') && duration(self)
                                        <= duration('1m')
                                    - message: write a duration with a unit, such
                                        as 0s, 30s, 10m or 1h30m
                                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                  tls:
                                    description: TLS, even if empty, turns TLS on.
                                    properties:
                                      secretName:
                                        description: SecretName names a Secret with
                                          ca.crt to trust, and with tls.crt and tls.key
                                          as a client certificate.
                                        maxLength: 253
                                        type: string
                                      serverName:
                                        description: 'ServerName is the name that
                                          the pod''s certificate must hold. Default:
                                          the pod''s IP.'
                                        maxLength: 253
                                        type: string
                                    type: object
                                  until:
                                    description: 'Until is the text with which the
                                      reply ends. Default: it ends when the pod closes
                                      the connection.'
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                required:
                                - port
                                type: object
                                x-kubernetes-validations:
                                - message: write send or sendExpression, not both
                                  rule: '!(has(self.send) && has(self.sendExpression))'
                              timeout:
                                description: Timeout is how long the hook may take.
                                  Default 10m.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration with a unit, such as 0s,
                                    30s, 10m or 1h30m
                                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: 'write exactly one of http, exec, tcp, grpc
                                and external: true'
                              rule: '[has(self.http), has(self.exec), has(self.tcp),
                                has(self.grpc), has(self.external) && self.external].exists_one(x,
                                x)'
                            - message: expect and save read a reply; remove them from
                                an external hook
                              rule: has(self.http) || has(self.exec) || has(self.tcp)
                                || has(self.grpc) || !(has(self.expect) || has(self.save))
                            - message: this tcp only connects, so there is no reply
                                to read; add send or until
                              rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                                || has(self.tcp.send) || has(self.tcp.sendExpression)
                                || has(self.tcp.until)'
                          maxItems: 8
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                      type: object
                    identity:
                      description: |-
                        Identity is Interchangeable (default), where a replacement takes a fresh, higher ordinal,
                        or Stable, where it keeps its name, DNS name and claims. It cannot change.
                      enum:
                      - Interchangeable
                      - Stable
                      type: string
                    leader:
                      description: Leader finds the replica that the application elected,
                        which goes last.
                      properties:
                        exec:
                          description: Exec runs a command, in place of http.
                          properties:
                            argExpressions:
                              description: ArgExpressions compute further arguments,
                                one each. A string is passed as it is, and anything
                                else as JSON.
                              items:
                                description: Expression is CEL over status, body,
                                  json, pod, successor, saved and the replica counts.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Command is the program and its arguments.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: 'Container to run it in. Default: the one
                                that kubectl exec would choose.'
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one run. Default 5s, at most
                                1m. A program that outlasts it is not killed.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: start command with a program
                            rule: size(self.command) == 0 || size(self.command[0])
                              > 0
                        expect:
                          description: 'Expect holds for the leader''s reply alone.
                            Default: a 2xx reply, exit code 0, any reply to tcp, or
                            SERVING.'
                          maxLength: 4096
                          type: string
                        grpc:
                          description: GRPC asks gRPC's health service, in place of
                            http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            service:
                              description: 'Service is the gRPC service to ask about,
                                as in a pod''s probe. Default: the whole server.'
                              maxLength: 256
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                        handOff:
                          description: HandOff moves leadership away before the leader
                            is disrupted.
                          properties:
                            eligible:
                              description: 'Eligible holds for the replicas that may
                                succeed the leader, each seen as successor. Default:
                                all.'
                              maxLength: 4096
                              type: string
                            exec:
                              description: Exec runs a command, in place of http.
                              properties:
                                argExpressions:
                                  description: ArgExpressions compute further arguments,
                                    one each. A string is passed as it is, and anything
                                    else as JSON.
                                  items:
                                    description: Expression is CEL over status, body,
                                      json, pod, successor, saved and the replica
                                      counts.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  maxItems: 16
                                  type: array
                                  x-kubernetes-list-type: atomic
                                command:
                                  description: Command is the program and its arguments.
                                  items:
                                    maxLength: 4096
                                    type: string
                                  maxItems: 64
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                container:
                                  description: 'Container to run it in. Default: the
                                    one that kubectl exec would choose.'
                                  maxLength: 63
                                  type: string
                                timeout:
                                  description: Timeout of one run. Default 5s, at
                                    most 1m. A program that outlasts it is not killed.
                                  maxLength: 32
                                  type: string
                                  x-kubernetes-validations:
                                  - message: write a time-out above zero and at most
                                      1m
                                    rule: duration(self) > duration('0s') && duration(self)
                                      <= duration('1m')
                                  - message: write a duration with a unit, such as
                                      0s, 30s, 10m or 1h30m
                                    rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                              required:
                              - command
                              type: object
                              x-kubernetes-validations:
                              - message: start command with a program
                                rule: size(self.command) == 0 || size(self.command[0])
                                  > 0
                            grpc:
                              description: GRPC asks gRPC's health service, in place
                                of http.
                              properties:
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is a number, or the name of a
                                    container port.
                                  maxLength: 63
                                  x-kubernetes-int-or-string: true
                                  x-kubernetes-validations:
                                  - message: write a port from 1 to 65535, or a port's
                                      name
                                    rule: 'type(self) == int ? self >= 1 && self <=
                                      65535 : size(self) > 0'
                                service:
                                  description: 'Service is the gRPC service to ask
                                    about, as in a pod''s probe. Default: the whole
                                    server.'
                                  maxLength: 256
                                  type: string
                                timeout:
                                  description: Timeout of one request. Default 5s,
                                    at most 1m.
                                  maxLength: 32
                                  type: string
                                  x-kubernetes-validations:
                                  - message: write a time-out above zero and at most
                                      1m
                                    rule: duration(self) > duration('0s') && duration(self)
                                      <= duration('1m')
                                  - message: write a duration with a unit, such as
                                      0s, 30s, 10m or 1h30m
                                    rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                tls:
                                  description: TLS, even if empty, turns TLS on.
                                  properties:
                                    secretName:
                                      description: SecretName names a Secret with
                                        ca.crt to trust, and with tls.crt and tls.key
                                        as a client certificate.
                                      maxLength: 253
                                      type: string
                                    serverName:
                                      description: 'ServerName is the name that the
                                        pod''s certificate must hold. Default: the
                                        pod''s IP.'
                                      maxLength: 253
                                      type: string
                                  type: object
                              required:
                              - port
                              type: object
                            http:
                              description: HTTP is the request.
                              properties:
                                basicAuth:
                                  description: BasicAuth takes a user name and password
                                    from a Secret.
                                  properties:
                                    secretName:
                                      description: SecretName names a Secret with
                                        the keys username and password.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                  required:
                                  - secretName
                                  type: object
                                body:
                                  description: Body of the request.
                                  maxLength: 16384
                                  type: string
                                bodyExpression:
                                  description: BodyExpression computes the body. A
                                    string is sent as it is, and anything else as
                                    JSON.
                                  maxLength: 4096
                                  type: string
                                headers:
                                  description: Headers to send.
                                  items:
                                    description: HTTPHeader is a header with a fixed
                                      or a secret value.
                                    properties:
                                      name:
                                        description: Name of the header.
                                        maxLength: 128
                                        pattern: ^[-_A-Za-z0-9]+$
                                        type: string
                                      secretKeyRef:
                                        description: SecretKeyRef takes the value
                                          from a Secret.
                                        properties:
                                          key:
                                            description: Key within the Secret.
                                            maxLength: 253
                                            minLength: 1
                                            type: string
                                          name:
                                            description: Name of the Secret.
                                            maxLength: 253
                                            minLength: 1
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        description: Value of the header.
                                        maxLength: 4096
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-validations:
                                    - message: write either value or secretKeyRef
                                      rule: has(self.value) != has(self.secretKeyRef)
                                  maxItems: 16
                                  type: array
                                  x-kubernetes-list-type: atomic
                                method:
                                  description: Method of the request. Default GET.
                                  enum:
                                  - GET
                                  - HEAD
                                  - POST
                                  - PUT
                                  - PATCH
                                  - DELETE
                                  type: string
                                path:
                                  description: Path, with any query. Default /.
                                  maxLength: 2048
                                  type: string
                                  x-kubernetes-validations:
                                  - message: start the path with /
                                    rule: self.startsWith('/')
                                pathExpression:
                                  description: PathExpression computes the path.
                                  maxLength: 4096
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is a number, or the name of a
                                    container port. With service, it is a port of
                                    that Service.
                                  maxLength: 63
                                  x-kubernetes-int-or-string: true
                                  x-kubernetes-validations:
                                  - message: write a port from 1 to 65535, or a port's
                                      name
                                    rule: 'type(self) == int ? self >= 1 && self <=
                                      65535 : size(self) > 0'
                                scheme:
                                  description: Scheme is HTTP or HTTPS. Default HTTP.
                                  enum:
                                  - HTTP
                                  - HTTPS
                                  type: string
                                service:
                                  description: Service sends the request to a Ready
                                    pod behind this Service of the same namespace,
                                    not to the replica.
                                  maxLength: 63
                                  type: string
                                timeout:
                                  description: Timeout of one request. Default 5s,
                                    at most 1m.
                                  maxLength: 32
                                  type: string
                                  x-kubernetes-validations:
                                  - message: write a time-out above zero and at most
                                      1m
                                    rule: duration(self) > duration('0s') && duration(self)
                                      <= duration('1m')
                                  - message: write a duration with a unit, such as
                                      0s, 30s, 10m or 1h30m
                                    rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                tls:
                                  description: TLS says how to verify the pod, and
                                    which client certificate to show.
                                  properties:
                                    secretName:
                                      description: SecretName names a Secret with
                                        ca.crt to trust, and with tls.crt and tls.key
                                        as a client certificate.
                                      maxLength: 253
                                      type: string
                                    serverName:
                                      description: 'ServerName is the name that the
                                        pod''s certificate must hold. Default: the
                                        pod''s IP.'
                                      maxLength: 253
                                      type: string
                                  type: object
                              required:
                              - port
                              type: object
                              x-kubernetes-validations:
                              - message: write path or pathExpression, not both
                                rule: '!(has(self.path) && has(self.pathExpression))'
                              - message: write body or bodyExpression, not both
                                rule: '!(has(self.body) && has(self.bodyExpression))'
                              - message: 'tls needs scheme: HTTPS'
                                rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                                  == ''HTTPS'')'
                            tcp:
                              description: TCP sends text, in place of http.
                              properties:
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Port is a number, or the name of a
                                    container port. With service, it is a port of
                                    that Service.
                                  maxLength: 63
                                  x-kubernetes-int-or-string: true
                                  x-kubernetes-validations:
                                  - message: write a port from 1 to 65535, or a port's
                                      name
                                    rule: 'type(self) == int ? self >= 1 && self <=
                                      65535 : size(self) > 0'
                                send:
                                  description: Send is the text to send. No line break
                                    is added.
                                  maxLength: 16384
                                  minLength: 1
                                  type: string
                                sendExpression:
                                  description: SendExpression computes the text. Each
                                    value that is added to its literals must be one
                                    plain word.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                service:
                                  description: Service sends the request to a Ready
                                    pod behind this Service of the same namespace,
                                    not to the replica.
                                  maxLength: 63
                                  type: string
                                timeout:
                                  description: Timeout of one request. Default 5s,
                                    at most 1m.
                                  maxLength: 32
                                  type: string
                                  x-kubernetes-validations:
                                  - message: write a time-out above zero and at most
                                      1m
                                    rule: duration(self) > duration('0s') && duration(self)
                                      <= duration('1m')
                                  - message: write a duration with a unit, such as
                                      0s, 30s, 10m or 1h30m
                                    rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                                tls:
                                  description: TLS, even if empty, turns TLS on.
                                  properties:
                                    secretName:
                                      description: SecretName names a Secret with
                                        ca.crt to trust, and with tls.crt and tls.key
                                        as a client certificate.
                                      maxLength: 253
                                      type: string
                                    serverName:
                                      description: 'ServerName is the name that the
                                        pod''s certificate must hold. Default: the
                                        pod''s IP.'
                                      maxLength: 253
                                      type: string
                                  type: object
                                until:
                                  description: 'Until is the text with which the reply
                                    ends. Default: it ends when the pod closes the
                                    connection.'
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - port
                              type: object
                              x-kubernetes-validations:
                              - message: write send or sendExpression, not both
                                rule: '!(has(self.send) && has(self.sendExpression))'
                          type: object
                          x-kubernetes-validations:
                          - message: write exactly one of http, exec, tcp and grpc
                            rule: '[has(self.http), has(self.exec), has(self.tcp),
                              has(self.grpc)].exists_one(x, x)'
                        http:
                          description: HTTP is sent to every replica that is Ready
                            or once was.
                          properties:
                            basicAuth:
                              description: BasicAuth takes a user name and password
                                from a Secret.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with the
                                    keys username and password.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - secretName
                              type: object
                            body:
                              description: Body of the request.
                              maxLength: 16384
                              type: string
                            bodyExpression:
                              description: BodyExpression computes the body. A string
                                is sent as it is, and anything else as JSON.
                              maxLength: 4096
                              type: string
                            headers:
                              description: Headers to send.
                              items:
                                description: HTTPHeader is a header with a fixed or
                                  a secret value.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 128
                                    pattern: ^[-_A-Za-z0-9]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef takes the value from
                                      a Secret.
                                    properties:
                                      key:
                                        description: Key within the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      name:
                                        description: Name of the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value of the header.
                                    maxLength: 4096
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: write either value or secretKeyRef
                                  rule: has(self.value) != has(self.secretKeyRef)
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            method:
                              description: Method of the request. Default GET.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              type: string
                            path:
                              description: Path, with any query. Default /.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            pathExpression:
                              description: PathExpression computes the path.
                              maxLength: 4096
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            scheme:
                              description: Scheme is HTTP or HTTPS. Default HTTP.
                              enum:
                              - HTTP
                              - HTTPS
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS says how to verify the pod, and which
                                client certificate to show.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write path or pathExpression, not both
                            rule: '!(has(self.path) && has(self.pathExpression))'
                          - message: write body or bodyExpression, not both
                            rule: '!(has(self.body) && has(self.bodyExpression))'
                          - message: 'tls needs scheme: HTTPS'
                            rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                              == ''HTTPS'')'
                        lease:
                          description: Lease is held by the leader.
                          properties:
                            name:
                              description: Name of the Lease, in the same namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        selector:
                          description: Selector matches the labels of the leader's
                            entry pod.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        tcp:
                          description: TCP sends text, in place of http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            send:
                              description: Send is the text to send. No line break
                                is added.
                              maxLength: 16384
                              minLength: 1
                              type: string
                            sendExpression:
                              description: SendExpression computes the text. Each
                                value that is added to its literals must be one plain
                                word.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                            until:
                              description: 'Until is the text with which the reply
                                ends. Default: it ends when the pod closes the connection.'
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write send or sendExpression, not both
                            rule: '!(has(self.send) && has(self.sendExpression))'
                      type: object
                      x-kubernetes-validations:
                      - message: write exactly one of selector, lease, http, exec,
                          tcp and grpc
                        rule: '[has(self.selector), has(self.lease), has(self.http),
                          has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                          x)'
                      - message: expect judges the reply to http, exec, tcp or grpc;
                          add one or remove expect
                        rule: has(self.http) || has(self.exec) || has(self.tcp) ||
                          has(self.grpc) || !has(self.expect)
                      - message: each replica is asked whether it leads; remove http.service
                        rule: '!has(self.http) || !has(self.http.service)'
                      - message: each replica is asked whether it leads; remove tcp.service
                        rule: '!has(self.tcp) || !has(self.tcp.service)'
                      - message: this tcp only connects, so there is no reply to read;
                          add send or until
                        rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                          || has(self.tcp.sendExpression) || has(self.tcp.until)'
                    name:
                      description: Name of the role.
                      maxLength: 40
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    persistentVolumeClaimRetentionPolicy:
                      description: PersistentVolumeClaimRetentionPolicy says when
                        claims are deleted. By default they never are.
                      properties:
                        whenDeleted:
                          description: |-
                            WhenDeleted specifies what happens to PVCs created from StatefulSet
                            VolumeClaimTemplates when the StatefulSet is deleted. The default policy
                            of `Retain` causes PVCs to not be affected by StatefulSet deletion. The
                            `Delete` policy causes those PVCs to be deleted.
                          type: string
                        whenScaled:
                          description: |-
                            WhenScaled specifies what happens to PVCs created from StatefulSet
                            VolumeClaimTemplates when the StatefulSet is scaled down. The default
                            policy of `Retain` causes PVCs to not be affected by a scaledown. The
                            `Delete` policy causes the associated PVCs for any excess pods above
                            the replica count to be deleted.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: write Retain or Delete
                        rule: (!has(self.whenDeleted) || self.whenDeleted in ['Retain',
                          'Delete']) && (!has(self.whenScaled) || self.whenScaled
                          in ['Retain', 'Delete'])
                    remove:
                      description: Remove names replicas that go first, each as <set>-<group>-<role>-<ordinal>.
                        With a stable identity their ordinals stay empty while listed.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: set
                    replicas:
                      description: Replicas is the count in each group. Left out,
                        it starts at 1 and an autoscaler may set it on the role's
                        PodSets.
                      format: int32
                      type: integer
                      x-kubernetes-validations:
                      - message: write a count from 0 to 10000
                        rule: self >= 0 && self <= 10000
                    rollout:
                      description: 'Rollout is this role''s own budget within a group.
                        It needs rollout.unit: Role.'
                      properties:
                        inPlace:
                          description: InPlace, when IfPossible, updates images, labels,
                            CPU and memory without recreating the pod. Default Never.
                          enum:
                          - Never
                          - IfPossible
                          type: string
                        inPlaceDelay:
                          description: InPlaceDelay is how long a pod is out of its
                            Services before it is updated in place. Default 5s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'MaxSurge is how many replicas may exist above
                            the wanted count: a number, or a percent rounded up.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 0 to 100000, or a percent
                              such as 25%
                            rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(0|[1-9][0-9]{0,2})%$'')'
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'MaxUnavailable is how many replicas may be
                            unavailable: a number, or a percent rounded down.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 0 to 100000, or a percent
                              from 0% to 100%
                            rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(100|[1-9]?[0-9])%$'')'
                        partition:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Partition is how many replicas, lowest ordinals first, keep their revision:
                            a number, or a percent rounded up.
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 0 to 100000, or a percent
                              from 0% to 100%
                            rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(100|[1-9]?[0-9])%$'')'
                      type: object
                      x-kubernetes-validations:
                      - message: maxUnavailable and maxSurge cannot both be 0; raise
                          one, or leave one out
                        rule: '!(has(self.maxUnavailable) && has(self.maxSurge) &&
                          string(self.maxUnavailable) in [''0'', ''0%''] && string(self.maxSurge)
                          in [''0'', ''0%''])'
                      - message: 'inPlaceDelay needs inPlace: IfPossible'
                        rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                          == ''IfPossible'')'
                    startAfter:
                      description: StartAfter names roles that must be available in
                        a new group before this one starts.
                      items:
                        description: RoleName names a role.
                        maxLength: 40
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 15
                      type: array
                      x-kubernetes-list-type: set
                    template:
                      description: Template describes the replica's pod, or its entry
                        pod where it has workers.
                      properties:
                        metadata:
                          description: Metadata holds the pods' labels and annotations.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations to set. Keys under changeover.dev
                                belong to the operator.
                              maxProperties: 256
                              type: object
                              x-kubernetes-validations:
                              - message: annotations under changeover.dev/ belong
                                  to the operator; remove them from the template
                                rule: self.all(k, !k.startsWith('changeover.dev/')
                                  && !k.startsWith('done.changeover.dev/'))
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels to set. Keys under changeover.dev
                                belong to the operator.
                              maxProperties: 256
                              type: object
                              x-kubernetes-validations:
                              - message: labels under changeover.dev/ belong to the
                                  operator; remove them from the template
                                rule: self.all(k, !k.startsWith('changeover.dev/'))
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          description: Spec is a pod spec.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - spec
                      type: object
                    updateAfter:
                      description: |-
                        UpdateAfter names roles, listed above this one, that must be wholly updated and available in a group before this one
                        is updated there. A rollback goes the other way round. It needs rollout.unit: Role.
                      items:
                        description: RoleName names a role.
                        maxLength: 40
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 15
                      type: array
                      x-kubernetes-list-type: set
                    volumeClaimTemplates:
                      description: VolumeClaimTemplates give each pod claims, named
                        as a StatefulSet names them.
                      items:
                        description: ClaimTemplate describes a claim that each pod
                          gets, named <claim>-<pod>.
                        properties:
                          metadata:
                            description: Metadata names the claim, and with it the
                              volume that containers mount.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to set. Keys under changeover.dev
                                  belong to the operator.
                                maxProperties: 256
                                type: object
                                x-kubernetes-validations:
                                - message: annotations under changeover.dev/ belong
                                    to the operator; remove them from the template
                                  rule: self.all(k, !k.startsWith('changeover.dev/')
                                    && !k.startsWith('done.changeover.dev/'))
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to set. Keys under changeover.dev
                                  belong to the operator.
                                maxProperties: 256
                                type: object
                                x-kubernetes-validations:
                                - message: labels under changeover.dev/ belong to
                                    the operator; remove them from the template
                                  rule: self.all(k, !k.startsWith('changeover.dev/'))
                              name:
                                description: Name of the volume.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          spec:
                            description: Spec is a PersistentVolumeClaim spec. A larger
                              request grows the claims that exist. Any other edit
                              affects only claims made after it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - metadata
                        - spec
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                      x-kubernetes-validations:
                      - message: give each claim template its own name
                        rule: self.all(a, self.exists_one(b, a.metadata.name == b.metadata.name))
                    workers:
                      description: Workers makes each replica an entry pod with workers,
                        replaced as a whole.
                      properties:
                        count:
                          description: Count is the number of workers in each replica,
                            besides the entry.
                          format: int32
                          type: integer
                          x-kubernetes-validations:
                          - message: write a count from 1 to 999, or leave workers
                              out
                            rule: self >= 1 && self <= 999
                        template:
                          description: 'Template describes a worker. Default: the
                            entry''s.'
                          properties:
                            metadata:
                              description: Metadata holds the pods' labels and annotations.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations to set. Keys under changeover.dev
                                    belong to the operator.
                                  maxProperties: 256
                                  type: object
                                  x-kubernetes-validations:
                                  - message: annotations under changeover.dev/ belong
                                      to the operator; remove them from the template
                                    rule: self.all(k, !k.startsWith('changeover.dev/')
                                      && !k.startsWith('done.changeover.dev/'))
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels to set. Keys under changeover.dev
                                    belong to the operator.
                                  maxProperties: 256
                                  type: object
                                  x-kubernetes-validations:
                                  - message: labels under changeover.dev/ belong to
                                      the operator; remove them from the template
                                    rule: self.all(k, !k.startsWith('changeover.dev/'))
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: Spec is a pod spec.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - spec
                          type: object
                      required:
                      - count
                      type: object
                  required:
                  - name
                  - template
                  type: object
                  x-kubernetes-validations:
                  - message: 'a check from: Leader needs a leader block in its role'
                    rule: '!has(self.checks) || has(self.leader) || self.checks.all(c,
                      !has(c.from) || c.from != ''Leader'')'
                  - message: 'a role has no topologyKey; write when: EachStep or BeforeBatch'
                    rule: '!has(self.checks) || self.checks.all(c, !has(c.when) ||
                      c.when != ''BeforeDomain'')'
                  - message: identity cannot change; write the one it had, or use
                      a new name
                    rule: (has(self.identity) && self.identity == 'Stable') == (has(oldSelf.identity)
                      && oldSelf.identity == 'Stable')
                  - message: 'volumeClaimTemplates need identity: Stable'
                    rule: '!has(self.volumeClaimTemplates) || size(self.volumeClaimTemplates)
                      == 0 || (has(self.identity) && self.identity == ''Stable'')'
                  - message: 'persistentVolumeClaimRetentionPolicy needs identity:
                      Stable'
                    rule: '!has(self.persistentVolumeClaimRetentionPolicy) || (has(self.identity)
                      && self.identity == ''Stable'')'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rollout:
                description: Rollout is the budget and pace of replacements, counted
                  in groups.
                properties:
                  brokenAfter:
                    description: |-
                      BrokenAfter is how long a replica may be unready before it counts as broken.
                      Default 0s for interchangeable replicas and 2m for stable ones.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  maxSkew:
                    description: |-
                      MaxSkew is how far one changed role's updated share may run ahead of another's within a group. It also gives
                      each role a Service for each revision that can serve. It needs unit: Role.
                    maxLength: 4
                    type: string
                    x-kubernetes-validations:
                    - message: write a percent from 0% to 100%
                      rule: self.matches('^(100|[1-9]?[0-9])%$')
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxSurge is how many replicas may exist above the
                      wanted count: a number, or a percent rounded up.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent such
                        as 25%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(0|[1-9][0-9]{0,2})%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxUnavailable is how many replicas may be unavailable:
                      a number, or a percent rounded down.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minReadySeconds:
                    description: MinReadySeconds is how long every pod of a replica
                      must be Ready before it is available, at most a week.
                    format: int32
                    maximum: 604800
                    minimum: 0
                    type: integer
                  onFailure:
                    description: |-
                      OnFailure is Hold (default), which updates no more replicas, or Rollback, which returns to the last good revision
                      and leaves the spec as it is. Once this, steps or analysis is written, a crash loop or a missed progressDeadline fails a revision.
                    enum:
                    - Hold
                    - Rollback
                    type: string
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is how many replicas, lowest ordinals first, keep their revision:
                      a number, or a percent rounded up.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  paused:
                    description: Paused stops updates. Healing, scaling and drains
                      go on.
                    type: boolean
                  prePull:
                    description: PrePull has each node pull the new images before
                      its old pod stops.
                    type: boolean
                  progressDeadline:
                    description: ProgressDeadline is how long a workload may make
                      no progress before it is Stalled. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a deadline above zero, such as 10m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  stepInterval:
                    description: StepInterval is the least time between two batches
                      of removals. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  steps:
                    description: Steps are taken by each new revision but the first.
                      After the last one, the rest of the replicas roll.
                    items:
                      description: Step is one stage of a canary. It ends once its
                        replicas are available, its hold is over and analysis has
                        passed.
                      properties:
                        hold:
                          description: Hold is how long the step lasts once its replicas
                            are available, or Manual, which waits for a promotion.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write Manual, or a duration with a unit, such
                              as 30s, 10m or 1h30m
                            rule: self == 'Manual' || self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'Replicas is how many replicas, or groups,
                            run the new revision: a number, or a percent rounded up.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 1 to 100000, or a percent
                              from 1% to 100%
                            rule: 'type(self) == int ? self >= 1 && self <= 100000
                              : self.matches(''^(100|[1-9][0-9]?)%$'')'
                        traffic:
                          description: 'Traffic is the new revision''s share of the
                            requests through spec.traffic. Default: its share of the
                            replicas.'
                          maxLength: 4
                          type: string
                          x-kubernetes-validations:
                          - message: write a percent from 0% to 100%
                            rule: self.matches('^(100|[1-9]?[0-9])%$')
                      required:
                      - replicas
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: steps cannot go down; write each step's replicas at
                        least as high as those before it
                      rule: self.map(s, type(s.replicas) == int, int(s.replicas)).isSorted()
                        && self.map(s, type(s.replicas) == string, int(s.replicas.replace('%',
                        ''))).isSorted()
                    - message: steps cannot go down; write each step's traffic at
                        least as high as that before it
                      rule: self.map(s, has(s.traffic), int(s.traffic.replace('%',
                        ''))).isSorted()
                  terminatingPods:
                    description: TerminatingPods says whether pods that are shutting
                      down count against maxSurge. Default Count.
                    enum:
                    - Count
                    - Ignore
                    type: string
                  unit:
                    description: Unit is Group (default), which replaces whole groups,
                      or Role, which replaces only the changed roles in each.
                    enum:
                    - Group
                    - Role
                    type: string
                type: object
                x-kubernetes-validations:
                - message: maxUnavailable and maxSurge cannot both be 0; raise one,
                    or leave one out
                  rule: '!(has(self.maxUnavailable) && has(self.maxSurge) && string(self.maxUnavailable)
                    in [''0'', ''0%''] && string(self.maxSurge) in [''0'', ''0%''])'
                - message: 'with unit: Role, write maxSurge and partition in each
                    role''s rollout'
                  rule: '!has(self.unit) || self.unit != ''Role'' || !(has(self.maxSurge)
                    || has(self.partition))'
                - message: 'with unit: Role, maxUnavailable is how many groups may
                    be in mid-update; write 1 or more'
                  rule: '!has(self.unit) || self.unit != ''Role'' || !has(self.maxUnavailable)
                    || !(string(self.maxUnavailable) in [''0'', ''0%''])'
                - message: 'whole groups change all their roles at once; write unit:
                    Role, or remove maxSkew'
                  rule: '!has(self.maxSkew) || has(self.unit) && self.unit == ''Role'''
              schedule:
                description: Schedule says when replicas may be updated.
                properties:
                  freezes:
                    description: Freezes are times in which none may, whatever the
                      windows say.
                    items:
                      description: Freeze is one span of time.
                      properties:
                        from:
                          description: From is when it begins, in RFC 3339.
                          maxLength: 40
                          type: string
                        reason:
                          description: Reason is shown to those whose rollouts wait.
                          maxLength: 200
                          type: string
                        until:
                          description: Until is when it ends.
                          maxLength: 40
                          type: string
                      required:
                      - from
                      - until
                      type: object
                      x-kubernetes-validations:
                      - message: write both times as 2030-11-25T00:00:00Z, and until
                          after from
                        rule: timestamp(self.from) < timestamp(self.until)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  windows:
                    description: Windows are the times in which updates may begin.
                      With none, any time will do.
                    items:
                      description: Window is a time that recurs.
                      properties:
                        cron:
                          description: 'Cron says when it opens: minute, hour, day
                            of the month, month and day of the week.'
                          maxLength: 128
                          type: string
                          x-kubernetes-validations:
                          - message: write five fields, such as 0 22 * * 1-5, and
                              any time zone in timeZone
                            rule: self.matches('^ *[-0-9*,/]+ +[-0-9*,/]+ +[-0-9*?,/]+
                              +[-0-9A-Za-z*,/]+ +[-0-9A-Za-z*?,/]+ *$')
                        duration:
                          description: Duration is how long it stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration of 1m or more
                            rule: duration(self) >= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        timeZone:
                          description: 'TimeZone is a name from the tz database, such
                            as Europe/Berlin. Default: UTC.'
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: write a time zone's name, such as Europe/Berlin
                            rule: self.matches('^[A-Z][-+A-Za-z0-9_/]*$') && self
                              != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                      required:
                      - cron
                      - duration
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              scheduling:
                description: Scheduling places the pods of each group as one.
                properties:
                  exclusive:
                    description: Exclusive keeps the set's other replicas, or groups,
                      out of that domain.
                    type: boolean
                  gang:
                    description: Gang has a gang scheduler place all the pods of a
                      replica, or of a group, or none of them.
                    properties:
                      queue:
                        description: Queue is a Volcano Queue, by default its own
                          default, or a Kueue LocalQueue.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: write the name of a queue, such as inference
                          rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                      scheduler:
                        description: Scheduler is Volcano, Coscheduling, Kueue, or
                          Native for Kubernetes' own.
                        enum:
                        - Volcano
                        - Coscheduling
                        - Kueue
                        - Native
                        type: string
                    required:
                    - scheduler
                    type: object
                    x-kubernetes-validations:
                    - message: Kueue admits pods through a queue; write the name of
                        a LocalQueue of this namespace as queue
                      rule: self.scheduler != 'Kueue' || has(self.queue)
                    - message: 'Coscheduling and Native have no queues; remove queue,
                        or write scheduler: Volcano or Kueue'
                      rule: self.scheduler in ['Volcano', 'Kueue'] || !has(self.queue)
                  placementTimeout:
                    description: |-
                      PlacementTimeout is how long a replica or a group may be only partly placed, or partly within a quota, while another
                      that was serving or has waited longer needs room. It then gives its places back, and tries again later.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a time-out of at least 1s, such as 30s
                      rule: duration(self) >= duration('1s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  together:
                    description: Together names a node label. All pods of a replica,
                      or of a group, share one of its values.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: write the key of a node label, such as topology.kubernetes.io/zone
                      rule: '!format.qualifiedName().validate(self).hasValue()'
                type: object
                x-kubernetes-validations:
                - message: exclusive needs together; write the node label whose domains
                    are not to be shared
                  rule: '!has(self.exclusive) || !self.exclusive || has(self.together)'
                - message: a gang is placed whole or not at all, so it has no places
                    to give back; remove placementTimeout, or remove gang
                  rule: '!has(self.gang) || !has(self.placementTimeout)'
              traffic:
                description: Traffic gives a new revision its step's share of the
                  requests.
                properties:
                  delay:
                    description: Delay is how long a gateway may go on using the old
                      weights after it has accepted new ones. Default 10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  httpRoute:
                    description: HTTPRoute names a route of the same namespace that
                      sends to a Service of these pods. It is copied, and never edited.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - httpRoute
                type: object
            required:
            - roles
            type: object
            x-kubernetes-validations:
            - message: 'a role''s rollout needs rollout.unit: Role; write that, or
                remove the role''s rollout'
              rule: (has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == 'Role') || self.roles.all(r, !has(r.rollout))
            - message: 'onTimeout follows a late surge, and groups and stable roles
                do not surge by default; remove it or write strategy: Surge'
              rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == ''Role'' && self.roles.exists(r, !has(r.identity) || r.identity
                != ''Stable'')'
            - message: startAfter must name other roles of this set
              rule: self.roles.all(r, !has(r.startAfter) || r.startAfter.all(n, n
                != r.name && self.roles.exists(o, o.name == n)))
            - message: a set may have at most 20000 pods; lower a count, or split
                the set
              rule: 'self.replicas * self.roles.map(r, (has(r.replicas) ? r.replicas
                : 1) * (has(r.workers) ? r.workers.count + 1 : 1)).sum() <= 20000'
            - message: 'a GroupSet has no leader and no topologyKey; write from: All
                or Any, and when: EachStep or BeforeBatch'
              rule: '!has(self.checks) || self.checks.all(c, (!has(c.from) || c.from
                != ''Leader'') && (!has(c.when) || c.when != ''BeforeDomain''))'
            - message: a step's traffic needs a route; write traffic.httpRoute, or
                remove traffic from the steps
              rule: has(self.traffic) || !has(self.rollout) || !has(self.rollout.steps)
                || self.rollout.steps.all(s, !has(s.traffic))
            - message: traffic follows the steps of a canary; write rollout.steps,
                or remove traffic
              rule: '!has(self.traffic) || has(self.analysis) || has(self.rollout)
                && has(self.rollout.steps) && size(self.rollout.steps) > 0'
            - message: a gang places several pods as one, and each group is a single
                pod; add workers, replicas or a role, or remove scheduling.gang
              rule: '!has(self.scheduling) || !has(self.scheduling.gang) || size(self.roles)
                > 1 || self.roles.exists(r, has(r.workers) || !has(r.replicas) ||
                r.replicas != 1)'
            - message: 'Kueue admits at most 8 pod templates as one; merge roles,
                or write rollout.unit: Role, under which it admits each replica by
                itself'
              rule: '!has(self.scheduling) || !has(self.scheduling.gang) || self.scheduling.gang.scheduler
                != ''Kueue'' || has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == ''Role'' || self.roles.map(r, has(r.workers) && has(r.workers.template)
                ? 2 : 1).sum() <= 8'
            - message: 'a whole group stops at once, so a role''s leader, checks,
                hooks and updateAfter would have no say; write rollout.unit: Role,
                or remove them'
              rule: has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == 'Role' || self.roles.all(r, !has(r.leader) && !has(r.checks) &&
                !has(r.hooks) && !has(r.updateAfter))
            - message: updateAfter may name only roles that are listed above its own,
                so that no cycle can form; correct the name, or list the roles in
                the order in which they update
              rule: self.roles.all(i, r, !has(r.updateAfter) || r.updateAfter.all(n,
                self.roles.exists(j, o, j < i && o.name == n)))
            - message: maxSkew moves the roles together, and updateAfter one after
                another; remove one of the two
              rule: '!has(self.rollout) || !has(self.rollout.maxSkew) || self.roles.all(r,
                !has(r.updateAfter))'
            - message: each group has a leader of its own, and one Lease has one holder;
                find the leader in another way, or write one GroupSet for each group
              rule: self.replicas <= 1 || self.roles.all(r, !has(r.leader) || !has(r.leader.lease))
            - message: Kueue admits a pod as it was made, and would not count a change
                in place; remove each role's rollout.inPlace
              rule: '!has(self.scheduling) || !has(self.scheduling.gang) || self.scheduling.gang.scheduler
                != ''Kueue'' || self.roles.all(r, !has(r.rollout) || !has(r.rollout.inPlace)
                || r.rollout.inPlace != ''IfPossible'')'
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              availableReplicas:
                description: AvailableReplicas are those that count towards the budget.
                format: int32
                type: integer
              budget:
                description: Budget is the budget in force, with defaults and percents
                  resolved.
                properties:
                  footprint:
                    description: Footprint is how many replicas hold or may claim
                      node capacity now.
                    format: int32
                    type: integer
                  maxSurge:
                    description: MaxSurge is how far the footprint may rise above
                      it.
                    format: int32
                    type: integer
                  maxUnavailable:
                    description: MaxUnavailable is how far available may fall below
                      that count.
                    format: int32
                    type: integer
                  partition:
                    description: Partition is how many replicas keep their revision.
                    format: int32
                    type: integer
                  replicas:
                    description: Replicas is the count that the bounds refer to. It
                      is above spec.replicas while a scale-in is held.
                    format: int32
                    type: integer
                required:
                - footprint
                - maxSurge
                - maxUnavailable
                - partition
                - replicas
                type: object
              canary:
                description: Canary is set while the update revision is on trial,
                  and once it has failed.
                properties:
                  failure:
                    description: 'Failure says why the revision has failed: Aborted,
                      AnalysisFailed, CrashLooping or ProgressDeadlineExceeded.'
                    properties:
                      message:
                        description: Message is for people.
                        type: string
                      reason:
                        description: Reason is a fixed word that programs can branch
                          on.
                        type: string
                      replica:
                        description: Replica is the replica that waits, where there
                          is one.
                        type: string
                      skip:
                        description: Skip is the name that waives this wait in the
                          skip annotation, where one does.
                        type: string
                    required:
                    - message
                    - reason
                    type: object
                  holdsUntil:
                    description: HoldsUntil is when the step's timed hold ends.
                    format: date-time
                    type: string
                  metrics:
                    description: Metrics has the latest word on each metric of the
                      analysis.
                    items:
                      description: MetricStatus is the evidence of one metric.
                      properties:
                        evidence:
                          description: Evidence is for people, such as "new 5.1% of
                            412, old 0.1% of 3,980".
                          type: string
                        name:
                          description: Name of the metric.
                          type: string
                        verdict:
                          description: Verdict is Pending, Passed, Failed, NoData,
                            or Shared where the old replicas fail alike.
                          type: string
                      required:
                      - evidence
                      - name
                      - verdict
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  phase:
                    description: Phase is Progressing, Holding, Failed or RolledBack.
                    type: string
                  replicas:
                    description: Replicas is how many the step puts on the new revision.
                    format: int32
                    type: integer
                  step:
                    description: Step counts from 1. It is above steps once the rest
                      of the replicas roll.
                    format: int32
                    type: integer
                  steps:
                    description: Steps is how many there are.
                    format: int32
                    type: integer
                  traffic:
                    description: Traffic is the percent of requests that the route
                      sends to the new revision.
                    format: int32
                    type: integer
                required:
                - phase
                - replicas
                - step
                - steps
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentRevision:
                description: CurrentRevision is the last revision that every replica
                  ran, and that a rollback returns to.
                type: string
              leader:
                description: Leader is the replica that led when last asked. A Lease
                  or an HTTP probe is asked only before a disruption.
                type: string
              memory:
                description: Memory is the planner's record of work in flight. Only
                  the operator writes it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              replicas:
                description: Replicas exist and are not terminating.
                format: int32
                type: integer
              roles:
                description: Roles counts each role's replicas over all groups.
                items:
                  description: RoleStatus counts one role's replicas over all groups.
                  properties:
                    availableReplicas:
                      description: AvailableReplicas are those that count towards
                        the budget.
                      format: int32
                      type: integer
                    name:
                      description: Name of the role.
                      type: string
                    replicas:
                      description: Replicas exist and are not terminating.
                      format: int32
                      type: integer
                    terminatingReplicas:
                      description: TerminatingReplicas are shutting down.
                      format: int32
                      type: integer
                    updatedReplicas:
                      description: UpdatedReplicas are those on the wanted revision.
                      format: int32
                      type: integer
                    wantedReplicas:
                      description: WantedReplicas is the sum of the wanted counts.
                      format: int32
                      type: integer
                  required:
                  - name
                  - wantedReplicas
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              selector:
                description: Selector matches the entry pods of every role, for autoscalers.
                type: string
              terminatingReplicas:
                description: TerminatingReplicas are shutting down.
                format: int32
                type: integer
              timings:
                description: Timings are how long replicas took to start and to stop.
                properties:
                  startMilliseconds:
                    description: StartMilliseconds runs from a replica's creation
                      until it is Ready.
                    format: int64
                    type: integer
                  stopMilliseconds:
                    description: StopMilliseconds runs from a replica's deletion until
                      it is gone.
                    format: int64
                    type: integer
                type: object
              trail:
                description: Trail holds the latest promotions, aborts, retries, skips,
                  failures and fall-backs, oldest first.
                items:
                  description: TrailEntry is one promotion, abort, retry, skip, failure
                    or fall-back.
                  properties:
                    by:
                      description: 'By is who or what caused it: a user, the program
                        that wrote the object, or a setting.'
                      type: string
                    message:
                      description: Message says what happened.
                      type: string
                    reason:
                      description: Reason is a fixed word, and that of its event.
                      type: string
                    time:
                      description: Time is when the operator acted on it.
                      format: date-time
                      type: string
                    workload:
                      description: Workload is the one of a policy's that it concerns.
                      type: string
                  required:
                  - by
                  - message
                  - reason
                  - time
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              updateRevision:
                description: UpdateRevision is the wanted revision.
                type: string
              updatedReplicas:
                description: UpdatedReplicas are those on the wanted revision.
                format: int32
                type: integer
              waiting:
                description: Waiting says what holds work back, most serious first.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: Warnings name what is likely to defeat a setting.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'shorten the set''s name or a role''s to at most 41 characters
            together: pod names add a group, an ordinal and a worker index, and may
            have 63'
          rule: self.spec.roles.all(r, size(self.metadata.name) + size(r.name) <=
            41)
        - message: 'start the name with a letter and use no dots: it becomes part
            of host names'
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - message: list a role's own replicas in its remove, each as <set>-<group>-<role>-<ordinal>
          rule: self.spec.roles.all(r, !has(r.remove) || r.remove.all(n, size(n) >
            size(self.metadata.name) && n.substring(0, size(self.metadata.name)) ==
            self.metadata.name && n.substring(size(self.metadata.name)).matches('^-(0|[1-9][0-9]{0,2})-'
            + r.name + '-(0|[1-9][0-9]{0,8})$')))
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
# Source: changeover/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: changeover
  name: podsets.changeover.dev
spec:
  group: changeover.dev
  names:
    categories:
    - changeover
    kind: PodSet
    listKind: PodSetList
    plural: podsets
    singular: podset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Wanted
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.terminatingReplicas
      name: Terminating
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.waiting[0].message
      name: Waiting
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PodSet runs replicas of one role, each a pod or an entry pod
          with workers.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what is wanted.
            properties:
              analysis:
                description: Analysis judges each new revision by its metrics.
                properties:
                  interval:
                    description: Interval is the time between two readings. Default
                      10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write an interval from 1s to 4m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('4m')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  metrics:
                    description: Metrics are judged side by side.
                    items:
                      description: Metric compares the new replicas with the old ones
                        by what their pods expose, or asks a Prometheus.
                      properties:
                        expect:
                          description: Expect is CEL over value, and must hold for
                            every series of the result.
                          maxLength: 4096
                          type: string
                        name:
                          description: Name of the metric.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        prometheus:
                          description: Prometheus is a query, whose result expect
                            judges.
                          properties:
                            query:
                              description: Query is PromQL. In the value of a label
                                matcher, $newPods and $oldPods stand for the pods
                                of each side, and $namespace for theirs.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            source:
                              description: Source names one of the servers that the
                                operator's administrator has listed.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - query
                          - source
                          type: object
                        ratio:
                          description: Ratio compares the share of bad requests.
                          properties:
                            bad:
                              description: Bad counts the requests that failed.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            total:
                              description: Total counts all requests, the bad ones
                                too.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - bad
                          - total
                          type: object
                        scrape:
                          description: Scrape says where each replica's entry pod
                            exposes its metrics.
                          properties:
                            path:
                              description: Path, with any query. Default /metrics.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. A name leaves out the roles that lack it.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                          required:
                          - port
                          type: object
                        slow:
                          description: Slow compares the share of slow requests.
                          properties:
                            above:
                              description: Above is the bound of one of its buckets.
                                A request that takes longer is slow.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            histogram:
                              description: Histogram is its name without _bucket,
                                with any label matchers.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - above
                          - histogram
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: write exactly one of ratio, slow and prometheus
                        rule: '[has(self.ratio), has(self.slow), has(self.prometheus)].exists_one(x,
                          x)'
                      - message: ratio and slow need scrape, and prometheus takes
                          none
                        rule: has(self.scrape) != has(self.prometheus)
                      - message: prometheus needs expect, such as value < 100, and
                          ratio and slow take none
                        rule: has(self.expect) == has(self.prometheus)
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  timeout:
                    description: Timeout is how long a step may go without a verdict
                      before the workload is Stalled. Nothing is rolled back for it.
                      Default 30m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a time-out above zero, such as 30m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                required:
                - metrics
                type: object
              checks:
                description: Checks must pass before a replica is disrupted.
                items:
                  description: Check asks the application whether it can lose another
                    replica.
                  properties:
                    exec:
                      description: Exec runs a command, in place of http.
                      properties:
                        argExpressions:
                          description: ArgExpressions compute further arguments, one
                            each. A string is passed as it is, and anything else as
                            JSON.
                          items:
                            description: Expression is CEL over status, body, json,
                              pod, successor, saved and the replica counts.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          description: Command is the program and its arguments.
                          items:
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        container:
                          description: 'Container to run it in. Default: the one that
                            kubectl exec would choose.'
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one run. Default 5s, at most 1m.
                            A program that outlasts it is not killed.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - command
                      type: object
                      x-kubernetes-validations:
                      - message: start command with a program
                        rule: size(self.command) == 0 || size(self.command[0]) > 0
                    expect:
                      description: 'Expect judges the reply. Default: a 2xx reply,
                        exit code 0, any reply to tcp, or SERVING.'
                      maxLength: 4096
                      type: string
                    from:
                      description: From says which available replicas must pass. Default
                        All.
                      enum:
                      - All
                      - Any
                      - Leader
                      type: string
                    grpc:
                      description: GRPC asks gRPC's health service, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        service:
                          description: 'Service is the gRPC service to ask about,
                            as in a pod''s probe. Default: the whole server.'
                          maxLength: 256
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                    http:
                      description: HTTP is the request.
                      properties:
                        basicAuth:
                          description: BasicAuth takes a user name and password from
                            a Secret.
                          properties:
                            secretName:
                              description: SecretName names a Secret with the keys
                                username and password.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - secretName
                          type: object
                        body:
                          description: Body of the request.
                          maxLength: 16384
                          type: string
                        bodyExpression:
                          description: BodyExpression computes the body. A string
                            is sent as it is, and anything else as JSON.
                          maxLength: 4096
                          type: string
                        headers:
                          description: Headers to send.
                          items:
                            description: HTTPHeader is a header with a fixed or a
                              secret value.
                            properties:
                              name:
                                description: Name of the header.
                                maxLength: 128
                                pattern: ^[-_A-Za-z0-9]+$
                                type: string
                              secretKeyRef:
                                description: SecretKeyRef takes the value from a Secret.
                                properties:
                                  key:
                                    description: Key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name of the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                description: Value of the header.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: write either value or secretKeyRef
                              rule: has(self.value) != has(self.secretKeyRef)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        method:
                          description: Method of the request. Default GET.
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path, with any query. Default /.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: start the path with /
                            rule: self.startsWith('/')
                        pathExpression:
                          description: PathExpression computes the path.
                          maxLength: 4096
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        scheme:
                          description: Scheme is HTTP or HTTPS. Default HTTP.
                          enum:
                          - HTTP
                          - HTTPS
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS says how to verify the pod, and which client
                            certificate to show.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write path or pathExpression, not both
                        rule: '!(has(self.path) && has(self.pathExpression))'
                      - message: write body or bodyExpression, not both
                        rule: '!(has(self.body) && has(self.bodyExpression))'
                      - message: 'tls needs scheme: HTTPS'
                        rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                          == ''HTTPS'')'
                    name:
                      description: Name of the check.
                      maxLength: 40
                      pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: leader and after are taken by the skip annotation;
                          choose another name
                        rule: self != 'leader' && self != 'after'
                    tcp:
                      description: TCP sends text, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        send:
                          description: Send is the text to send. No line break is
                            added.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        sendExpression:
                          description: SendExpression computes the text. Each value
                            that is added to its literals must be one plain word.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                        until:
                          description: 'Until is the text with which the reply ends.
                            Default: it ends when the pod closes the connection.'
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write send or sendExpression, not both
                        rule: '!(has(self.send) && has(self.sendExpression))'
                    when:
                      description: |-
                        When is EachStep (default); BeforeBatch, which first waits until every replica is available again;
                        or BeforeDomain, which is asked only before a new topology domain is disrupted.
                      enum:
                      - EachStep
                      - BeforeBatch
                      - BeforeDomain
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: write exactly one of http, exec, tcp and grpc
                    rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                      x)'
                  - message: this tcp only connects, so there is no reply to read;
                      add send or until
                    rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                      || has(self.tcp.sendExpression) || has(self.tcp.until)'
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              drain:
                description: Drain makes evictions wait for the planner.
                properties:
                  onCordon:
                    description: OnCordon begins at a cordon or a node autoscaler's
                      drain taint, before any eviction.
                    type: boolean
                  onTimeout:
                    description: OnTimeout says what follows a surge that is late
                      or cannot work. Default Budget.
                    enum:
                    - Budget
                    - Hold
                    type: string
                  strategy:
                    description: |-
                      Strategy is Surge, which starts the replacement first, or Budget, where evictions take turns within
                      maxUnavailable, taken as at least 1. Default Surge for interchangeable replicas and Budget for stable ones.
                    enum:
                    - Surge
                    - Budget
                    type: string
                  timeout:
                    description: Timeout is how long a surge may take, for a stable
                      replica from its first eviction request. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: 'onTimeout follows a late surge; remove it or write strategy:
                    Surge'
                  rule: '!has(self.strategy) || self.strategy != ''Budget'' || !has(self.onTimeout)'
              hooks:
                description: Hooks run around the stop of each replica.
                properties:
                  afterReady:
                    description: AfterReady runs once its replacement is Ready, and
                      when a begun stop is abandoned.
                    items:
                      description: Hook is a request that repeats until expect holds,
                        or a wait for another controller.
                      properties:
                        exec:
                          description: Exec runs a command, in place of http.
                          properties:
                            argExpressions:
                              description: ArgExpressions compute further arguments,
                                one each. A string is passed as it is, and anything
                                else as JSON.
                              items:
                                description: Expression is CEL over status, body,
                                  json, pod, successor, saved and the replica counts.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Command is the program and its arguments.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: 'Container to run it in. Default: the one
                                that kubectl exec would choose.'
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one run. Default 5s, at most
                                1m. A program that outlasts it is not killed.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: start command with a program
                            rule: size(self.command) == 0 || size(self.command[0])
                              > 0
                        expect:
                          description: 'Expect judges the reply. Default: a 2xx reply,
                            exit code 0, any reply to tcp, or SERVING.'
                          maxLength: 4096
                          type: string
                        external:
                          description: |-
                            External annotates the pod with changeover.dev/hook and waits until another controller sets
                            done.changeover.dev/<name> to the pod's UID.
                          type: boolean
                        grpc:
                          description: GRPC asks gRPC's health service, in place of
                            http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            service:
                              description: 'Service is the gRPC service to ask about,
                                as in a pod''s probe. Default: the whole server.'
                              maxLength: 256
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                        http:
                          description: HTTP is the request.
                          properties:
                            basicAuth:
                              description: BasicAuth takes a user name and password
                                from a Secret.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with the
                                    keys username and password.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - secretName
                              type: object
                            body:
                              description: Body of the request.
                              maxLength: 16384
                              type: string
                            bodyExpression:
                              description: BodyExpression computes the body. A string
                                is sent as it is, and anything else as JSON.
                              maxLength: 4096
                              type: string
                            headers:
                              description: Headers to send.
                              items:
                                description: HTTPHeader is a header with a fixed or
                                  a secret value.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 128
                                    pattern: ^[-_A-Za-z0-9]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef takes the value from
                                      a Secret.
                                    properties:
                                      key:
                                        description: Key within the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      name:
                                        description: Name of the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value of the header.
                                    maxLength: 4096
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: write either value or secretKeyRef
                                  rule: has(self.value) != has(self.secretKeyRef)
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            method:
                              description: Method of the request. Default GET.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              type: string
                            path:
                              description: Path, with any query. Default /.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            pathExpression:
                              description: PathExpression computes the path.
                              maxLength: 4096
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            scheme:
                              description: Scheme is HTTP or HTTPS. Default HTTP.
                              enum:
                              - HTTP
                              - HTTPS
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS says how to verify the pod, and which
                                client certificate to show.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write path or pathExpression, not both
                            rule: '!(has(self.path) && has(self.pathExpression))'
                          - message: write body or bodyExpression, not both
                            rule: '!(has(self.body) && has(self.bodyExpression))'
                          - message: 'tls needs scheme: HTTPS'
                            rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                              == ''HTTPS'')'
                        name:
                          description: Name of the hook.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        onTimeout:
                          description: OnTimeout is Hold (default), which keeps trying
                            and marks the workload Stalled, or Continue.
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          description: |-
                            Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                            It is kept in status, so that it outlives the pod.
                          maxLength: 4096
                          type: string
                        tcp:
                          description: TCP sends text, in place of http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            send:
                              description: Send is the text to send. No line break
                                is added.
                              maxLength: 16384
                              minLength: 1
                              type: string
                            sendExpression:
                              description: SendExpression computes the text. Each
                                value that is added to its literals must be one plain
                                word.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                            until:
                              description: 'Until is the text with which the reply
                                ends. Default: it ends when the pod closes the connection.'
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write send or sendExpression, not both
                            rule: '!(has(self.send) && has(self.sendExpression))'
                        timeout:
                          description: Timeout is how long the hook may take. Default
                            10m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'write exactly one of http, exec, tcp, grpc and external:
                          true'
                        rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc),
                          has(self.external) && self.external].exists_one(x, x)'
                      - message: expect and save read a reply; remove them from an
                          external hook
                        rule: has(self.http) || has(self.exec) || has(self.tcp) ||
                          has(self.grpc) || !(has(self.expect) || has(self.save))
                      - message: this tcp only connects, so there is no reply to read;
                          add send or until
                        rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                          || has(self.tcp.send) || has(self.tcp.sendExpression) ||
                          has(self.tcp.until)'
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  beforeStop:
                    description: BeforeStop runs before a replica is stopped.
                    items:
                      description: Hook is a request that repeats until expect holds,
                        or a wait for another controller.
                      properties:
                        exec:
                          description: Exec runs a command, in place of http.
                          properties:
                            argExpressions:
                              description: ArgExpressions compute further arguments,
                                one each. A string is passed as it is, and anything
                                else as JSON.
                              items:
                                description: Expression is CEL over status, body,
                                  json, pod, successor, saved and the replica counts.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Command is the program and its arguments.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: 'Container to run it in. Default: the one
                                that kubectl exec would choose.'
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one run. Default 5s, at most
                                1m. A program that outlasts it is not killed.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: start command with a program
                            rule: size(self.command) == 0 || size(self.command[0])
                              > 0
                        expect:
                          description: 'Expect judges the reply. Default: a 2xx reply,
                            exit code 0, any reply to tcp, or SERVING.'
                          maxLength: 4096
                          type: string
                        external:
                          description: |-
                            External annotates the pod with changeover.dev/hook and waits until another controller sets
                            done.changeover.dev/<name> to the pod's UID.
                          type: boolean
                        grpc:
                          description: GRPC asks gRPC's health service, in place of
                            http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            service:
                              description: 'Service is the gRPC service to ask about,
                                as in a pod''s probe. Default: the whole server.'
                              maxLength: 256
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                        http:
                          description: HTTP is the request.
                          properties:
                            basicAuth:
                              description: BasicAuth takes a user name and password
                                from a Secret.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with the
                                    keys username and password.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - secretName
                              type: object
                            body:
                              description: Body of the request.
                              maxLength: 16384
                              type: string
                            bodyExpression:
                              description: BodyExpression computes the body. A string
                                is sent as it is, and anything else as JSON.
                              maxLength: 4096
                              type: string
                            headers:
                              description: Headers to send.
                              items:
                                description: HTTPHeader is a header with a fixed or
                                  a secret value.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 128
                                    pattern: ^[-_A-Za-z0-9]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef takes the value from
                                      a Secret.
                                    properties:
                                      key:
                                        description: Key within the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      name:
                                        description: Name of the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value of the header.
                                    maxLength: 4096
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: write either value or secretKeyRef
                                  rule: has(self.value) != has(self.secretKeyRef)
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            method:
                              description: Method of the request. Default GET.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              type: string
                            path:
                              description: Path, with any query. Default /.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            pathExpression:
                              description: PathExpression computes the path.
                              maxLength: 4096
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            scheme:
                              description: Scheme is HTTP or HTTPS. Default HTTP.
                              enum:
                              - HTTP
                              - HTTPS
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS says how to verify the pod, and which
                                client certificate to show.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write path or pathExpression, not both
                            rule: '!(has(self.path) && has(self.pathExpression))'
                          - message: write body or bodyExpression, not both
                            rule: '!(has(self.body) && has(self.bodyExpression))'
                          - message: 'tls needs scheme: HTTPS'
                            rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                              == ''HTTPS'')'
                        name:
                          description: Name of the hook.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        onTimeout:
                          description: OnTimeout is Hold (default), which keeps trying
                            and marks the workload Stalled, or Continue.
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          description: |-
                            Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                            It is kept in status, so that it outlives the pod.
                          maxLength: 4096
                          type: string
                        tcp:
                          description: TCP sends text, in place of http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            send:
                              description: Send is the text to send. No line break
                                is added.
                              maxLength: 16384
                              minLength: 1
                              type: string
                            sendExpression:
                              description: SendExpression computes the text. Each
                                value that is added to its literals must be one plain
                                word.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                            until:
                              description: 'Until is the text with which the reply
                                ends. Default: it ends when the pod closes the connection.'
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write send or sendExpression, not both
                            rule: '!(has(self.send) && has(self.sendExpression))'
                        timeout:
                          description: Timeout is how long the hook may take. Default
                            10m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'write exactly one of http, exec, tcp, grpc and external:
                          true'
                        rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc),
                          has(self.external) && self.external].exists_one(x, x)'
                      - message: expect and save read a reply; remove them from an
                          external hook
                        rule: has(self.http) || has(self.exec) || has(self.tcp) ||
                          has(self.grpc) || !(has(self.expect) || has(self.save))
                      - message: this tcp only connects, so there is no reply to read;
                          add send or until
                        rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                          || has(self.tcp.send) || has(self.tcp.sendExpression) ||
                          has(self.tcp.until)'
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              identity:
                description: |-
                  Identity is Interchangeable (default), where a replacement takes a fresh, higher ordinal,
                  or Stable, where it keeps its name, DNS name and claims. It cannot change.
                enum:
                - Interchangeable
                - Stable
                type: string
              leader:
                description: Leader finds the replica that the application elected,
                  which goes last.
                properties:
                  exec:
                    description: Exec runs a command, in place of http.
                    properties:
                      argExpressions:
                        description: ArgExpressions compute further arguments, one
                          each. A string is passed as it is, and anything else as
                          JSON.
                        items:
                          description: Expression is CEL over status, body, json,
                            pod, successor, saved and the replica counts.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      command:
                        description: Command is the program and its arguments.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      container:
                        description: 'Container to run it in. Default: the one that
                          kubectl exec would choose.'
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one run. Default 5s, at most 1m. A
                          program that outlasts it is not killed.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                    required:
                    - command
                    type: object
                    x-kubernetes-validations:
                    - message: start command with a program
                      rule: size(self.command) == 0 || size(self.command[0]) > 0
                  expect:
                    description: 'Expect holds for the leader''s reply alone. Default:
                      a 2xx reply, exit code 0, any reply to tcp, or SERVING.'
                    maxLength: 4096
                    type: string
                  grpc:
                    description: GRPC asks gRPC's health service, in place of http.
                    properties:
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      service:
                        description: 'Service is the gRPC service to ask about, as
                          in a pod''s probe. Default: the whole server.'
                        maxLength: 256
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS, even if empty, turns TLS on.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                    required:
                    - port
                    type: object
                  handOff:
                    description: HandOff moves leadership away before the leader is
                      disrupted.
                    properties:
                      eligible:
                        description: 'Eligible holds for the replicas that may succeed
                          the leader, each seen as successor. Default: all.'
                        maxLength: 4096
                        type: string
                      exec:
                        description: Exec runs a command, in place of http.
                        properties:
                          argExpressions:
                            description: ArgExpressions compute further arguments,
                              one each. A string is passed as it is, and anything
                              else as JSON.
                            items:
                              description: Expression is CEL over status, body, json,
                                pod, successor, saved and the replica counts.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          command:
                            description: Command is the program and its arguments.
                            items:
                              maxLength: 4096
                              type: string
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          container:
                            description: 'Container to run it in. Default: the one
                              that kubectl exec would choose.'
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one run. Default 5s, at most 1m.
                              A program that outlasts it is not killed.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        required:
                        - command
                        type: object
                        x-kubernetes-validations:
                        - message: start command with a program
                          rule: size(self.command) == 0 || size(self.command[0]) >
                            0
                      grpc:
                        description: GRPC asks gRPC's health service, in place of
                          http.
                        properties:
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          service:
                            description: 'Service is the gRPC service to ask about,
                              as in a pod''s probe. Default: the whole server.'
                            maxLength: 256
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS, even if empty, turns TLS on.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                        required:
                        - port
                        type: object
                      http:
                        description: HTTP is the request.
                        properties:
                          basicAuth:
                            description: BasicAuth takes a user name and password
                              from a Secret.
                            properties:
                              secretName:
                                description: SecretName names a Secret with the keys
                                  username and password.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - secretName
                            type: object
                          body:
                            description: Body of the request.
                            maxLength: 16384
                            type: string
                          bodyExpression:
                            description: BodyExpression computes the body. A string
                              is sent as it is, and anything else as JSON.
                            maxLength: 4096
                            type: string
                          headers:
                            description: Headers to send.
                            items:
                              description: HTTPHeader is a header with a fixed or
                                a secret value.
                              properties:
                                name:
                                  description: Name of the header.
                                  maxLength: 128
                                  pattern: ^[-_A-Za-z0-9]+$
                                  type: string
                                secretKeyRef:
                                  description: SecretKeyRef takes the value from a
                                    Secret.
                                  properties:
                                    key:
                                      description: Key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    name:
                                      description: Name of the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  description: Value of the header.
                                  maxLength: 4096
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - message: write either value or secretKeyRef
                                rule: has(self.value) != has(self.secretKeyRef)
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          method:
                            description: Method of the request. Default GET.
                            enum:
                            - GET
                            - HEAD
                            - POST
                            - PUT
                            - PATCH
                            - DELETE
                            type: string
                          path:
                            description: Path, with any query. Default /.
                            maxLength: 2048
                            type: string
                            x-kubernetes-validations:
                            - message: start the path with /
                              rule: self.startsWith('/')
                          pathExpression:
                            description: PathExpression computes the path.
                            maxLength: 4096
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port. With service, it is a port of that Service.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          scheme:
                            description: Scheme is HTTP or HTTPS. Default HTTP.
                            enum:
                            - HTTP
                            - HTTPS
                            type: string
                          service:
                            description: Service sends the request to a Ready pod
                              behind this Service of the same namespace, not to the
                              replica.
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS says how to verify the pod, and which
                              client certificate to show.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                        required:
                        - port
                        type: object
                        x-kubernetes-validations:
                        - message: write path or pathExpression, not both
                          rule: '!(has(self.path) && has(self.pathExpression))'
                        - message: write body or bodyExpression, not both
                          rule: '!(has(self.body) && has(self.bodyExpression))'
                        - message: 'tls needs scheme: HTTPS'
                          rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                            == ''HTTPS'')'
                      tcp:
                        description: TCP sends text, in place of http.
                        properties:
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port. With service, it is a port of that Service.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          send:
                            description: Send is the text to send. No line break is
                              added.
                            maxLength: 16384
                            minLength: 1
                            type: string
                          sendExpression:
                            description: SendExpression computes the text. Each value
                              that is added to its literals must be one plain word.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          service:
                            description: Service sends the request to a Ready pod
                              behind this Service of the same namespace, not to the
                              replica.
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS, even if empty, turns TLS on.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                          until:
                            description: 'Until is the text with which the reply ends.
                              Default: it ends when the pod closes the connection.'
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - port
                        type: object
                        x-kubernetes-validations:
                        - message: write send or sendExpression, not both
                          rule: '!(has(self.send) && has(self.sendExpression))'
                    type: object
                    x-kubernetes-validations:
                    - message: write exactly one of http, exec, tcp and grpc
                      rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                        x)'
                  http:
                    description: HTTP is sent to every replica that is Ready or once
                      was.
                    properties:
                      basicAuth:
                        description: BasicAuth takes a user name and password from
                          a Secret.
                        properties:
                          secretName:
                            description: SecretName names a Secret with the keys username
                              and password.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - secretName
                        type: object
                      body:
                        description: Body of the request.
                        maxLength: 16384
                        type: string
                      bodyExpression:
                        description: BodyExpression computes the body. A string is
                          sent as it is, and anything else as JSON.
                        maxLength: 4096
                        type: string
                      headers:
                        description: Headers to send.
                        items:
                          description: HTTPHeader is a header with a fixed or a secret
                            value.
                          properties:
                            name:
                              description: Name of the header.
                              maxLength: 128
                              pattern: ^[-_A-Za-z0-9]+$
                              type: string
                            secretKeyRef:
                              description: SecretKeyRef takes the value from a Secret.
                              properties:
                                key:
                                  description: Key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: Name of the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              description: Value of the header.
                              maxLength: 4096
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: write either value or secretKeyRef
                            rule: has(self.value) != has(self.secretKeyRef)
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      method:
                        description: Method of the request. Default GET.
                        enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        type: string
                      path:
                        description: Path, with any query. Default /.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: start the path with /
                          rule: self.startsWith('/')
                      pathExpression:
                        description: PathExpression computes the path.
                        maxLength: 4096
                        type: string
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port. With service, it is a port of that Service.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      scheme:
                        description: Scheme is HTTP or HTTPS. Default HTTP.
                        enum:
                        - HTTP
                        - HTTPS
                        type: string
                      service:
                        description: Service sends the request to a Ready pod behind
                          this Service of the same namespace, not to the replica.
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS says how to verify the pod, and which client
                          certificate to show.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                    required:
                    - port
                    type: object
                    x-kubernetes-validations:
                    - message: write path or pathExpression, not both
                      rule: '!(has(self.path) && has(self.pathExpression))'
                    - message: write body or bodyExpression, not both
                      rule: '!(has(self.body) && has(self.bodyExpression))'
                    - message: 'tls needs scheme: HTTPS'
                      rule: '!has(self.tls) || (has(self.scheme) && self.scheme ==
                        ''HTTPS'')'
                  lease:
                    description: Lease is held by the leader.
                    properties:
                      name:
                        description: Name of the Lease, in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  selector:
                    description: Selector matches the labels of the leader's entry
                      pod.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  tcp:
                    description: TCP sends text, in place of http.
                    properties:
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port. With service, it is a port of that Service.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      send:
                        description: Send is the text to send. No line break is added.
                        maxLength: 16384
                        minLength: 1
                        type: string
                      sendExpression:
                        description: SendExpression computes the text. Each value
                          that is added to its literals must be one plain word.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      service:
                        description: Service sends the request to a Ready pod behind
                          this Service of the same namespace, not to the replica.
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS, even if empty, turns TLS on.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                      until:
                        description: 'Until is the text with which the reply ends.
                          Default: it ends when the pod closes the connection.'
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - port
                    type: object
                    x-kubernetes-validations:
                    - message: write send or sendExpression, not both
                      rule: '!(has(self.send) && has(self.sendExpression))'
                type: object
                x-kubernetes-validations:
                - message: write exactly one of selector, lease, http, exec, tcp and
                    grpc
                  rule: '[has(self.selector), has(self.lease), has(self.http), has(self.exec),
                    has(self.tcp), has(self.grpc)].exists_one(x, x)'
                - message: expect judges the reply to http, exec, tcp or grpc; add
                    one or remove expect
                  rule: has(self.http) || has(self.exec) || has(self.tcp) || has(self.grpc)
                    || !has(self.expect)
                - message: each replica is asked whether it leads; remove http.service
                  rule: '!has(self.http) || !has(self.http.service)'
                - message: each replica is asked whether it leads; remove tcp.service
                  rule: '!has(self.tcp) || !has(self.tcp.service)'
                - message: this tcp only connects, so there is no reply to read; add
                    send or until
                  rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                    || has(self.tcp.sendExpression) || has(self.tcp.until)'
              persistentVolumeClaimRetentionPolicy:
                description: PersistentVolumeClaimRetentionPolicy says when claims
                  are deleted. By default they never are.
                properties:
                  whenDeleted:
                    description: |-
                      WhenDeleted specifies what happens to PVCs created from StatefulSet
                      VolumeClaimTemplates when the StatefulSet is deleted. The default policy
                      of `Retain` causes PVCs to not be affected by StatefulSet deletion. The
                      `Delete` policy causes those PVCs to be deleted.
                    type: string
                  whenScaled:
                    description: |-
                      WhenScaled specifies what happens to PVCs created from StatefulSet
                      VolumeClaimTemplates when the StatefulSet is scaled down. The default
                      policy of `Retain` causes PVCs to not be affected by a scaledown. The
                      `Delete` policy causes the associated PVCs for any excess pods above
                      the replica count to be deleted.
                    type: string
                type: object
                x-kubernetes-validations:
                - message: write Retain or Delete
                  rule: (!has(self.whenDeleted) || self.whenDeleted in ['Retain',
                    'Delete']) && (!has(self.whenScaled) || self.whenScaled in ['Retain',
                    'Delete'])
              remove:
                description: Remove names replicas that go first. With a stable identity
                  their ordinals stay empty while listed.
                items:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: name a replica as <set>-<ordinal>
                    rule: self.matches('-(0|[1-9][0-9]{0,8})$')
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              replicas:
                default: 1
                description: Replicas is the wanted count, at most 10000.
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: write a count from 0 to 10000
                  rule: self >= 0 && self <= 10000
              restart:
                description: Restart says what a lost pod or restarted container takes
                  with it.
                properties:
                  gracePeriod:
                    description: |-
                      GracePeriod is how long the rest is left running after the failure.
                      A restarted container that is Ready again by then takes nothing with it. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  scope:
                    description: Scope is Replica (default), Pod or, in a GroupSet,
                      Group.
                    enum:
                    - Group
                    - Replica
                    - Pod
                    type: string
                type: object
              revisionHistoryLimit:
                description: RevisionHistoryLimit is how many unused revisions are
                  kept. Default 10.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              rollout:
                description: Rollout is the budget and pace of replacements.
                properties:
                  after:
                    description: After lists workloads of the same namespace that
                      must be wholly updated first.
                    items:
                      description: Predecessor names a workload that rolls out first.
                      properties:
                        kind:
                          description: Kind of the workload.
                          enum:
                          - RolloutPolicy
                          - PodSet
                          - GroupSet
                          type: string
                        matchLabel:
                          description: MatchLabel names a label whose value in that
                            workload's pod template must equal ours.
                          maxLength: 317
                          type: string
                        name:
                          description: Name of the workload.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  brokenAfter:
                    description: |-
                      BrokenAfter is how long a replica may be unready before it counts as broken.
                      Default 0s for interchangeable replicas and 2m for stable ones.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  holdScaleIn:
                    description: HoldScaleIn keeps the larger replica count until
                      the rollout ends, rests or stalls.
                    type: boolean
                  inPlace:
                    description: InPlace, when IfPossible, updates images, labels,
                      CPU and memory without recreating the pod. Default Never.
                    enum:
                    - Never
                    - IfPossible
                    type: string
                  inPlaceDelay:
                    description: InPlaceDelay is how long a pod is out of its Services
                      before it is updated in place. Default 5s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxSurge is how many replicas may exist above the
                      wanted count: a number, or a percent rounded up.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent such
                        as 25%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(0|[1-9][0-9]{0,2})%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxUnavailable is how many replicas may be unavailable:
                      a number, or a percent rounded down.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minReadySeconds:
                    description: MinReadySeconds is how long every pod of a replica
                      must be Ready before it is available, at most a week.
                    format: int32
                    maximum: 604800
                    minimum: 0
                    type: integer
                  onFailure:
                    description: |-
                      OnFailure is Hold (default), which updates no more replicas, or Rollback, which returns to the last good revision
                      and leaves the spec as it is. Once this, steps or analysis is written, a crash loop or a missed progressDeadline fails a revision.
                    enum:
                    - Hold
                    - Rollback
                    type: string
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is how many replicas, lowest ordinals first, keep their revision:
                      a number, or a percent rounded up.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  paused:
                    description: Paused stops updates. Healing, scaling and drains
                      go on.
                    type: boolean
                  prePull:
                    description: PrePull has each node pull the new images before
                      its old pod stops.
                    type: boolean
                  progressDeadline:
                    description: ProgressDeadline is how long a workload may make
                      no progress before it is Stalled. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a deadline above zero, such as 10m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  stepInterval:
                    description: StepInterval is the least time between two batches
                      of removals. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  steps:
                    description: Steps are taken by each new revision but the first.
                      After the last one, the rest of the replicas roll.
                    items:
                      description: Step is one stage of a canary. It ends once its
                        replicas are available, its hold is over and analysis has
                        passed.
                      properties:
                        hold:
                          description: Hold is how long the step lasts once its replicas
                            are available, or Manual, which waits for a promotion.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write Manual, or a duration with a unit, such
                              as 30s, 10m or 1h30m
                            rule: self == 'Manual' || self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'Replicas is how many replicas, or groups,
                            run the new revision: a number, or a percent rounded up.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 1 to 100000, or a percent
                              from 1% to 100%
                            rule: 'type(self) == int ? self >= 1 && self <= 100000
                              : self.matches(''^(100|[1-9][0-9]?)%$'')'
                        traffic:
                          description: 'Traffic is the new revision''s share of the
                            requests through spec.traffic. Default: its share of the
                            replicas.'
                          maxLength: 4
                          type: string
                          x-kubernetes-validations:
                          - message: write a percent from 0% to 100%
                            rule: self.matches('^(100|[1-9]?[0-9])%$')
                      required:
                      - replicas
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: steps cannot go down; write each step's replicas at
                        least as high as those before it
                      rule: self.map(s, type(s.replicas) == int, int(s.replicas)).isSorted()
                        && self.map(s, type(s.replicas) == string, int(s.replicas.replace('%',
                        ''))).isSorted()
                    - message: steps cannot go down; write each step's traffic at
                        least as high as that before it
                      rule: self.map(s, has(s.traffic), int(s.traffic.replace('%',
                        ''))).isSorted()
                  surgeFirst:
                    description: 'SurgeFirst brings up the whole new set before any
                      old replica goes: Never (default), OnResourceChange or Always.'
                    enum:
                    - Never
                    - OnResourceChange
                    - Always
                    type: string
                  terminatingPods:
                    description: TerminatingPods says whether pods that are shutting
                      down count against maxSurge. Default Count.
                    enum:
                    - Count
                    - Ignore
                    type: string
                  topologyKey:
                    description: TopologyKey names a node label. Only one of its values,
                      such as one zone, is disrupted at a time.
                    maxLength: 317
                    type: string
                type: object
                x-kubernetes-validations:
                - message: maxUnavailable and maxSurge cannot both be 0; raise one,
                    or leave one out
                  rule: '!(has(self.maxUnavailable) && has(self.maxSurge) && string(self.maxUnavailable)
                    in [''0'', ''0%''] && string(self.maxSurge) in [''0'', ''0%''])'
                - message: 'inPlaceDelay needs inPlace: IfPossible'
                  rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                    == ''IfPossible'')'
              schedule:
                description: Schedule says when replicas may be updated.
                properties:
                  freezes:
                    description: Freezes are times in which none may, whatever the
                      windows say.
                    items:
                      description: Freeze is one span of time.
                      properties:
                        from:
                          description: From is when it begins, in RFC 3339.
                          maxLength: 40
                          type: string
                        reason:
                          description: Reason is shown to those whose rollouts wait.
                          maxLength: 200
                          type: string
                        until:
                          description: Until is when it ends.
                          maxLength: 40
                          type: string
                      required:
                      - from
                      - until
                      type: object
                      x-kubernetes-validations:
                      - message: write both times as 2030-11-25T00:00:00Z, and until
                          after from
                        rule: timestamp(self.from) < timestamp(self.until)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  windows:
                    description: Windows are the times in which updates may begin.
                      With none, any time will do.
                    items:
                      description: Window is a time that recurs.
                      properties:
                        cron:
                          description: 'Cron says when it opens: minute, hour, day
                            of the month, month and day of the week.'
                          maxLength: 128
                          type: string
                          x-kubernetes-validations:
                          - message: write five fields, such as 0 22 * * 1-5, and
                              any time zone in timeZone
                            rule: self.matches('^ *[-0-9*,/]+ +[-0-9*,/]+ +[-0-9*?,/]+
                              +[-0-9A-Za-z*,/]+ +[-0-9A-Za-z*?,/]+ *$')
                        duration:
                          description: Duration is how long it stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration of 1m or more
                            rule: duration(self) >= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        timeZone:
                          description: 'TimeZone is a name from the tz database, such
                            as Europe/Berlin. Default: UTC.'
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: write a time zone's name, such as Europe/Berlin
                            rule: self.matches('^[A-Z][-+A-Za-z0-9_/]*$') && self
                              != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                      required:
                      - cron
                      - duration
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              scheduling:
                description: Scheduling places the pods of each replica as one.
                properties:
                  exclusive:
                    description: Exclusive keeps the set's other replicas, or groups,
                      out of that domain.
                    type: boolean
                  gang:
                    description: Gang has a gang scheduler place all the pods of a
                      replica, or of a group, or none of them.
                    properties:
                      queue:
                        description: Queue is a Volcano Queue, by default its own
                          default, or a Kueue LocalQueue.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: write the name of a queue, such as inference
                          rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                      scheduler:
                        description: Scheduler is Volcano, Coscheduling, Kueue, or
                          Native for Kubernetes' own.
                        enum:
                        - Volcano
                        - Coscheduling
                        - Kueue
                        - Native
                        type: string
                    required:
                    - scheduler
                    type: object
                    x-kubernetes-validations:
                    - message: Kueue admits pods through a queue; write the name of
                        a LocalQueue of this namespace as queue
                      rule: self.scheduler != 'Kueue' || has(self.queue)
                    - message: 'Coscheduling and Native have no queues; remove queue,
                        or write scheduler: Volcano or Kueue'
                      rule: self.scheduler in ['Volcano', 'Kueue'] || !has(self.queue)
                  placementTimeout:
                    description: |-
                      PlacementTimeout is how long a replica or a group may be only partly placed, or partly within a quota, while another
                      that was serving or has waited longer needs room. It then gives its places back, and tries again later.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a time-out of at least 1s, such as 30s
                      rule: duration(self) >= duration('1s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  together:
                    description: Together names a node label. All pods of a replica,
                      or of a group, share one of its values.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: write the key of a node label, such as topology.kubernetes.io/zone
                      rule: '!format.qualifiedName().validate(self).hasValue()'
                type: object
                x-kubernetes-validations:
                - message: exclusive needs together; write the node label whose domains
                    are not to be shared
                  rule: '!has(self.exclusive) || !self.exclusive || has(self.together)'
                - message: a gang is placed whole or not at all, so it has no places
                    to give back; remove placementTimeout, or remove gang
                  rule: '!has(self.gang) || !has(self.placementTimeout)'
              serviceName:
                description: ServiceName names a headless Service of yours to give
                  the pods their DNS names, in place of the set's own.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              template:
                description: Template describes the replica's pod, or its entry pod
                  where it has workers.
                properties:
                  metadata:
                    description: Metadata holds the pods' labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set. Keys under changeover.dev
                          belong to the operator.
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: annotations under changeover.dev/ belong to the
                            operator; remove them from the template
                          rule: self.all(k, !k.startsWith('changeover.dev/') && !k.startsWith('done.changeover.dev/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set. Keys under changeover.dev belong
                          to the operator.
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: labels under changeover.dev/ belong to the operator;
                            remove them from the template
                          rule: self.all(k, !k.startsWith('changeover.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: Spec is a pod spec.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - spec
                type: object
              traffic:
                description: Traffic gives a new revision its step's share of the
                  requests.
                properties:
                  delay:
                    description: Delay is how long a gateway may go on using the old
                      weights after it has accepted new ones. Default 10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  httpRoute:
                    description: HTTPRoute names a route of the same namespace that
                      sends to a Service of these pods. It is copied, and never edited.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - httpRoute
                type: object
              volumeClaimTemplates:
                description: VolumeClaimTemplates give each pod claims, named as a
                  StatefulSet names them.
                items:
                  description: ClaimTemplate describes a claim that each pod gets,
                    named <claim>-<pod>.
                  properties:
                    metadata:
                      description: Metadata names the claim, and with it the volume
                        that containers mount.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations to set. Keys under changeover.dev
                            belong to the operator.
                          maxProperties: 256
                          type: object
                          x-kubernetes-validations:
                          - message: annotations under changeover.dev/ belong to the
                              operator; remove them from the template
                            rule: self.all(k, !k.startsWith('changeover.dev/') &&
                              !k.startsWith('done.changeover.dev/'))
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels to set. Keys under changeover.dev belong
                            to the operator.
                          maxProperties: 256
                          type: object
                          x-kubernetes-validations:
                          - message: labels under changeover.dev/ belong to the operator;
                              remove them from the template
                            rule: self.all(k, !k.startsWith('changeover.dev/'))
                        name:
                          description: Name of the volume.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    spec:
                      description: Spec is a PersistentVolumeClaim spec. A larger
                        request grows the claims that exist. Any other edit affects
                        only claims made after it.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - metadata
                  - spec
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: give each claim template its own name
                  rule: self.all(a, self.exists_one(b, a.metadata.name == b.metadata.name))
              workers:
                description: Workers makes each replica an entry pod with workers,
                  replaced as a whole.
                properties:
                  count:
                    description: Count is the number of workers in each replica, besides
                      the entry.
                    format: int32
                    type: integer
                    x-kubernetes-validations:
                    - message: write a count from 1 to 999, or leave workers out
                      rule: self >= 1 && self <= 999
                  template:
                    description: 'Template describes a worker. Default: the entry''s.'
                    properties:
                      metadata:
                        description: Metadata holds the pods' labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to set. Keys under changeover.dev
                              belong to the operator.
                            maxProperties: 256
                            type: object
                            x-kubernetes-validations:
                            - message: annotations under changeover.dev/ belong to
                                the operator; remove them from the template
                              rule: self.all(k, !k.startsWith('changeover.dev/') &&
                                !k.startsWith('done.changeover.dev/'))
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to set. Keys under changeover.dev
                              belong to the operator.
                            maxProperties: 256
                            type: object
                            x-kubernetes-validations:
                            - message: labels under changeover.dev/ belong to the
                                operator; remove them from the template
                              rule: self.all(k, !k.startsWith('changeover.dev/'))
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is a pod spec.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - spec
                    type: object
                required:
                - count
                type: object
            required:
            - template
            type: object
            x-kubernetes-validations:
            - message: a set may have at most 20000 pods; lower replicas or workers.count,
                or split the set
              rule: '!has(self.workers) || self.replicas * (self.workers.count + 1)
                <= 20000'
            - message: 'onTimeout follows a late surge, and stable replicas do not
                surge by default; remove it or write strategy: Surge'
              rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || !has(self.identity) || self.identity != ''Stable'''
            - message: restart applies to replicas with workers; add workers or remove
                restart
              rule: '!has(self.restart) || has(self.workers)'
            - message: a PodSet has no groups; write restart.scope Replica or Pod
              rule: '!has(self.restart) || !has(self.restart.scope) || self.restart.scope
                != ''Group'''
            - message: 'serviceName needs identity: Stable or workers'
              rule: '!has(self.serviceName) || has(self.workers) || (has(self.identity)
                && self.identity == ''Stable'')'
            - message: serviceName is part of the pods' DNS names and cannot change;
                create a new PodSet
              rule: has(self.serviceName) == has(oldSelf.serviceName) && (!has(self.serviceName)
                || self.serviceName == oldSelf.serviceName)
            - message: 'a check from: Leader needs a leader block'
              rule: '!has(self.checks) || has(self.leader) || self.checks.all(c, !has(c.from)
                || c.from != ''Leader'')'
            - message: 'a check when: BeforeDomain needs rollout.topologyKey'
              rule: '!has(self.checks) || (has(self.rollout) && has(self.rollout.topologyKey))
                || self.checks.all(c, !has(c.when) || c.when != ''BeforeDomain'')'
            - message: a step's traffic needs a route; write traffic.httpRoute, or
                remove traffic from the steps
              rule: has(self.traffic) || !has(self.rollout) || !has(self.rollout.steps)
                || self.rollout.steps.all(s, !has(s.traffic))
            - message: traffic follows the steps of a canary; write rollout.steps,
                or remove traffic
              rule: '!has(self.traffic) || has(self.analysis) || has(self.rollout)
                && has(self.rollout.steps) && size(self.rollout.steps) > 0'
            - message: scheduling places the pods of one replica together, and a single
                pod needs none; add workers or remove scheduling
              rule: '!has(self.scheduling) || has(self.workers)'
            - message: Kueue admits a pod as it was made, and would not count a change
                in place; remove rollout.inPlace
              rule: '!has(self.scheduling) || !has(self.scheduling.gang) || self.scheduling.gang.scheduler
                != ''Kueue'' || !has(self.rollout) || !has(self.rollout.inPlace) ||
                self.rollout.inPlace != ''IfPossible'''
            - message: identity cannot change; write the one it had, or use a new
                name
              rule: (has(self.identity) && self.identity == 'Stable') == (has(oldSelf.identity)
                && oldSelf.identity == 'Stable')
            - message: 'volumeClaimTemplates need identity: Stable'
              rule: '!has(self.volumeClaimTemplates) || size(self.volumeClaimTemplates)
                == 0 || (has(self.identity) && self.identity == ''Stable'')'
            - message: 'persistentVolumeClaimRetentionPolicy needs identity: Stable'
              rule: '!has(self.persistentVolumeClaimRetentionPolicy) || (has(self.identity)
                && self.identity == ''Stable'')'
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              acknowledged:
                description: Acknowledged says which of its GroupSet's directions
                  this status reflects.
                properties:
                  granted:
                    description: Granted says that release 0.1.0 had given its group
                      a turn.
                    type: boolean
                  incarnation:
                    description: Incarnation counts how often the group has been started.
                    format: int64
                    type: integer
                  stopped:
                    description: Stopped says that the PodSet is to run no pods.
                    type: boolean
                  whole:
                    description: Whole says that the group is updated only as a whole,
                      so the PodSet keeps no revisions of its own.
                    type: boolean
                type: object
              availableReplicas:
                description: AvailableReplicas are those that count towards the budget.
                format: int32
                type: integer
              budget:
                description: Budget is the budget in force, with defaults and percents
                  resolved.
                properties:
                  footprint:
                    description: Footprint is how many replicas hold or may claim
                      node capacity now.
                    format: int32
                    type: integer
                  maxSurge:
                    description: MaxSurge is how far the footprint may rise above
                      it.
                    format: int32
                    type: integer
                  maxUnavailable:
                    description: MaxUnavailable is how far available may fall below
                      that count.
                    format: int32
                    type: integer
                  partition:
                    description: Partition is how many replicas keep their revision.
                    format: int32
                    type: integer
                  replicas:
                    description: Replicas is the count that the bounds refer to. It
                      is above spec.replicas while a scale-in is held.
                    format: int32
                    type: integer
                required:
                - footprint
                - maxSurge
                - maxUnavailable
                - partition
                - replicas
                type: object
              canary:
                description: Canary is set while the update revision is on trial,
                  and once it has failed.
                properties:
                  failure:
                    description: 'Failure says why the revision has failed: Aborted,
                      AnalysisFailed, CrashLooping or ProgressDeadlineExceeded.'
                    properties:
                      message:
                        description: Message is for people.
                        type: string
                      reason:
                        description: Reason is a fixed word that programs can branch
                          on.
                        type: string
                      replica:
                        description: Replica is the replica that waits, where there
                          is one.
                        type: string
                      skip:
                        description: Skip is the name that waives this wait in the
                          skip annotation, where one does.
                        type: string
                    required:
                    - message
                    - reason
                    type: object
                  holdsUntil:
                    description: HoldsUntil is when the step's timed hold ends.
                    format: date-time
                    type: string
                  metrics:
                    description: Metrics has the latest word on each metric of the
                      analysis.
                    items:
                      description: MetricStatus is the evidence of one metric.
                      properties:
                        evidence:
                          description: Evidence is for people, such as "new 5.1% of
                            412, old 0.1% of 3,980".
                          type: string
                        name:
                          description: Name of the metric.
                          type: string
                        verdict:
                          description: Verdict is Pending, Passed, Failed, NoData,
                            or Shared where the old replicas fail alike.
                          type: string
                      required:
                      - evidence
                      - name
                      - verdict
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  phase:
                    description: Phase is Progressing, Holding, Failed or RolledBack.
                    type: string
                  replicas:
                    description: Replicas is how many the step puts on the new revision.
                    format: int32
                    type: integer
                  step:
                    description: Step counts from 1. It is above steps once the rest
                      of the replicas roll.
                    format: int32
                    type: integer
                  steps:
                    description: Steps is how many there are.
                    format: int32
                    type: integer
                  traffic:
                    description: Traffic is the percent of requests that the route
                      sends to the new revision.
                    format: int32
                    type: integer
                required:
                - phase
                - replicas
                - step
                - steps
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentRevision:
                description: CurrentRevision is the last revision that every replica
                  ran, and that a rollback returns to.
                type: string
              leader:
                description: Leader is the replica that led when last asked. A Lease
                  or an HTTP probe is asked only before a disruption.
                type: string
              memory:
                description: Memory is the planner's record of work in flight. Only
                  the operator writes it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              reachedReplicas:
                description: ReachedReplicas is the count that a GroupSet's PodSet
                  last had wholly available. It is unset until then, and again when
                  its group restarts. A scale-out counts as far as it has come.
                format: int32
                type: integer
              replicas:
                description: Replicas exist and are not terminating.
                format: int32
                type: integer
              selector:
                description: Selector matches the entry pods, for autoscalers.
                type: string
              terminatingReplicas:
                description: TerminatingReplicas are shutting down.
                format: int32
                type: integer
              timings:
                description: Timings are how long replicas took to start and to stop.
                properties:
                  startMilliseconds:
                    description: StartMilliseconds runs from a replica's creation
                      until it is Ready.
                    format: int64
                    type: integer
                  stopMilliseconds:
                    description: StopMilliseconds runs from a replica's deletion until
                      it is gone.
                    format: int64
                    type: integer
                type: object
              trail:
                description: Trail holds the latest promotions, aborts, retries, skips,
                  failures and fall-backs, oldest first.
                items:
                  description: TrailEntry is one promotion, abort, retry, skip, failure
                    or fall-back.
                  properties:
                    by:
                      description: 'By is who or what caused it: a user, the program
                        that wrote the object, or a setting.'
                      type: string
                    message:
                      description: Message says what happened.
                      type: string
                    reason:
                      description: Reason is a fixed word, and that of its event.
                      type: string
                    time:
                      description: Time is when the operator acted on it.
                      format: date-time
                      type: string
                    workload:
                      description: Workload is the one of a policy's that it concerns.
                      type: string
                  required:
                  - by
                  - message
                  - reason
                  - time
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              updateRevision:
                description: UpdateRevision is the wanted revision.
                type: string
              updatedReplicas:
                description: UpdatedReplicas are those on the wanted revision.
                format: int32
                type: integer
              waiting:
                description: Waiting says what holds work back, most serious first.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: Warnings name what is likely to defeat a setting.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'write a name of at most 47 characters: pod names add an ordinal
            and a worker index, and may have 63'
          rule: size(self.metadata.name) <= 47
        - message: 'start the name with a letter and use no dots: it becomes part
            of host names'
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - message: list replicas of this set in spec.remove, each as <set>-<ordinal>
          rule: '!has(self.spec.remove) || self.spec.remove.all(r, !r.contains(''-'')
            || r.substring(0, r.lastIndexOf(''-'')) == self.metadata.name)'
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
# Source: changeover/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: changeover
  name: rolloutpolicies.changeover.dev
spec:
  group: changeover.dev
  names:
    categories:
    - changeover
    kind: RolloutPolicy
    listKind: RolloutPolicyList
    plural: rolloutpolicies
    singular: rolloutpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.kind
      name: Kind
      type: string
    - jsonPath: .spec.target.name
      name: Target
      type: string
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.waiting[0].message
      name: Waiting
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutPolicy governs Deployments, StatefulSets, DaemonSets or
          ReplicaSets that already run. It restarts nothing by attaching.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what is wanted.
            properties:
              analysis:
                description: Analysis judges each new revision by its metrics.
                properties:
                  interval:
                    description: Interval is the time between two readings. Default
                      10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write an interval from 1s to 4m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('4m')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  metrics:
                    description: Metrics are judged side by side.
                    items:
                      description: Metric compares the new replicas with the old ones
                        by what their pods expose, or asks a Prometheus.
                      properties:
                        expect:
                          description: Expect is CEL over value, and must hold for
                            every series of the result.
                          maxLength: 4096
                          type: string
                        name:
                          description: Name of the metric.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        prometheus:
                          description: Prometheus is a query, whose result expect
                            judges.
                          properties:
                            query:
                              description: Query is PromQL. In the value of a label
                                matcher, $newPods and $oldPods stand for the pods
                                of each side, and $namespace for theirs.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            source:
                              description: Source names one of the servers that the
                                operator's administrator has listed.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - query
                          - source
                          type: object
                        ratio:
                          description: Ratio compares the share of bad requests.
                          properties:
                            bad:
                              description: Bad counts the requests that failed.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            total:
                              description: Total counts all requests, the bad ones
                                too.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - bad
                          - total
                          type: object
                        scrape:
                          description: Scrape says where each replica's entry pod
                            exposes its metrics.
                          properties:
                            path:
                              description: Path, with any query. Default /metrics.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. A name leaves out the roles that lack it.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                          required:
                          - port
                          type: object
                        slow:
                          description: Slow compares the share of slow requests.
                          properties:
                            above:
                              description: Above is the bound of one of its buckets.
                                A request that takes longer is slow.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            histogram:
                              description: Histogram is its name without _bucket,
                                with any label matchers.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - above
                          - histogram
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: write exactly one of ratio, slow and prometheus
                        rule: '[has(self.ratio), has(self.slow), has(self.prometheus)].exists_one(x,
                          x)'
                      - message: ratio and slow need scrape, and prometheus takes
                          none
                        rule: has(self.scrape) != has(self.prometheus)
                      - message: prometheus needs expect, such as value < 100, and
                          ratio and slow take none
                        rule: has(self.expect) == has(self.prometheus)
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  timeout:
                    description: Timeout is how long a step may go without a verdict
                      before the workload is Stalled. Nothing is rolled back for it.
                      Default 30m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a time-out above zero, such as 30m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                required:
                - metrics
                type: object
              checks:
                description: Checks must pass before a replica is disrupted.
                items:
                  description: Check asks the application whether it can lose another
                    replica.
                  properties:
                    exec:
                      description: Exec runs a command, in place of http.
                      properties:
                        argExpressions:
                          description: ArgExpressions compute further arguments, one
                            each. A string is passed as it is, and anything else as
                            JSON.
                          items:
                            description: Expression is CEL over status, body, json,
                              pod, successor, saved and the replica counts.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          description: Command is the program and its arguments.
                          items:
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        container:
                          description: 'Container to run it in. Default: the one that
                            kubectl exec would choose.'
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one run. Default 5s, at most 1m.
                            A program that outlasts it is not killed.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - command
                      type: object
                      x-kubernetes-validations:
                      - message: start command with a program
                        rule: size(self.command) == 0 || size(self.command[0]) > 0
                    expect:
                      description: 'Expect judges the reply. Default: a 2xx reply,
                        exit code 0, any reply to tcp, or SERVING.'
                      maxLength: 4096
                      type: string
                    from:
                      description: From says which available replicas must pass. Default
                        All.
                      enum:
                      - All
                      - Any
                      - Leader
                      type: string
                    grpc:
                      description: GRPC asks gRPC's health service, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        service:
                          description: 'Service is the gRPC service to ask about,
                            as in a pod''s probe. Default: the whole server.'
                          maxLength: 256
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                    http:
                      description: HTTP is the request.
                      properties:
                        basicAuth:
                          description: BasicAuth takes a user name and password from
                            a Secret.
                          properties:
                            secretName:
                              description: SecretName names a Secret with the keys
                                username and password.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - secretName
                          type: object
                        body:
                          description: Body of the request.
                          maxLength: 16384
                          type: string
                        bodyExpression:
                          description: BodyExpression computes the body. A string
                            is sent as it is, and anything else as JSON.
                          maxLength: 4096
                          type: string
                        headers:
                          description: Headers to send.
                          items:
                            description: HTTPHeader is a header with a fixed or a
                              secret value.
                            properties:
                              name:
                                description: Name of the header.
                                maxLength: 128
                                pattern: ^[-_A-Za-z0-9]+$
                                type: string
                              secretKeyRef:
                                description: SecretKeyRef takes the value from a Secret.
                                properties:
                                  key:
                                    description: Key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name of the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                description: Value of the header.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: write either value or secretKeyRef
                              rule: has(self.value) != has(self.secretKeyRef)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        method:
                          description: Method of the request. Default GET.
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path, with any query. Default /.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: start the path with /
                            rule: self.startsWith('/')
                        pathExpression:
                          description: PathExpression computes the path.
                          maxLength: 4096
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        scheme:
                          description: Scheme is HTTP or HTTPS. Default HTTP.
                          enum:
                          - HTTP
                          - HTTPS
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS says how to verify the pod, and which client
                            certificate to show.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write path or pathExpression, not both
                        rule: '!(has(self.path) && has(self.pathExpression))'
                      - message: write body or bodyExpression, not both
                        rule: '!(has(self.body) && has(self.bodyExpression))'
                      - message: 'tls needs scheme: HTTPS'
                        rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                          == ''HTTPS'')'
                    name:
                      description: Name of the check.
                      maxLength: 40
                      pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: leader and after are taken by the skip annotation;
                          choose another name
                        rule: self != 'leader' && self != 'after'
                    tcp:
                      description: TCP sends text, in place of http.
                      properties:
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of a container
                            port. With service, it is a port of that Service.
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a port from 1 to 65535, or a port's name
                            rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        send:
                          description: Send is the text to send. No line break is
                            added.
                          maxLength: 16384
                          minLength: 1
                          type: string
                        sendExpression:
                          description: SendExpression computes the text. Each value
                            that is added to its literals must be one plain word.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        service:
                          description: Service sends the request to a Ready pod behind
                            this Service of the same namespace, not to the replica.
                          maxLength: 63
                          type: string
                        timeout:
                          description: Timeout of one request. Default 5s, at most
                            1m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a time-out above zero and at most 1m
                            rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          description: TLS, even if empty, turns TLS on.
                          properties:
                            secretName:
                              description: SecretName names a Secret with ca.crt to
                                trust, and with tls.crt and tls.key as a client certificate.
                              maxLength: 253
                              type: string
                            serverName:
                              description: 'ServerName is the name that the pod''s
                                certificate must hold. Default: the pod''s IP.'
                              maxLength: 253
                              type: string
                          type: object
                        until:
                          description: 'Until is the text with which the reply ends.
                            Default: it ends when the pod closes the connection.'
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - message: write send or sendExpression, not both
                        rule: '!(has(self.send) && has(self.sendExpression))'
                    when:
                      description: |-
                        When is EachStep (default); BeforeBatch, which first waits until every replica is available again;
                        or BeforeDomain, which is asked only before a new topology domain is disrupted.
                      enum:
                      - EachStep
                      - BeforeBatch
                      - BeforeDomain
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: write exactly one of http, exec, tcp and grpc
                    rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                      x)'
                  - message: this tcp only connects, so there is no reply to read;
                      add send or until
                    rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                      || has(self.tcp.sendExpression) || has(self.tcp.until)'
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              drain:
                description: Drain makes evictions wait for the planner.
                properties:
                  onCordon:
                    description: OnCordon begins at a cordon or a node autoscaler's
                      drain taint, before any eviction.
                    type: boolean
                  onTimeout:
                    description: OnTimeout says what follows a surge that is late
                      or cannot work. Default Budget.
                    enum:
                    - Budget
                    - Hold
                    type: string
                  strategy:
                    description: |-
                      Strategy is Surge, which starts the replacement first, or Budget, where evictions take turns within
                      maxUnavailable, taken as at least 1. Default Surge for interchangeable replicas and Budget for stable ones.
                    enum:
                    - Surge
                    - Budget
                    type: string
                  timeout:
                    description: Timeout is how long a surge may take, for a stable
                      replica from its first eviction request. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: 'onTimeout follows a late surge; remove it or write strategy:
                    Surge'
                  rule: '!has(self.strategy) || self.strategy != ''Budget'' || !has(self.onTimeout)'
              hooks:
                description: Hooks run around the stop of each replica.
                properties:
                  afterReady:
                    description: AfterReady runs once its replacement is Ready, and
                      when a begun stop is abandoned.
                    items:
                      description: Hook is a request that repeats until expect holds,
                        or a wait for another controller.
                      properties:
                        exec:
                          description: Exec runs a command, in place of http.
                          properties:
                            argExpressions:
                              description: ArgExpressions compute further arguments,
                                one each. A string is passed as it is, and anything
                                else as JSON.
                              items:
                                description: Expression is CEL over status, body,
                                  json, pod, successor, saved and the replica counts.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Command is the program and its arguments.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: 'Container to run it in. Default: the one
                                that kubectl exec would choose.'
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one run. Default 5s, at most
                                1m. A program that outlasts it is not killed.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: start command with a program
                            rule: size(self.command) == 0 || size(self.command[0])
                              > 0
                        expect:
                          description: 'Expect judges the reply. Default: a 2xx reply,
                            exit code 0, any reply to tcp, or SERVING.'
                          maxLength: 4096
                          type: string
                        external:
                          description: |-
                            External annotates the pod with changeover.dev/hook and waits until another controller sets
                            done.changeover.dev/<name> to the pod's UID.
                          type: boolean
                        grpc:
                          description: GRPC asks gRPC's health service, in place of
                            http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            service:
                              description: 'Service is the gRPC service to ask about,
                                as in a pod''s probe. Default: the whole server.'
                              maxLength: 256
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                        http:
                          description: HTTP is the request.
                          properties:
                            basicAuth:
                              description: BasicAuth takes a user name and password
                                from a Secret.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with the
                                    keys username and password.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - secretName
                              type: object
                            body:
                              description: Body of the request.
                              maxLength: 16384
                              type: string
                            bodyExpression:
                              description: BodyExpression computes the body. A string
                                is sent as it is, and anything else as JSON.
                              maxLength: 4096
                              type: string
                            headers:
                              description: Headers to send.
                              items:
                                description: HTTPHeader is a header with a fixed or
                                  a secret value.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 128
                                    pattern: ^[-_A-Za-z0-9]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef takes the value from
                                      a Secret.
                                    properties:
                                      key:
                                        description: Key within the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      name:
                                        description: Name of the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value of the header.
                                    maxLength: 4096
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: write either value or secretKeyRef
                                  rule: has(self.value) != has(self.secretKeyRef)
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            method:
                              description: Method of the request. Default GET.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              type: string
                            path:
                              description: Path, with any query. Default /.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            pathExpression:
                              description: PathExpression computes the path.
                              maxLength: 4096
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            scheme:
                              description: Scheme is HTTP or HTTPS. Default HTTP.
                              enum:
                              - HTTP
                              - HTTPS
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS says how to verify the pod, and which
                                client certificate to show.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write path or pathExpression, not both
                            rule: '!(has(self.path) && has(self.pathExpression))'
                          - message: write body or bodyExpression, not both
                            rule: '!(has(self.body) && has(self.bodyExpression))'
                          - message: 'tls needs scheme: HTTPS'
                            rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                              == ''HTTPS'')'
                        name:
                          description: Name of the hook.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        onTimeout:
                          description: OnTimeout is Hold (default), which keeps trying
                            and marks the workload Stalled, or Continue.
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          description: |-
                            Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                            It is kept in status, so that it outlives the pod.
                          maxLength: 4096
                          type: string
                        tcp:
                          description: TCP sends text, in place of http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            send:
                              description: Send is the text to send. No line break
                                is added.
                              maxLength: 16384
                              minLength: 1
                              type: string
                            sendExpression:
                              description: SendExpression computes the text. Each
                                value that is added to its literals must be one plain
                                word.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                            until:
                              description: 'Until is the text with which the reply
                                ends. Default: it ends when the pod closes the connection.'
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write send or sendExpression, not both
                            rule: '!(has(self.send) && has(self.sendExpression))'
                        timeout:
                          description: Timeout is how long the hook may take. Default
                            10m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'write exactly one of http, exec, tcp, grpc and external:
                          true'
                        rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc),
                          has(self.external) && self.external].exists_one(x, x)'
                      - message: expect and save read a reply; remove them from an
                          external hook
                        rule: has(self.http) || has(self.exec) || has(self.tcp) ||
                          has(self.grpc) || !(has(self.expect) || has(self.save))
                      - message: this tcp only connects, so there is no reply to read;
                          add send or until
                        rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                          || has(self.tcp.send) || has(self.tcp.sendExpression) ||
                          has(self.tcp.until)'
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  beforeStop:
                    description: BeforeStop runs before a replica is stopped.
                    items:
                      description: Hook is a request that repeats until expect holds,
                        or a wait for another controller.
                      properties:
                        exec:
                          description: Exec runs a command, in place of http.
                          properties:
                            argExpressions:
                              description: ArgExpressions compute further arguments,
                                one each. A string is passed as it is, and anything
                                else as JSON.
                              items:
                                description: Expression is CEL over status, body,
                                  json, pod, successor, saved and the replica counts.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: Command is the program and its arguments.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: 'Container to run it in. Default: the one
                                that kubectl exec would choose.'
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one run. Default 5s, at most
                                1m. A program that outlasts it is not killed.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: start command with a program
                            rule: size(self.command) == 0 || size(self.command[0])
                              > 0
                        expect:
                          description: 'Expect judges the reply. Default: a 2xx reply,
                            exit code 0, any reply to tcp, or SERVING.'
                          maxLength: 4096
                          type: string
                        external:
                          description: |-
                            External annotates the pod with changeover.dev/hook and waits until another controller sets
                            done.changeover.dev/<name> to the pod's UID.
                          type: boolean
                        grpc:
                          description: GRPC asks gRPC's health service, in place of
                            http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            service:
                              description: 'Service is the gRPC service to ask about,
                                as in a pod''s probe. Default: the whole server.'
                              maxLength: 256
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                        http:
                          description: HTTP is the request.
                          properties:
                            basicAuth:
                              description: BasicAuth takes a user name and password
                                from a Secret.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with the
                                    keys username and password.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - secretName
                              type: object
                            body:
                              description: Body of the request.
                              maxLength: 16384
                              type: string
                            bodyExpression:
                              description: BodyExpression computes the body. A string
                                is sent as it is, and anything else as JSON.
                              maxLength: 4096
                              type: string
                            headers:
                              description: Headers to send.
                              items:
                                description: HTTPHeader is a header with a fixed or
                                  a secret value.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 128
                                    pattern: ^[-_A-Za-z0-9]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef takes the value from
                                      a Secret.
                                    properties:
                                      key:
                                        description: Key within the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      name:
                                        description: Name of the Secret.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value of the header.
                                    maxLength: 4096
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: write either value or secretKeyRef
                                  rule: has(self.value) != has(self.secretKeyRef)
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            method:
                              description: Method of the request. Default GET.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              type: string
                            path:
                              description: Path, with any query. Default /.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: start the path with /
                                rule: self.startsWith('/')
                            pathExpression:
                              description: PathExpression computes the path.
                              maxLength: 4096
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            scheme:
                              description: Scheme is HTTP or HTTPS. Default HTTP.
                              enum:
                              - HTTP
                              - HTTPS
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS says how to verify the pod, and which
                                client certificate to show.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write path or pathExpression, not both
                            rule: '!(has(self.path) && has(self.pathExpression))'
                          - message: write body or bodyExpression, not both
                            rule: '!(has(self.body) && has(self.bodyExpression))'
                          - message: 'tls needs scheme: HTTPS'
                            rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                              == ''HTTPS'')'
                        name:
                          description: Name of the hook.
                          maxLength: 40
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                          x-kubernetes-validations:
                          - message: leader and after are taken by the skip annotation;
                              choose another name
                            rule: self != 'leader' && self != 'after'
                        onTimeout:
                          description: OnTimeout is Hold (default), which keeps trying
                            and marks the workload Stalled, or Continue.
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          description: |-
                            Save picks a value of at most 1 KiB from the reply, which later hooks read as saved.<name>.
                            It is kept in status, so that it outlives the pod.
                          maxLength: 4096
                          type: string
                        tcp:
                          description: TCP sends text, in place of http.
                          properties:
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Port is a number, or the name of a container
                                port. With service, it is a port of that Service.
                              maxLength: 63
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: write a port from 1 to 65535, or a port's
                                  name
                                rule: 'type(self) == int ? self >= 1 && self <= 65535
                                  : size(self) > 0'
                            send:
                              description: Send is the text to send. No line break
                                is added.
                              maxLength: 16384
                              minLength: 1
                              type: string
                            sendExpression:
                              description: SendExpression computes the text. Each
                                value that is added to its literals must be one plain
                                word.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            service:
                              description: Service sends the request to a Ready pod
                                behind this Service of the same namespace, not to
                                the replica.
                              maxLength: 63
                              type: string
                            timeout:
                              description: Timeout of one request. Default 5s, at
                                most 1m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a time-out above zero and at most 1m
                                rule: duration(self) > duration('0s') && duration(self)
                                  <= duration('1m')
                              - message: write a duration with a unit, such as 0s,
                                  30s, 10m or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                            tls:
                              description: TLS, even if empty, turns TLS on.
                              properties:
                                secretName:
                                  description: SecretName names a Secret with ca.crt
                                    to trust, and with tls.crt and tls.key as a client
                                    certificate.
                                  maxLength: 253
                                  type: string
                                serverName:
                                  description: 'ServerName is the name that the pod''s
                                    certificate must hold. Default: the pod''s IP.'
                                  maxLength: 253
                                  type: string
                              type: object
                            until:
                              description: 'Until is the text with which the reply
                                ends. Default: it ends when the pod closes the connection.'
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - port
                          type: object
                          x-kubernetes-validations:
                          - message: write send or sendExpression, not both
                            rule: '!(has(self.send) && has(self.sendExpression))'
                        timeout:
                          description: Timeout is how long the hook may take. Default
                            10m.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'write exactly one of http, exec, tcp, grpc and external:
                          true'
                        rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc),
                          has(self.external) && self.external].exists_one(x, x)'
                      - message: expect and save read a reply; remove them from an
                          external hook
                        rule: has(self.http) || has(self.exec) || has(self.tcp) ||
                          has(self.grpc) || !(has(self.expect) || has(self.save))
                      - message: this tcp only connects, so there is no reply to read;
                          add send or until
                        rule: '!has(self.tcp) || !(has(self.expect) || has(self.save))
                          || has(self.tcp.send) || has(self.tcp.sendExpression) ||
                          has(self.tcp.until)'
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              leader:
                description: Leader finds the replica that the application elected,
                  which goes last.
                properties:
                  exec:
                    description: Exec runs a command, in place of http.
                    properties:
                      argExpressions:
                        description: ArgExpressions compute further arguments, one
                          each. A string is passed as it is, and anything else as
                          JSON.
                        items:
                          description: Expression is CEL over status, body, json,
                            pod, successor, saved and the replica counts.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      command:
                        description: Command is the program and its arguments.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      container:
                        description: 'Container to run it in. Default: the one that
                          kubectl exec would choose.'
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one run. Default 5s, at most 1m. A
                          program that outlasts it is not killed.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                    required:
                    - command
                    type: object
                    x-kubernetes-validations:
                    - message: start command with a program
                      rule: size(self.command) == 0 || size(self.command[0]) > 0
                  expect:
                    description: 'Expect holds for the leader''s reply alone. Default:
                      a 2xx reply, exit code 0, any reply to tcp, or SERVING.'
                    maxLength: 4096
                    type: string
                  grpc:
                    description: GRPC asks gRPC's health service, in place of http.
                    properties:
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      service:
                        description: 'Service is the gRPC service to ask about, as
                          in a pod''s probe. Default: the whole server.'
                        maxLength: 256
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS, even if empty, turns TLS on.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                    required:
                    - port
                    type: object
                  handOff:
                    description: HandOff moves leadership away before the leader is
                      disrupted.
                    properties:
                      eligible:
                        description: 'Eligible holds for the replicas that may succeed
                          the leader, each seen as successor. Default: all.'
                        maxLength: 4096
                        type: string
                      exec:
                        description: Exec runs a command, in place of http.
                        properties:
                          argExpressions:
                            description: ArgExpressions compute further arguments,
                              one each. A string is passed as it is, and anything
                              else as JSON.
                            items:
                              description: Expression is CEL over status, body, json,
                                pod, successor, saved and the replica counts.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          command:
                            description: Command is the program and its arguments.
                            items:
                              maxLength: 4096
                              type: string
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          container:
                            description: 'Container to run it in. Default: the one
                              that kubectl exec would choose.'
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one run. Default 5s, at most 1m.
                              A program that outlasts it is not killed.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        required:
                        - command
                        type: object
                        x-kubernetes-validations:
                        - message: start command with a program
                          rule: size(self.command) == 0 || size(self.command[0]) >
                            0
                      grpc:
                        description: GRPC asks gRPC's health service, in place of
                          http.
                        properties:
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          service:
                            description: 'Service is the gRPC service to ask about,
                              as in a pod''s probe. Default: the whole server.'
                            maxLength: 256
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS, even if empty, turns TLS on.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                        required:
                        - port
                        type: object
                      http:
                        description: HTTP is the request.
                        properties:
                          basicAuth:
                            description: BasicAuth takes a user name and password
                              from a Secret.
                            properties:
                              secretName:
                                description: SecretName names a Secret with the keys
                                  username and password.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - secretName
                            type: object
                          body:
                            description: Body of the request.
                            maxLength: 16384
                            type: string
                          bodyExpression:
                            description: BodyExpression computes the body. A string
                              is sent as it is, and anything else as JSON.
                            maxLength: 4096
                            type: string
                          headers:
                            description: Headers to send.
                            items:
                              description: HTTPHeader is a header with a fixed or
                                a secret value.
                              properties:
                                name:
                                  description: Name of the header.
                                  maxLength: 128
                                  pattern: ^[-_A-Za-z0-9]+$
                                  type: string
                                secretKeyRef:
                                  description: SecretKeyRef takes the value from a
                                    Secret.
                                  properties:
                                    key:
                                      description: Key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    name:
                                      description: Name of the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  description: Value of the header.
                                  maxLength: 4096
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - message: write either value or secretKeyRef
                                rule: has(self.value) != has(self.secretKeyRef)
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          method:
                            description: Method of the request. Default GET.
                            enum:
                            - GET
                            - HEAD
                            - POST
                            - PUT
                            - PATCH
                            - DELETE
                            type: string
                          path:
                            description: Path, with any query. Default /.
                            maxLength: 2048
                            type: string
                            x-kubernetes-validations:
                            - message: start the path with /
                              rule: self.startsWith('/')
                          pathExpression:
                            description: PathExpression computes the path.
                            maxLength: 4096
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port. With service, it is a port of that Service.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          scheme:
                            description: Scheme is HTTP or HTTPS. Default HTTP.
                            enum:
                            - HTTP
                            - HTTPS
                            type: string
                          service:
                            description: Service sends the request to a Ready pod
                              behind this Service of the same namespace, not to the
                              replica.
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS says how to verify the pod, and which
                              client certificate to show.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                        required:
                        - port
                        type: object
                        x-kubernetes-validations:
                        - message: write path or pathExpression, not both
                          rule: '!(has(self.path) && has(self.pathExpression))'
                        - message: write body or bodyExpression, not both
                          rule: '!(has(self.body) && has(self.bodyExpression))'
                        - message: 'tls needs scheme: HTTPS'
                          rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                            == ''HTTPS'')'
                      tcp:
                        description: TCP sends text, in place of http.
                        properties:
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Port is a number, or the name of a container
                              port. With service, it is a port of that Service.
                            maxLength: 63
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a port's name
                              rule: 'type(self) == int ? self >= 1 && self <= 65535
                                : size(self) > 0'
                          send:
                            description: Send is the text to send. No line break is
                              added.
                            maxLength: 16384
                            minLength: 1
                            type: string
                          sendExpression:
                            description: SendExpression computes the text. Each value
                              that is added to its literals must be one plain word.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          service:
                            description: Service sends the request to a Ready pod
                              behind this Service of the same namespace, not to the
                              replica.
                            maxLength: 63
                            type: string
                          timeout:
                            description: Timeout of one request. Default 5s, at most
                              1m.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: write a time-out above zero and at most 1m
                              rule: duration(self) > duration('0s') && duration(self)
                                <= duration('1m')
                            - message: write a duration with a unit, such as 0s, 30s,
                                10m or 1h30m
                              rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                          tls:
                            description: TLS, even if empty, turns TLS on.
                            properties:
                              secretName:
                                description: SecretName names a Secret with ca.crt
                                  to trust, and with tls.crt and tls.key as a client
                                  certificate.
                                maxLength: 253
                                type: string
                              serverName:
                                description: 'ServerName is the name that the pod''s
                                  certificate must hold. Default: the pod''s IP.'
                                maxLength: 253
                                type: string
                            type: object
                          until:
                            description: 'Until is the text with which the reply ends.
                              Default: it ends when the pod closes the connection.'
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - port
                        type: object
                        x-kubernetes-validations:
                        - message: write send or sendExpression, not both
                          rule: '!(has(self.send) && has(self.sendExpression))'
                    type: object
                    x-kubernetes-validations:
                    - message: write exactly one of http, exec, tcp and grpc
                      rule: '[has(self.http), has(self.exec), has(self.tcp), has(self.grpc)].exists_one(x,
                        x)'
                  http:
                    description: HTTP is sent to every replica that is Ready or once
                      was.
                    properties:
                      basicAuth:
                        description: BasicAuth takes a user name and password from
                          a Secret.
                        properties:
                          secretName:
                            description: SecretName names a Secret with the keys username
                              and password.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - secretName
                        type: object
                      body:
                        description: Body of the request.
                        maxLength: 16384
                        type: string
                      bodyExpression:
                        description: BodyExpression computes the body. A string is
                          sent as it is, and anything else as JSON.
                        maxLength: 4096
                        type: string
                      headers:
                        description: Headers to send.
                        items:
                          description: HTTPHeader is a header with a fixed or a secret
                            value.
                          properties:
                            name:
                              description: Name of the header.
                              maxLength: 128
                              pattern: ^[-_A-Za-z0-9]+$
                              type: string
                            secretKeyRef:
                              description: SecretKeyRef takes the value from a Secret.
                              properties:
                                key:
                                  description: Key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: Name of the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            value:
                              description: Value of the header.
                              maxLength: 4096
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: write either value or secretKeyRef
                            rule: has(self.value) != has(self.secretKeyRef)
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      method:
                        description: Method of the request. Default GET.
                        enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        type: string
                      path:
                        description: Path, with any query. Default /.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: start the path with /
                          rule: self.startsWith('/')
                      pathExpression:
                        description: PathExpression computes the path.
                        maxLength: 4096
                        type: string
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port. With service, it is a port of that Service.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      scheme:
                        description: Scheme is HTTP or HTTPS. Default HTTP.
                        enum:
                        - HTTP
                        - HTTPS
                        type: string
                      service:
                        description: Service sends the request to a Ready pod behind
                          this Service of the same namespace, not to the replica.
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS says how to verify the pod, and which client
                          certificate to show.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                    required:
                    - port
                    type: object
                    x-kubernetes-validations:
                    - message: write path or pathExpression, not both
                      rule: '!(has(self.path) && has(self.pathExpression))'
                    - message: write body or bodyExpression, not both
                      rule: '!(has(self.body) && has(self.bodyExpression))'
                    - message: 'tls needs scheme: HTTPS'
                      rule: '!has(self.tls) || (has(self.scheme) && self.scheme ==
                        ''HTTPS'')'
                  lease:
                    description: Lease is held by the leader.
                    properties:
                      name:
                        description: Name of the Lease, in the same namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  selector:
                    description: Selector matches the labels of the leader's entry
                      pod.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  tcp:
                    description: TCP sends text, in place of http.
                    properties:
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of a container
                          port. With service, it is a port of that Service.
                        maxLength: 63
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: write a port from 1 to 65535, or a port's name
                          rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
                      send:
                        description: Send is the text to send. No line break is added.
                        maxLength: 16384
                        minLength: 1
                        type: string
                      sendExpression:
                        description: SendExpression computes the text. Each value
                          that is added to its literals must be one plain word.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      service:
                        description: Service sends the request to a Ready pod behind
                          this Service of the same namespace, not to the replica.
                        maxLength: 63
                        type: string
                      timeout:
                        description: Timeout of one request. Default 5s, at most 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a time-out above zero and at most 1m
                          rule: duration(self) > duration('0s') && duration(self)
                            <= duration('1m')
                        - message: write a duration with a unit, such as 0s, 30s,
                            10m or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      tls:
                        description: TLS, even if empty, turns TLS on.
                        properties:
                          secretName:
                            description: SecretName names a Secret with ca.crt to
                              trust, and with tls.crt and tls.key as a client certificate.
                            maxLength: 253
                            type: string
                          serverName:
                            description: 'ServerName is the name that the pod''s certificate
                              must hold. Default: the pod''s IP.'
                            maxLength: 253
                            type: string
                        type: object
                      until:
                        description: 'Until is the text with which the reply ends.
                          Default: it ends when the pod closes the connection.'
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - port
                    type: object
                    x-kubernetes-validations:
                    - message: write send or sendExpression, not both
                      rule: '!(has(self.send) && has(self.sendExpression))'
                type: object
                x-kubernetes-validations:
                - message: write exactly one of selector, lease, http, exec, tcp and
                    grpc
                  rule: '[has(self.selector), has(self.lease), has(self.http), has(self.exec),
                    has(self.tcp), has(self.grpc)].exists_one(x, x)'
                - message: expect judges the reply to http, exec, tcp or grpc; add
                    one or remove expect
                  rule: has(self.http) || has(self.exec) || has(self.tcp) || has(self.grpc)
                    || !has(self.expect)
                - message: each replica is asked whether it leads; remove http.service
                  rule: '!has(self.http) || !has(self.http.service)'
                - message: each replica is asked whether it leads; remove tcp.service
                  rule: '!has(self.tcp) || !has(self.tcp.service)'
                - message: this tcp only connects, so there is no reply to read; add
                    send or until
                  rule: '!has(self.tcp) || !has(self.expect) || has(self.tcp.send)
                    || has(self.tcp.sendExpression) || has(self.tcp.until)'
              rollout:
                description: |-
                  Rollout counts a Deployment's terminating pods or steers its rollouts, or steers a StatefulSet or DaemonSet whose updateStrategy is OnDelete.
                  Without it and analysis, rollouts are left alone.
                properties:
                  after:
                    description: After lists workloads of the same namespace that
                      must be wholly updated first.
                    items:
                      description: Predecessor names a workload that rolls out first.
                      properties:
                        kind:
                          description: Kind of the workload.
                          enum:
                          - RolloutPolicy
                          - PodSet
                          - GroupSet
                          type: string
                        matchLabel:
                          description: MatchLabel names a label whose value in that
                            workload's pod template must equal ours.
                          maxLength: 317
                          type: string
                        name:
                          description: Name of the workload.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  brokenAfter:
                    description: |-
                      BrokenAfter is how long a replica may be unready before it counts as broken.
                      Default 0s for interchangeable replicas and 2m for stable ones.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  inPlace:
                    description: InPlace, when IfPossible, updates images, labels,
                      CPU and memory without recreating the pod. Default Never.
                    enum:
                    - Never
                    - IfPossible
                    type: string
                  inPlaceDelay:
                    description: InPlaceDelay is how long a pod is out of its Services
                      before it is updated in place. Default 5s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxUnavailable is how many replicas may be unavailable:
                      a number, or a percent rounded down.'
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minReadySeconds:
                    description: MinReadySeconds is how long every pod of a replica
                      must be Ready before it is available, at most a week.
                    format: int32
                    maximum: 604800
                    minimum: 0
                    type: integer
                  onFailure:
                    description: |-
                      OnFailure is Hold (default), which updates no more replicas, or Rollback, which returns to the last good revision
                      and leaves the spec as it is. Once this, steps or analysis is written, a crash loop or a missed progressDeadline fails a revision.
                    enum:
                    - Hold
                    - Rollback
                    type: string
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is how many replicas, lowest ordinals first, keep their revision:
                      a number, or a percent rounded up.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 0 to 100000, or a percent from
                        0% to 100%
                      rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  paused:
                    description: Paused stops updates. Healing, scaling and drains
                      go on.
                    type: boolean
                  prePull:
                    description: PrePull has each node pull the new images before
                      its old pod stops.
                    type: boolean
                  progressDeadline:
                    description: ProgressDeadline is how long a workload may make
                      no progress before it is Stalled. Default 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a deadline above zero, such as 10m
                      rule: duration(self) > duration('0s')
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  stepInterval:
                    description: StepInterval is the least time between two batches
                      of removals. Default 0s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  steps:
                    description: Steps are taken by each new revision but the first.
                      After the last one, the rest of the replicas roll.
                    items:
                      description: Step is one stage of a canary. It ends once its
                        replicas are available, its hold is over and analysis has
                        passed.
                      properties:
                        hold:
                          description: Hold is how long the step lasts once its replicas
                            are available, or Manual, which waits for a promotion.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write Manual, or a duration with a unit, such
                              as 30s, 10m or 1h30m
                            rule: self == 'Manual' || self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'Replicas is how many replicas, or groups,
                            run the new revision: a number, or a percent rounded up.'
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: write a number from 1 to 100000, or a percent
                              from 1% to 100%
                            rule: 'type(self) == int ? self >= 1 && self <= 100000
                              : self.matches(''^(100|[1-9][0-9]?)%$'')'
                        traffic:
                          description: 'Traffic is the new revision''s share of the
                            requests through spec.traffic. Default: its share of the
                            replicas.'
                          maxLength: 4
                          type: string
                          x-kubernetes-validations:
                          - message: write a percent from 0% to 100%
                            rule: self.matches('^(100|[1-9]?[0-9])%$')
                      required:
                      - replicas
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: steps cannot go down; write each step's replicas at
                        least as high as those before it
                      rule: self.map(s, type(s.replicas) == int, int(s.replicas)).isSorted()
                        && self.map(s, type(s.replicas) == string, int(s.replicas.replace('%',
                        ''))).isSorted()
                    - message: steps cannot go down; write each step's traffic at
                        least as high as that before it
                      rule: self.map(s, has(s.traffic), int(s.traffic.replace('%',
                        ''))).isSorted()
                  terminatingPods:
                    description: TerminatingPods says whether pods that are shutting
                      down count against maxSurge. Default Count.
                    enum:
                    - Count
                    - Ignore
                    type: string
                  topologyKey:
                    description: TopologyKey names a node label. Only one of its values,
                      such as one zone, is disrupted at a time.
                    maxLength: 317
                    type: string
                type: object
                x-kubernetes-validations:
                - message: a StatefulSet cannot surge in a rollout; write a maxUnavailable
                    of 1 or more
                  rule: '!has(self.maxUnavailable) || !(string(self.maxUnavailable)
                    in [''0'', ''0%''])'
                - message: 'inPlaceDelay needs inPlace: IfPossible'
                  rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                    == ''IfPossible'')'
              schedule:
                description: Schedule says when replicas may be updated.
                properties:
                  freezes:
                    description: Freezes are times in which none may, whatever the
                      windows say.
                    items:
                      description: Freeze is one span of time.
                      properties:
                        from:
                          description: From is when it begins, in RFC 3339.
                          maxLength: 40
                          type: string
                        reason:
                          description: Reason is shown to those whose rollouts wait.
                          maxLength: 200
                          type: string
                        until:
                          description: Until is when it ends.
                          maxLength: 40
                          type: string
                      required:
                      - from
                      - until
                      type: object
                      x-kubernetes-validations:
                      - message: write both times as 2030-11-25T00:00:00Z, and until
                          after from
                        rule: timestamp(self.from) < timestamp(self.until)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  windows:
                    description: Windows are the times in which updates may begin.
                      With none, any time will do.
                    items:
                      description: Window is a time that recurs.
                      properties:
                        cron:
                          description: 'Cron says when it opens: minute, hour, day
                            of the month, month and day of the week.'
                          maxLength: 128
                          type: string
                          x-kubernetes-validations:
                          - message: write five fields, such as 0 22 * * 1-5, and
                              any time zone in timeZone
                            rule: self.matches('^ *[-0-9*,/]+ +[-0-9*,/]+ +[-0-9*?,/]+
                              +[-0-9A-Za-z*,/]+ +[-0-9A-Za-z*?,/]+ *$')
                        duration:
                          description: Duration is how long it stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: write a duration of 1m or more
                            rule: duration(self) >= duration('1m')
                          - message: write a duration with a unit, such as 0s, 30s,
                              10m or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        timeZone:
                          description: 'TimeZone is a name from the tz database, such
                            as Europe/Berlin. Default: UTC.'
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: write a time zone's name, such as Europe/Berlin
                            rule: self.matches('^[A-Z][-+A-Za-z0-9_/]*$') && self
                              != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                      required:
                      - cron
                      - duration
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              target:
                description: Target names the workloads, in the policy's namespace.
                properties:
                  kind:
                    description: Kind of the workloads.
                    enum:
                    - Deployment
                    - StatefulSet
                    - ReplicaSet
                    - DaemonSet
                    type: string
                  name:
                    description: Name of one workload.
                    maxLength: 253
                    minLength: 1
                    type: string
                  pooled:
                    description: Pooled puts the selected StatefulSets under one budget.
                      Otherwise each has its own.
                    type: boolean
                  selector:
                    description: Selector matches the labels of the workloads, not
                      those of their pods. It may match at most 500.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - kind
                type: object
                x-kubernetes-validations:
                - message: write either name or selector
                  rule: has(self.name) != has(self.selector)
                - message: 'pooled needs kind: StatefulSet and a selector'
                  rule: '!has(self.pooled) || !self.pooled || (has(self.selector)
                    && self.kind == ''StatefulSet'')'
              traffic:
                description: Traffic gives a new revision its step's share of the
                  requests.
                properties:
                  delay:
                    description: Delay is how long a gateway may go on using the old
                      weights after it has accepted new ones. Default 10s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit, such as 0s, 30s, 10m
                        or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  httpRoute:
                    description: HTTPRoute names a route of the same namespace that
                      sends to a Service of these pods. It is copied, and never edited.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - httpRoute
                type: object
            required:
            - target
            type: object
            x-kubernetes-validations:
            - message: this policy would do nothing; add drain or rollout
              rule: has(self.drain) || has(self.rollout) || has(self.analysis) ||
                has(self.schedule)
            - message: 'onTimeout follows a late surge, and a StatefulSet does not
                surge by default; remove it or write strategy: Surge'
              rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || self.target.kind != ''StatefulSet'''
            - message: a ReplicaSet has no rollouts; remove rollout
              rule: self.target.kind != 'ReplicaSet' || !has(self.rollout)
            - message: a ReplicaSet has no rollouts; remove analysis
              rule: self.target.kind != 'ReplicaSet' || !has(self.analysis)
            - message: 'Kubernetes makes a StatefulSet''s pods at its newest revision,
                so its rollout can only halt; write onFailure: Hold'
              rule: self.target.kind != 'StatefulSet' || !has(self.rollout) || !has(self.rollout.onFailure)
                || self.rollout.onFailure != 'Rollback'
            - message: a route sends to one workload; write target.name, or remove
                traffic
              rule: '!has(self.traffic) || has(self.target.name)'
            - message: a Deployment keeps its own budget; write only rollout.steps,
                onFailure, progressDeadline, prePull, topologyKey and terminatingPods
                here, and the rest in the Deployment
              rule: self.target.kind != 'Deployment' || !has(self.rollout) || !(has(self.rollout.maxUnavailable)
                || has(self.rollout.partition) || has(self.rollout.paused) || has(self.rollout.minReadySeconds)
                || has(self.rollout.stepInterval) || has(self.rollout.brokenAfter)
                || has(self.rollout.inPlace) || has(self.rollout.after))
            - message: a StatefulSet always waits for a terminating pod; remove rollout.terminatingPods
              rule: self.target.kind != 'StatefulSet' || !has(self.rollout) || !has(self.rollout.terminatingPods)
            - message: on this kind, leader, checks and hooks apply to drains only;
                add drain or remove them
              rule: self.target.kind != 'ReplicaSet' || has(self.drain) || !(has(self.leader)
                || has(self.checks) || has(self.hooks))
            - message: 'a check from: Leader needs a leader block'
              rule: '!has(self.checks) || has(self.leader) || self.checks.all(c, !has(c.from)
                || c.from != ''Leader'')'
            - message: 'a check when: BeforeDomain needs rollout.topologyKey'
              rule: '!has(self.checks) || (has(self.rollout) && has(self.rollout.topologyKey))
                || self.checks.all(c, !has(c.when) || c.when != ''BeforeDomain'')'
            - message: a step's traffic needs a route; write traffic.httpRoute, or
                remove traffic from the steps
              rule: has(self.traffic) || !has(self.rollout) || !has(self.rollout.steps)
                || self.rollout.steps.all(s, !has(s.traffic))
            - message: traffic follows the steps of a canary; write rollout.steps,
                or remove traffic
              rule: '!has(self.traffic) || has(self.analysis) || has(self.rollout)
                && has(self.rollout.steps) && size(self.rollout.steps) > 0'
            - message: a schedule holds the rollouts that the policy runs; add rollout,
                or remove schedule
              rule: '!has(self.schedule) || self.target.kind == ''Deployment'' ||
                has(self.rollout) || has(self.analysis)'
            - message: a DaemonSet's pods stay on their nodes; remove drain and traffic
              rule: self.target.kind != 'DaemonSet' || !(has(self.drain) || has(self.traffic))
            - message: a DaemonSet's pod is always deleted, and gone before the next
                is made; remove rollout.terminatingPods and inPlace
              rule: self.target.kind != 'DaemonSet' || !has(self.rollout) || !(has(self.rollout.terminatingPods)
                || has(self.rollout.inPlace))
            - message: 'Kubernetes makes a DaemonSet''s pods at its newest revision,
                so its rollout can only halt; write onFailure: Hold'
              rule: self.target.kind != 'DaemonSet' || !has(self.rollout) || !has(self.rollout.onFailure)
                || self.rollout.onFailure != 'Rollback'
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              availableReplicas:
                description: AvailableReplicas are those that count towards the budget.
                format: int32
                type: integer
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              replicas:
                description: Replicas exist and are not terminating.
                format: int32
                type: integer
              terminatingReplicas:
                description: TerminatingReplicas are shutting down.
                format: int32
                type: integer
              trail:
                description: Trail holds the latest promotions, aborts, retries, skips,
                  failures and fall-backs, oldest first.
                items:
                  description: TrailEntry is one promotion, abort, retry, skip, failure
                    or fall-back.
                  properties:
                    by:
                      description: 'By is who or what caused it: a user, the program
                        that wrote the object, or a setting.'
                      type: string
                    message:
                      description: Message says what happened.
                      type: string
                    reason:
                      description: Reason is a fixed word, and that of its event.
                      type: string
                    time:
                      description: Time is when the operator acted on it.
                      format: date-time
                      type: string
                    workload:
                      description: Workload is the one of a policy's that it concerns.
                      type: string
                  required:
                  - by
                  - message
                  - reason
                  - time
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              updatedReplicas:
                description: UpdatedReplicas are those on the wanted revision.
                format: int32
                type: integer
              waiting:
                description: Waiting says what holds work back, most serious first.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: Warnings name what is likely to defeat a setting.
                items:
                  description: Note is a wait or a warning.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed word that programs can branch
                        on.
                      type: string
                    replica:
                      description: Replica is the replica that waits, where there
                        is one.
                      type: string
                    skip:
                      description: Skip is the name that waives this wait in the skip
                        annotation, where one does.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              workloads:
                description: 'Workloads has an entry for each budget: a workload,
                  or the whole pool.'
                items:
                  description: WorkloadStatus describes one governed workload, or
                    a pool.
                  properties:
                    availableReplicas:
                      description: AvailableReplicas are those that count towards
                        the budget.
                      format: int32
                      type: integer
                    budget:
                      description: Budget is the budget in force, with defaults and
                        percents resolved.
                      properties:
                        footprint:
                          description: Footprint is how many replicas hold or may
                            claim node capacity now.
                          format: int32
                          type: integer
                        maxSurge:
                          description: MaxSurge is how far the footprint may rise
                            above it.
                          format: int32
                          type: integer
                        maxUnavailable:
                          description: MaxUnavailable is how far available may fall
                            below that count.
                          format: int32
                          type: integer
                        partition:
                          description: Partition is how many replicas keep their revision.
                          format: int32
                          type: integer
                        replicas:
                          description: Replicas is the count that the bounds refer
                            to. It is above spec.replicas while a scale-in is held.
                          format: int32
                          type: integer
                      required:
                      - footprint
                      - maxSurge
                      - maxUnavailable
                      - partition
                      - replicas
                      type: object
                    canary:
                      description: Canary is set while the update revision is on trial,
                        and once it has failed.
                      properties:
                        failure:
                          description: 'Failure says why the revision has failed:
                            Aborted, AnalysisFailed, CrashLooping or ProgressDeadlineExceeded.'
                          properties:
                            message:
                              description: Message is for people.
                              type: string
                            reason:
                              description: Reason is a fixed word that programs can
                                branch on.
                              type: string
                            replica:
                              description: Replica is the replica that waits, where
                                there is one.
                              type: string
                            skip:
                              description: Skip is the name that waives this wait
                                in the skip annotation, where one does.
                              type: string
                          required:
                          - message
                          - reason
                          type: object
                        holdsUntil:
                          description: HoldsUntil is when the step's timed hold ends.
                          format: date-time
                          type: string
                        metrics:
                          description: Metrics has the latest word on each metric
                            of the analysis.
                          items:
                            description: MetricStatus is the evidence of one metric.
                            properties:
                              evidence:
                                description: Evidence is for people, such as "new
                                  5.1% of 412, old 0.1% of 3,980".
                                type: string
                              name:
                                description: Name of the metric.
                                type: string
                              verdict:
                                description: Verdict is Pending, Passed, Failed, NoData,
                                  or Shared where the old replicas fail alike.
                                type: string
                            required:
                            - evidence
                            - name
                            - verdict
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        phase:
                          description: Phase is Progressing, Holding, Failed or RolledBack.
                          type: string
                        replicas:
                          description: Replicas is how many the step puts on the new
                            revision.
                          format: int32
                          type: integer
                        step:
                          description: Step counts from 1. It is above steps once
                            the rest of the replicas roll.
                          format: int32
                          type: integer
                        steps:
                          description: Steps is how many there are.
                          format: int32
                          type: integer
                        traffic:
                          description: Traffic is the percent of requests that the
                            route sends to the new revision.
                          format: int32
                          type: integer
                      required:
                      - phase
                      - replicas
                      - step
                      - steps
                      type: object
                    currentRevision:
                      description: CurrentRevision is the last revision that every
                        replica ran, and that a rollback returns to.
                      type: string
                    leader:
                      description: Leader is the replica that led when last asked.
                        A Lease or an HTTP probe is asked only before a disruption.
                      type: string
                    members:
                      description: Members are the workloads under this budget.
                      items:
                        description: Member is a governed workload.
                        properties:
                          name:
                            description: Name of the workload.
                            type: string
                          observedGeneration:
                            description: ObservedGeneration is the workload's generation
                              that this status describes.
                            format: int64
                            type: integer
                        required:
                        - name
                        - observedGeneration
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    memory:
                      description: Memory is the planner's record of work in flight.
                        Only the operator writes it.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: Name of the workload, or of the policy for a pool.
                      type: string
                    replicas:
                      description: Replicas exist and are not terminating.
                      format: int32
                      type: integer
                    terminatingReplicas:
                      description: TerminatingReplicas are shutting down.
                      format: int32
                      type: integer
                    timings:
                      description: Timings are how long replicas took to start and
                        to stop.
                      properties:
                        startMilliseconds:
                          description: StartMilliseconds runs from a replica's creation
                            until it is Ready.
                          format: int64
                          type: integer
                        stopMilliseconds:
                          description: StopMilliseconds runs from a replica's deletion
                            until it is gone.
                          format: int64
                          type: integer
                      type: object
                    updateRevision:
                      description: UpdateRevision is the wanted revision.
                      type: string
                    updatedReplicas:
                      description: UpdatedReplicas are those on the wanted revision.
                      format: int32
                      type: integer
                    waiting:
                      description: Waiting says what holds this workload back.
                      items:
                        description: Note is a wait or a warning.
                        properties:
                          message:
                            description: Message is for people.
                            type: string
                          reason:
                            description: Reason is a fixed word that programs can
                              branch on.
                            type: string
                          replica:
                            description: Replica is the replica that waits, where
                              there is one.
                            type: string
                          skip:
                            description: Skip is the name that waives this wait in
                              the skip annotation, where one does.
                            type: string
                        required:
                        - message
                        - reason
                        type: object
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: changeover/templates/rbac.yaml
# Rights over workloads: everywhere, or in the namespaces that the operator is confined to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: changeover-workloads
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
rules:
- apiGroups: [changeover.dev]
  resources: [groupsets]
  verbs: [get, list, watch]
- apiGroups: [changeover.dev]
  resources: [podsets, rolloutpolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [changeover.dev]
  resources: [podsets/status, groupsets/status, rolloutpolicies/status]
  verbs: [update]
- apiGroups: [changeover.dev]
  resources: [podsets/finalizers, groupsets/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [pods/status, pods/resize]
  verbs: [patch]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, create, patch, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [backendtlspolicies]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [podgroups]
  verbs: [list, create, patch, delete]
- apiGroups: [scheduling.volcano.sh]
  resources: [podgroups]
  verbs: [list, create, patch, delete]
- apiGroups: [scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [list, create, patch, delete]
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues]
  verbs: [get]
- apiGroups: [lifecycle.k8s.io]
  resources: [evictionrequests]
  verbs: [list]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments, daemonsets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [statefulsets, replicasets]
  verbs: [get, list, watch, patch]
- apiGroups: [apps]
  resources: [deployments/finalizers, replicasets/finalizers]
  verbs: [update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
# Source: changeover/templates/rbac.yaml
# Rights over objects that have no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: changeover-cluster
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
rules:
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [get, list, watch]
- apiGroups: [changeover.dev]
  resources: [clusterrolloutpolicies]
  verbs: [get, list, watch]
- apiGroups: [changeover.dev]
  resources: [clusterrolloutpolicies/status]
  verbs: [update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [changeover]
  verbs: [get, list, watch, update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [changeover-hold]
  verbs: [get, list, watch]
---
# Source: changeover/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: changeover-view
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [changeover.dev]
  resources: [podsets, groupsets, rolloutpolicies]
  verbs: [get, list, watch]
- apiGroups: [changeover.dev]
  resources: [podsets/scale, groupsets/scale, podsets/status, groupsets/status, rolloutpolicies/status]
  verbs: [get]
---
# Source: changeover/templates/user-roles.yaml
# Status holds the planner's memory, so only the operator writes it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: changeover-edit
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [changeover.dev]
  resources: [podsets, groupsets, rolloutpolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [changeover.dev]
  resources: [podsets/scale, groupsets/scale]
  verbs: [get, update, patch]

---
# Source: changeover/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: changeover-workloads
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: changeover-workloads}
subjects:
- kind: ServiceAccount
  name: changeover
  namespace: "changeover-system"
---
# Source: changeover/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: changeover-cluster
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: changeover-cluster}
subjects:
- kind: ServiceAccount
  name: changeover
  namespace: "changeover-system"
---
# Source: changeover/templates/rbac.yaml
# Rights over the operator's own certificate and Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: changeover
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [changeover-webhook]
  verbs: [get, list, watch, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [changeover]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
---
# Source: changeover/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: changeover
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: changeover}
subjects:
- kind: ServiceAccount
  name: changeover
  namespace: "changeover-system"

---
# Source: changeover/templates/monitoring.yaml
apiVersion: v1
kind: Service
metadata:
  name: changeover-metrics
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}

---
# Source: changeover/templates/webhooks.yaml
apiVersion: v1
kind: Service
metadata:
  name: changeover-webhook
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  selector:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
  ports:
  - {name: webhook, port: 443, targetPort: webhook}

---
# Source: changeover/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: changeover
  namespace: "changeover-system"
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: changeover
      app.kubernetes.io/instance: "changeover"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: changeover
        app.kubernetes.io/name: changeover
        app.kubernetes.io/version: v0.2.0
    spec:
      serviceAccountName: changeover
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # A preference, so that a cluster of one node can run both replicas.
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: changeover
            app.kubernetes.io/instance: "changeover"
      containers:
      - name: changeover
        image: "registry.example/changeover:v0.2.0"
        imagePullPolicy: IfNotPresent
        args:
        - --name=changeover
        - --operator-namespace=changeover-system
        - --leader-elect
        - --webhook-service=changeover-webhook
        - --webhook-bind-address=:9443
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --log-level=info
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
          timeoutSeconds: 3
        # Keep serving until the API server has stopped sending webhook calls here.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        terminationMessagePolicy: FallbackToLogsOnError
---
# Source: changeover/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: changeover
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
---
# Source: changeover/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: changeover
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
---
# Source: changeover/templates/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: changeover
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [changeover.dev]
      apiVersions: ["*"]
      resources: [podsets, groupsets, rolloutpolicies]
      operations: [CREATE, UPDATE]
  matchConditions:
  # It writes a GroupSet's PodSets, and the GroupSet's author has been checked.
  - name: not-the-operator
    expression: request.userInfo.username != 'system:serviceaccount:changeover-system:changeover'
  variables:
  - name: spec
    expression: dyn(object.spec)
  - name: oldSpec
    expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
  - name: editedFields
    expression: >-
      variables.spec.filter(f, !(f in variables.oldSpec) || variables.spec[f] != variables.oldSpec[f])
      + variables.oldSpec.filter(f, !(f in variables.spec))
  - name: commandEdited
    expression: >-
      oldObject != null && ['changeover.dev/skip', 'changeover.dev/promote', 'changeover.dev/abort', 'changeover.dev/retry']
      .exists(key, object.metadata.?annotations[?key].orValue('') != oldObject.metadata.?annotations[?key].orValue(''))
  - name: steersTarget
    expression: has(variables.spec.target) && (size(variables.editedFields) > 0 || variables.commandEdited)
  - name: takesRoute
    expression: has(variables.spec.traffic) && variables.editedFields.exists(f, f in ['traffic', 'target'])
  # Counts and pace change neither what is sent nor who receives it.
  - name: rolesOnlyPaced
    expression: >-
      has(variables.spec.roles) && has(variables.oldSpec.roles) && size(variables.spec.roles) == size(variables.oldSpec.roles)
      && variables.spec.roles.all(r, variables.oldSpec.roles.exists(o, o.name == r.name &&
      (r.filter(f, !(f in o) || r[f] != o[f]) + o.filter(f, !(f in r))).all(f, f in ['replicas', 'remove', 'rollout', 'startAfter', 'updateAfter'])))
  - name: onlyPaced
    expression: >-
      variables.editedFields.all(f, f in ['replicas', 'remove', 'rollout', 'drain', 'restart', 'schedule', 'revisionHistoryLimit'] || f == 'roles' && variables.rolesOnlyPaced)
  # All that may hold a request.
  - name: blocksOfEach
    expression: >-
      ([variables.spec] + variables.spec.?roles.orValue([])).map(a, [a.?leader.orValue({}), a.?leader.?handOff.orValue({})]
      + a.?checks.orValue([]) + a.?hooks.?beforeStop.orValue([]) + a.?hooks.?afterReady.orValue([]))
  # The spec's own, and those of up to 16 roles. The oldest API server that we support has no flatten.
  - name: blocks
    expression: >-
      variables.onlyPaced ? [] : variables.blocksOfEach[0] + variables.blocksOfEach[?1].orValue([]) + variables.blocksOfEach[?2].orValue([]) + variables.blocksOfEach[?3].orValue([]) + variables.blocksOfEach[?4].orValue([]) + variables.blocksOfEach[?5].orValue([]) + variables.blocksOfEach[?6].orValue([]) + variables.blocksOfEach[?7].orValue([]) + variables.blocksOfEach[?8].orValue([]) + variables.blocksOfEach[?9].orValue([]) + variables.blocksOfEach[?10].orValue([]) + variables.blocksOfEach[?11].orValue([]) + variables.blocksOfEach[?12].orValue([]) + variables.blocksOfEach[?13].orValue([]) + variables.blocksOfEach[?14].orValue([]) + variables.blocksOfEach[?15].orValue([]) + variables.blocksOfEach[?16].orValue([])
  # Those that go to a port.
  - name: requests
    expression: >-
      variables.onlyPaced ? [] :
      variables.blocks.filter(block, has(block.http)).map(block, block.http)
      + variables.blocks.filter(block, has(block.tcp)).map(block, block.tcp)
      + variables.blocks.filter(block, has(block.grpc)).map(block, block.grpc)
      + variables.spec.?analysis.?metrics.orValue([]).filter(metric, has(metric.scrape)).map(metric, metric.scrape)
  # Joining and splitting flattens the lists. No Secret has a slash in its name.
  - name: secretUses
    expression: >-
      variables.requests.map(r,
      ([string(r.?basicAuth.?secretName.orValue('')), string(r.?tls.?secretName.orValue(''))]
      + r.?headers.orValue([]).map(h, string(h.?secretKeyRef.?name.orValue('')))).join('/')
      ).join('/').split('/').filter(name, name != '')
  - name: secrets
    expression: variables.secretUses.transformList(i, name, variables.secretUses.indexOf(name) == i, name)
  - name: readsEverySecret
    expression: authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  - name: signature
    expression: object.metadata.?annotations[?'changeover.dev/by'].orValue('')
  validations:
  # The audit trail believes this annotation. It holds the object's UID in a digest, so one that comes with a new object counts for nothing.
  - expression: >-
      oldObject == null || variables.signature in ['', oldObject.metadata.?annotations[?'changeover.dev/by'].orValue('')]
      || variables.signature.split(' ', 2)[?1].orValue('') == request.userInfo.username
    message: the annotation changeover.dev/by must name you; remove it
    reason: Forbidden
  - expression: >-
      !variables.steersTarget || authorizer.group('apps').resource(variables.spec.target.kind.lowerAscii() + 's')
      .namespace(request.namespace).name(variables.spec.target.?name.orValue('')).check('patch').allowed()
    messageExpression: >-
      'a RolloutPolicy acts on its target for you; ask for the right to patch '
      + (has(variables.spec.target.name) ? variables.spec.target.kind + ' ' + variables.spec.target.name : 'every ' + variables.spec.target.kind)
      + ' in namespace ' + request.namespace
    reason: Forbidden
  - expression: >-
      !variables.takesRoute || authorizer.group('gateway.networking.k8s.io').resource('httproutes')
      .namespace(request.namespace).name(variables.spec.traffic.httpRoute).check('patch').allowed()
    messageExpression: >-
      'traffic redirects the requests of a route for you; ask for the right to patch HTTPRoute '
      + variables.spec.traffic.httpRoute + ' in namespace ' + request.namespace
    reason: Forbidden
  # What tcp sends may be an HTTP request of any method.
  - expression: >-
      !variables.requests.exists(r, has(r.send) || has(r.sendExpression) || r.?method.orValue('GET') in ['POST'])
      || authorizer.group('').resource('pods').subresource('proxy').namespace(request.namespace).check('create').allowed()
    messageExpression: "'the operator calls pods for you; ask for the right to create pods/proxy in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      !variables.requests.exists(r, has(r.send) || has(r.sendExpression) || r.?method.orValue('GET') in ['DELETE'])
      || authorizer.group('').resource('pods').subresource('proxy').namespace(request.namespace).check('delete').allowed()
    messageExpression: "'the operator calls pods for you; ask for the right to delete pods/proxy in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      !variables.requests.exists(r, has(r.send) || has(r.sendExpression) || r.?method.orValue('GET') in ['GET', 'HEAD'])
      || authorizer.group('').resource('pods').subresource('proxy').namespace(request.namespace).check('get').allowed()
    messageExpression: "'the operator calls pods for you; ask for the right to get pods/proxy in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      !variables.requests.exists(r, has(r.send) || has(r.sendExpression) || r.?method.orValue('GET') in ['PATCH'])
      || authorizer.group('').resource('pods').subresource('proxy').namespace(request.namespace).check('patch').allowed()
    messageExpression: "'the operator calls pods for you; ask for the right to patch pods/proxy in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      !variables.requests.exists(r, has(r.send) || has(r.sendExpression) || r.?method.orValue('GET') in ['PUT'])
      || authorizer.group('').resource('pods').subresource('proxy').namespace(request.namespace).check('update').allowed()
    messageExpression: "'the operator calls pods for you; ask for the right to update pods/proxy in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      !variables.blocks.exists(block, has(block.exec))
      || authorizer.group('').resource('pods').subresource('exec').namespace(request.namespace).check('create').allowed()
    messageExpression: "'the operator runs commands for you; ask for the right to create pods/exec in namespace ' + request.namespace"
    reason: Forbidden
  - expression: size(variables.secrets) <= 16 || variables.readsEverySecret
    messageExpression: "'name at most 16 Secrets, or ask for the right to get every Secret in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 0 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[0]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[0] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 1 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[1]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[1] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 2 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[2]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[2] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 3 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[3]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[3] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 4 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[4]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[4] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 5 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[5]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[5] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 6 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[6]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[6] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 7 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[7]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[7] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 8 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[8]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[8] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 9 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[9]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[9] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 10 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[10]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[10] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 11 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[11]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[11] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 12 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[12]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[12] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 13 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[13]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[13] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 14 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[14]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[14] + ' in namespace ' + request.namespace"
    reason: Forbidden
  - expression: >-
      size(variables.secrets) <= 15 || variables.readsEverySecret
      || authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secrets[15]).check('get').allowed()
    messageExpression: "'a request sends a Secret for you; ask for the right to get Secret ' + variables.secrets[15] + ' in namespace ' + request.namespace"
    reason: Forbidden
---
# Source: changeover/templates/hold.yaml
# Keeps the Deployment controller from shrinking the ReplicaSets of a steered Deployment. It sees no other ReplicaSet.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: changeover-hold
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions:
      - {key: changeover.dev/held, operator: Exists}
    resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [replicasets]
      operations: [UPDATE]
      scope: Namespaced
  validations:
  - expression: >-
      object.spec.replicas >= oldObject.spec.replicas
      || object.metadata.?labels[?'changeover.dev/held'] != oldObject.metadata.?labels[?'changeover.dev/held']
      || object.metadata.?annotations[?'deployment.kubernetes.io/desired-replicas']
      != oldObject.metadata.?annotations[?'deployment.kubernetes.io/desired-replicas']
    message: >-
      a RolloutPolicy steers this ReplicaSet, so the label changeover.dev/held keeps it from shrinking;
      scale its Deployment instead. To let the Deployment roll out by itself, a failed revision too,
      run kubectl changeover release deployment/NAME
---
# Source: changeover/templates/admission-policy.yaml
# It covers every namespace, so that widening the operator's reach finds no unchecked object.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: changeover
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  policyName: changeover
  validationActions: [Deny]

---
# Source: changeover/templates/hold.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: changeover-hold
  labels:
    app.kubernetes.io/name: changeover
    app.kubernetes.io/instance: "changeover"
    app.kubernetes.io/version: "v0.2.0"
spec:
  policyName: changeover-hold
  validationActions: [Deny]
