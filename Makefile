# Each target installs the programs it needs into the user's cache.
# test/programs pins their versions.
PROGRAM := go run ./test/programs/path

VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/changeover/Chart.yaml)
DIST ?= dist
DIST_URL ?= https://downloads.example/changeover/$(VERSION)

.PHONY: image dist chart test-artifacts test-nodes test-schedulers test-databases
.PHONY: help build check test soak fuzz mutants generate lint cluster cluster-down demo bench chaos picture control-plane

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

# -p 1 runs one cluster at a time, but would also compile on one core, so build first.
# -count=1 because Go's test cache cannot see a change to the operator's binary.
test: control-plane ## Run all tests; ARGS go to go test
	go build ./...
	go test -p 1 -count=1 -vet=off -timeout 25m ./... $(ARGS)

test-nodes: ## Test on the real nodes of the cluster that KUBECONFIG names; any but kind's need REGISTRY for the images
	go test -count=1 -vet=off -timeout 60m -parallel 6 -v ./test/nodes -run TestOnRealNodes -nodes -registry '$(REGISTRY)' $(ARGS)

check: lint ## Lint, and run the tests that need no cluster
	go test -short -vet=off ./api/... ./internal/... ./test/crdcompat ./test/mutants ./test/reference $(ARGS)

soak: ## Run the operator through 100,000 simulated rollouts with faults; ARGS may set -soak, -seed and -kinds
	go test ./internal/simulator -run Soak -v -timeout 0 -soak 100000 $(ARGS)

fuzz: ## Run each fuzz target for FUZZ_TIME, 30s by default
	grep -rEo '^func Fuzz\w+' --include='*_test.go' api internal | while IFS=': ' read -r file _ name; do \
		go test -vet=off -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZ_TIME),30s) "./$${file%/*}" || exit; done

mutants: ## Show that the tests catch each deliberate fault; ARGS may be -run PATTERN
	go run ./test/mutants $(ARGS)

generate: ## Write the deep-copy code, the CRDs, the reference pages and the install file
	tool=$$($(PROGRAM) controller-gen) && "$$tool" object crd paths=./api/... output:crd:dir=config/crd
	go run ./test/reference
	$(MAKE) chart

chart:
	cp config/crd/*.yaml charts/changeover/files/crd/
	tool=$$($(PROGRAM) helm) && rendered=$$("$$tool" template changeover charts/changeover --kube-version 1.34.0 \
		--namespace changeover-system --set image.repository=registry.example/changeover) && \
		{ echo '# Written by make generate from charts/changeover.'; cat config/namespace.yaml; printf '%s\n' "$$rendered"; } >config/install.yaml

image: ## Push the operator's image to IMAGE, for amd64 and arm64
	$(if $(IMAGE),,$(error name the repository to push to, as in make image IMAGE=registry.example/changeover))
	tool=$$($(PROGRAM) ko) && VERSION='$(VERSION)' KO_DOCKER_REPO='$(IMAGE)' \
		"$$tool" build ./cmd/changeover --bare --tags '$(VERSION)' --image-user 65532:65532

dist: ## Write the plugin's archives, checksums and krew manifest into dist/
	tools/dist.sh '$(VERSION)' '$(DIST_URL)' '$(DIST)'

test-artifacts: ## Test image and dist, which compile for five platforms
	go test -tags artifacts -count=1 -timeout 80m ./test/artifacts

test-schedulers: ## Test gangs and EvictionRequests on Kubernetes 1.37 and Kueue, which are built from source
	CHANGEOVER_KUBERNETES=1.37.2 go test -tags schedulers -count=1 -vet=off -timeout 90m ./test/schedulers $(ARGS)

test-databases: control-plane ## Test the recipes against real servers, which come from conda-forge, Debian and source
	go test -count=1 -vet=off -timeout 30m -v ./test/databases -all $(ARGS)

# The linter's cache holds absolute paths, so one that two checkouts share reports files of the other.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: ## Run golangci-lint and go vet
	tool=$$($(PROGRAM) golangci-lint) && "$$tool" run ./...
	go vet ./...

cluster: control-plane ## Leave a simulated cluster running, with the operator
	@go run ./test/cluster/cmd up

cluster-down: ## Stop that cluster
	@go run ./test/cluster/cmd down

demo: control-plane ## Watch a rollout, a drain and a rollback on a simulated cluster
	@go run ./test/demo $(ARGS)

bench: control-plane ## Measure rollouts beside the stock controllers
	@go run ./test/bench $(ARGS)

chaos: control-plane ## Crash the operator after every write of each main path, and inject every other fault
	go test -count=1 -vet=off -timeout 120m -v ./test/chaos -all $(ARGS)

picture: control-plane ## Record a rollout as docs/timeline.svg
	go run ./test/cli/picture docs/timeline.svg

control-plane:
	@$(PROGRAM) etcd kube-apiserver kube-controller-manager kube-scheduler kubectl >/dev/null
