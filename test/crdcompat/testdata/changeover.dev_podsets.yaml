apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
              hooks:
                properties:
                  afterReady:
                    items:
                      properties:
                        expect:
                          maxLength: 4096
                          type: string
                        external:
                          type: boolean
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
                        onTimeout:
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          maxLength: 4096
                          type: string
                        timeout:
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - rule: has(self.http) != (has(self.external) && self.external)
                      - rule: has(self.http) || !(has(self.expect) || has(self.save))
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  beforeStop:
                    items:
                      properties:
                        expect:
                          maxLength: 4096
                          type: string
                        external:
                          type: boolean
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
                        onTimeout:
                          enum:
                          - Hold
                          - Continue
                          type: string
                        save:
                          maxLength: 4096
                          type: string
                        timeout:
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - rule: has(self.http) != (has(self.external) && self.external)
                      - rule: has(self.http) || !(has(self.expect) || has(self.save))
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              identity:
                enum:
                - Interchangeable
                - Stable
                type: string
              leader:
                properties:
                  expect:
                    maxLength: 4096
                    type: string
                  handOff:
                    properties:
                      eligible:
                        maxLength: 4096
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
                    required:
                    - http
                    type: object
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
                        - rule: 'type(self) == int ? self >= 1 && self <= 65535 :
                            size(self) > 0'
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
                    - rule: '!has(self.tls) || (has(self.scheme) && self.scheme ==
                        ''HTTPS'')'
                  lease:
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  selector:
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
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
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-validations:
                - rule: '[has(self.selector), has(self.lease), has(self.http)].exists_one(x,
                    x)'
                - rule: has(self.http) || !has(self.expect)
                - rule: '!has(self.http) || !has(self.http.service)'
              persistentVolumeClaimRetentionPolicy:
                properties:
                  whenDeleted:
                    type: string
                  whenScaled:
                    type: string
                type: object
                x-kubernetes-validations:
                - rule: (!has(self.whenDeleted) || self.whenDeleted in ['Retain',
                    'Delete']) && (!has(self.whenScaled) || self.whenScaled in ['Retain',
                    'Delete'])
              remove:
                items:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - rule: self.matches('-(0|[1-9][0-9]{0,8})$')
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              replicas:
                default: 1
                format: int32
                type: integer
                x-kubernetes-validations:
                - rule: self >= 0 && self <= 10000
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
              rollout:
                properties:
                  after:
                    items:
                      properties:
                        kind:
                          enum:
                          - RolloutPolicy
                          - PodSet
                          - GroupSet
                          type: string
                        matchLabel:
                          maxLength: 317
                          type: string
                        name:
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
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                  holdScaleIn:
                    type: boolean
                  inPlace:
                    enum:
                    - Never
                    - IfPossible
                    type: string
                  inPlaceDelay:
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
                  surgeFirst:
                    enum:
                    - Never
                    - OnResourceChange
                    - Always
                    type: string
                  terminatingPods:
                    enum:
                    - Count
                    - Ignore
                    type: string
                  topologyKey:
                    maxLength: 317
                    type: string
                type: object
                x-kubernetes-validations:
                - rule: '!(has(self.maxUnavailable) && has(self.maxSurge) && string(self.maxUnavailable)
                    in [''0'', ''0%''] && string(self.maxSurge) in [''0'', ''0%''])'
                - rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                    == ''IfPossible'')'
              serviceName:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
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
                        - rule: self.all(k, !k.startsWith('changeover.dev/') && !k.startsWith('done.changeover.dev/'))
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
                          - rule: self.all(k, !k.startsWith('changeover.dev/') &&
                              !k.startsWith('done.changeover.dev/'))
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
                            - rule: self.all(k, !k.startsWith('changeover.dev/') &&
                                !k.startsWith('done.changeover.dev/'))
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
            - template
            type: object
            x-kubernetes-validations:
            - rule: '!has(self.workers) || self.replicas * (self.workers.count + 1)
                <= 20000'
            - rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || !has(self.identity) || self.identity != ''Stable'''
            - rule: '!has(self.restart) || has(self.workers)'
            - rule: '!has(self.restart) || !has(self.restart.scope) || self.restart.scope
                != ''Group'''
            - rule: '!has(self.serviceName) || has(self.workers) || (has(self.identity)
                && self.identity == ''Stable'')'
            - rule: has(self.serviceName) == has(oldSelf.serviceName) && (!has(self.serviceName)
                || self.serviceName == oldSelf.serviceName)
            - rule: '!has(self.checks) || has(self.leader) || self.checks.all(c, !has(c.from)
                || c.from != ''Leader'')'
            - rule: '!has(self.checks) || (has(self.rollout) && has(self.rollout.topologyKey))
                || self.checks.all(c, !has(c.when) || c.when != ''BeforeDomain'')'
            - rule: (has(self.identity) && self.identity == 'Stable') == (has(oldSelf.identity)
                && oldSelf.identity == 'Stable')
            - rule: '!has(self.volumeClaimTemplates) || size(self.volumeClaimTemplates)
                == 0 || (has(self.identity) && self.identity == ''Stable'')'
            - rule: '!has(self.persistentVolumeClaimRetentionPolicy) || (has(self.identity)
                && self.identity == ''Stable'')'
          status:
            default:
              observedGeneration: -1
            properties:
              acknowledged:
                properties:
                  granted:
                    type: boolean
                  incarnation:
                    format: int64
                    type: integer
                  stopped:
                    type: boolean
                  whole:
                    type: boolean
                type: object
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
              reachedReplicas:
                format: int32
                type: integer
              replicas:
                format: int32
                type: integer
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
        - rule: size(self.metadata.name) <= 47
        - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - rule: '!has(self.spec.remove) || self.spec.remove.all(r, !r.contains(''-'')
            || r.substring(0, r.lastIndexOf(''-'')) == self.metadata.name)'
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
