apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
                  topologyKey:
                    maxLength: 317
                    type: string
                type: object
                x-kubernetes-validations:
                - rule: '!has(self.maxUnavailable) || !(string(self.maxUnavailable)
                    in [''0'', ''0%''])'
                - rule: '!has(self.inPlaceDelay) || (has(self.inPlace) && self.inPlace
                    == ''IfPossible'')'
              target:
                properties:
                  kind:
                    enum:
                    - Deployment
                    - StatefulSet
                    - ReplicaSet
                    type: string
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                  pooled:
                    type: boolean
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
                required:
                - kind
                type: object
                x-kubernetes-validations:
                - rule: has(self.name) != has(self.selector)
                - rule: '!has(self.pooled) || !self.pooled || (has(self.selector)
                    && self.kind == ''StatefulSet'')'
            required:
            - target
            type: object
            x-kubernetes-validations:
            - rule: has(self.drain) || has(self.rollout)
            - rule: '!has(self.drain) || !has(self.drain.onTimeout) || has(self.drain.strategy)
                || self.target.kind != ''StatefulSet'''
            - rule: self.target.kind != 'ReplicaSet' || !has(self.rollout)
            - rule: self.target.kind != 'Deployment' || !has(self.rollout) || !(has(self.rollout.maxUnavailable)
                || has(self.rollout.partition) || has(self.rollout.paused) || has(self.rollout.minReadySeconds)
                || has(self.rollout.stepInterval) || has(self.rollout.brokenAfter)
                || has(self.rollout.progressDeadline) || has(self.rollout.inPlace)
                || has(self.rollout.topologyKey) || has(self.rollout.after))
            - rule: self.target.kind != 'StatefulSet' || !has(self.rollout) || !has(self.rollout.terminatingPods)
            - rule: self.target.kind == 'StatefulSet' || has(self.drain) || !(has(self.leader)
                || has(self.checks) || has(self.hooks))
            - rule: '!has(self.checks) || has(self.leader) || self.checks.all(c, !has(c.from)
                || c.from != ''Leader'')'
            - rule: '!has(self.checks) || (has(self.rollout) && has(self.rollout.topologyKey))
                || self.checks.all(c, !has(c.when) || c.when != ''BeforeDomain'')'
          status:
            default:
              observedGeneration: -1
            properties:
              availableReplicas:
                format: int32
                type: integer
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
              observedGeneration:
                default: -1
                format: int64
                type: integer
              replicas:
                format: int32
                type: integer
              terminatingReplicas:
                format: int32
                type: integer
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
              workloads:
                items:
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
                    currentRevision:
                      type: string
                    leader:
                      type: string
                    members:
                      items:
                        properties:
                          name:
                            type: string
                          observedGeneration:
                            format: int64
                            type: integer
                        required:
                        - name
                        - observedGeneration
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    memory:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      type: string
                    replicas:
                      format: int32
                      type: integer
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
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
