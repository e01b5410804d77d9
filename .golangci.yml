version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        plan:
          files: ["**/internal/plan/**"]
          deny:
            - {pkg: k8s.io, desc: the planner knows nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: the planner knows nothing of Kubernetes}
            - {pkg: changeover.dev/changeover/api, desc: the planner knows nothing of Kubernetes}
        podset:
          files: ["**/internal/podset/**"]
          deny:
            - {pkg: changeover.dev/changeover/internal/groupset, desc: only the GroupSet adapter imports another}
            - {pkg: changeover.dev/changeover/internal/policy, desc: only the GroupSet adapter imports another}
        groupset:
          files: ["**/internal/groupset/**"]
          deny:
            - {pkg: changeover.dev/changeover/internal/policy, desc: a GroupSet is made of PodSets alone}
        policy:
          files: ["**/internal/policy/**"]
          deny:
            - {pkg: changeover.dev/changeover/internal/podset, desc: only the GroupSet adapter imports another}
            - {pkg: changeover.dev/changeover/internal/groupset, desc: only the GroupSet adapter imports another}
        witness:
          files: ["**/test/witness/**"]
          deny:
            - {pkg: changeover.dev/changeover/internal, desc: the witness does its own arithmetic}
    revive:
      # The default rules, without those that demand comments.
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: empty-block
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
        - name: var-naming
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [changeover.dev/changeover]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-serial-runners: true
