apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              checks:
                items:
                  properties:
                    expect:
                      maxLength: 4096
                      type: string
                    from:
                      enum:
                      - All
                      - Any
                      - Leader
                      type: string
                    http:
                      properties:
                        basicAuth:
                          properties:
                            secretName:
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - secretName
                          type: object
                        body:
                          maxLength: 16384
                          type: string
                        bodyExpression:
                          maxLength: 4096
                          type: string
                        headers:
                          items:
                            properties:
                              name:
                                maxLength: 128
                                pattern: ^[-_A-Za-z0-9]+$
                                type: string
                              secretKeyRef:
                                properties:
                                  key:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - rule: has(self.value) != has(self.secretKeyRef)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        method:
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - rule: self.startsWith('/')
                        pathExpression:
                          maxLength: 4096
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 63
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 1 && self <= 65535
                              : size(self) > 0'
                        scheme:
                          enum:
                          - HTTP
                          - HTTPS
                          type: string
                        service:
                          maxLength: 63
                          type: string
                        timeout:
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - rule: duration(self) > duration('0s') && duration(self)
                              <= duration('1m')
                          - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        tls:
                          properties:
                            secretName:
                              maxLength: 253
                              type: string
                            serverName:
                              maxLength: 253
                              type: string
                          type: object
                      required:
                      - port
                      type: object
                      x-kubernetes-validations:
                      - rule: '!(has(self.path) && has(self.pathExpression))'
                      - rule: '!(has(self.body) && has(self.bodyExpression))'
                      - rule: '!has(self.tls) || (has(self.scheme) && self.scheme
                          == ''HTTPS'')'
                    name:
                      maxLength: 40
                      pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - rule: self != 'leader' && self != 'after'
                    when:
                      enum:
                      - EachStep
                      - BeforeBatch
                      - BeforeDomain
                      type: string
                  required:
                  - http
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              drain:
                properties:
                  onCordon:
                    type: boolean
                  onTimeout:
                    enum:
                    - Budget
                    - Hold
                    type: string
                  strategy:
                    enum:
                    - Surge
                    - Budget
                    type: string
                  timeout:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                type: object
                x-kubernetes-validations:
                - rule: '!has(self.strategy) || self.strategy != ''Budget'' || !has(self.onTimeout)'
              replicas:
                default: 1
                format: int32
                type: integer
                x-kubernetes-validations:
                - rule: self >= 0 && self <= 1000
              restart:
                properties:
                  gracePeriod:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  scope:
                    enum:
                    - Group
                    - Replica
                    - Pod
                    type: string
                type: object
              revisionHistoryLimit:
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              roles:
                items:
                  properties:
                    identity:
                      enum:
                      - Interchangeable
                      - Stable
                      type: string
                    name:
                      maxLength: 40
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    persistentVolumeClaimRetentionPolicy:
                      properties:
                        whenDeleted:
                          type: string
                        whenScaled:
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - rule: (!has(self.whenDeleted) || self.whenDeleted in ['Retain',
                          'Delete']) && (!has(self.whenScaled) || self.whenScaled
                          in ['Retain', 'Delete'])
                    replicas:
                      format: int32
                      type: integer
                      x-kubernetes-validations:
                      - rule: self >= 0 && self <= 10000
                    rollout:
                      properties:
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(0|[1-9][0-9]{0,2})%$'')'
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(100|[1-9]?[0-9])%$'')'
                        partition:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 0 && self <= 100000
                              : self.matches(''^(100|[1-9]?[0-9])%$'')'
                      type: object
                      x-kubernetes-validations:
                      - rule: '!(has(self.maxUnavailable) && has(self.maxSurge) &&
                          string(self.maxUnavailable) in [''0'', ''0%''] && string(self.maxSurge)
                          in [''0'', ''0%''])'
                    startAfter:
                      items:
                        maxLength: 40
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 15
                      type: array
                      x-kubernetes-list-type: set
                    template:
                      properties:
                        metadata:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              type: object
                              x-kubernetes-validations:
                              - rule: self.all(k, !k.startsWith('changeover.dev/')
                                  && !k.startsWith('done.changeover.dev/'))
                            labels:
                              additionalProperties:
                                type: string
                              maxProperties: 256
                              type: object
                              x-kubernetes-validations:
                              - rule: self.all(k, !k.startsWith('changeover.dev/'))
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - spec
                      type: object
                    volumeClaimTemplates:
                      items:
                        properties:
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                maxProperties: 256
                                type: object
                                x-kubernetes-validations:
                                - rule: self.all(k, !k.startsWith('changeover.dev/')
                                    && !k.startsWith('done.changeover.dev/'))
                              labels:
                                additionalProperties:
                                  type: string
                                maxProperties: 256
                                type: object
                                x-kubernetes-validations:
                                - rule: self.all(k, !k.startsWith('changeover.dev/'))
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          spec:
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
                      - rule: self.all(a, self.exists_one(b, a.metadata.name == b.metadata.name))
                    workers:
                      properties:
                        count:
                          format: int32
                          type: integer
                          x-kubernetes-validations:
                          - rule: self >= 1 && self <= 999
                        template:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  maxProperties: 256
                                  type: object
                                  x-kubernetes-validations:
                                  - rule: self.all(k, !k.startsWith('changeover.dev/')
                                      && !k.startsWith('done.changeover.dev/'))
                                labels:
                                  additionalProperties:
                                    type: string
                                  maxProperties: 256
                                  type: object
                                  x-kubernetes-validations:
                                  - rule: self.all(k, !k.startsWith('changeover.dev/'))
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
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
                  - rule: (has(self.identity) && self.identity == 'Stable') == (has(oldSelf.identity)
                      && oldSelf.identity == 'Stable')
                  - rule: '!has(self.volumeClaimTemplates) || size(self.volumeClaimTemplates)
                      == 0 || (has(self.identity) && self.identity == ''Stable'')'
                  - rule: '!has(self.persistentVolumeClaimRetentionPolicy) || (has(self.identity)
                      && self.identity == ''Stable'')'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rollout:
                properties:
                  brokenAfter:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(0|[1-9][0-9]{0,2})%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minReadySeconds:
                    format: int32
                    maximum: 604800
                    minimum: 0
                    type: integer
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - rule: 'type(self) == int ? self >= 0 && self <= 100000 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  paused:
                    type: boolean
                  progressDeadline:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: duration(self) > duration('0s')
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  stepInterval:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  terminatingPods:
                    enum:
                    - Count
                    - Ignore
                    type: string
                  unit:
                    enum:
                    - Group
                    - Role
                    type: string
                type: object
                x-kubernetes-validations:
                - rule: '!(has(self.maxUnavailable) && has(self.maxSurge) && string(self.maxUnavailable)
                    in [''0'', ''0%''] && string(self.maxSurge) in [''0'', ''0%''])'
                - rule: '!has(self.unit) || self.unit != ''Role'' || !(has(self.maxSurge)
                    || has(self.partition))'
                - rule: '!has(self.unit) || self.unit != ''Role'' || !has(self.maxUnavailable)
                    || !(string(self.maxUnavailable) in [''0'', ''0%''])'
            required:
            - roles
            type: object
            x-kubernetes-validations:
            - rule: (has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == 'Role') || self.roles.all(r, !has(r.rollout))
            - rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || has(self.rollout) && has(self.rollout.unit) && self.rollout.unit
                == ''Role'' && self.roles.exists(r, !has(r.identity) || r.identity
                != ''Stable'')'
            - rule: self.roles.all(r, !has(r.startAfter) || r.startAfter.all(n, n
                != r.name && self.roles.exists(o, o.name == n)))
            - rule: 'self.replicas * self.roles.map(r, (has(r.replicas) ? r.replicas
                : 1) * (has(r.workers) ? r.workers.count + 1 : 1)).sum() <= 20000'
            - rule: '!has(self.checks) || self.checks.all(c, (!has(c.from) || c.from
                != ''Leader'') && (!has(c.when) || c.when != ''BeforeDomain''))'
          status:
            default:
              observedGeneration: -1
            properties:
              availableReplicas:
                format: int32
                type: integer
              budget:
                properties:
                  footprint:
                    format: int32
                    type: integer
                  maxSurge:
                    format: int32
                    type: integer
                  maxUnavailable:
                    format: int32
                    type: integer
                  partition:
                    format: int32
                    type: integer
                  replicas:
                    format: int32
                    type: integer
                required:
                - footprint
                - maxSurge
                - maxUnavailable
                - partition
                - replicas
                type: object
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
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
                type: string
              leader:
                type: string
              memory:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                default: -1
                format: int64
                type: integer
              replicas:
                format: int32
                type: integer
              roles:
                items:
                  properties:
                    availableReplicas:
                      format: int32
                      type: integer
                    name:
                      type: string
                    replicas:
                      format: int32
                      type: integer
                    terminatingReplicas:
                      format: int32
                      type: integer
                    updatedReplicas:
                      format: int32
                      type: integer
                    wantedReplicas:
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
                type: string
              terminatingReplicas:
                format: int32
                type: integer
              timings:
                properties:
                  startMilliseconds:
                    format: int64
                    type: integer
                  stopMilliseconds:
                    format: int64
                    type: integer
                type: object
              updateRevision:
                type: string
              updatedReplicas:
                format: int32
                type: integer
              waiting:
                items:
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    replica:
                      type: string
                    skip:
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                items:
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    replica:
                      type: string
                    skip:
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
        - rule: self.spec.roles.all(r, size(self.metadata.name) + size(r.name) <=
            41)
        - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
