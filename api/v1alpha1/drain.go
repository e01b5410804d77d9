package v1alpha1

// DrainStrategy says how an eviction is served.
// +kubebuilder:validation:Enum=Surge;Budget
type DrainStrategy string

// DrainFallback says what follows a surge that is late or cannot work.
// +kubebuilder:validation:Enum=Budget;Hold
type DrainFallback string

// Values of the drain settings.
const (
	DrainSurge  DrainStrategy = "Surge"
	DrainBudget DrainStrategy = "Budget"

	DrainFallbackBudget DrainFallback = "Budget"
	DrainFallbackHold   DrainFallback = "Hold"
)

// Drain makes evictions wait for the planner. Without it, evictions are left alone.
// +kubebuilder:validation:XValidation:rule="!has(self.strategy) || self.strategy != 'Budget' || !has(self.onTimeout)",message="onTimeout follows a late surge; remove it or write strategy: Surge"
type Drain struct {
	// Strategy is Surge, which starts the replacement first, or Budget, where evictions take turns within
	// maxUnavailable, taken as at least 1. Default Surge for interchangeable replicas and Budget for stable ones.
	// +optional
	Strategy DrainStrategy `json:"strategy,omitempty"`
	// OnCordon begins at a cordon or a node autoscaler's drain taint, before any eviction.
	// +optional
	OnCordon bool `json:"onCordon,omitempty"`
	// Timeout is how long a surge may take, for a stable replica from its first eviction request. Default 10m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// OnTimeout says what follows a surge that is late or cannot work. Default Budget.
	// +optional
	OnTimeout DrainFallback `json:"onTimeout,omitempty"`
}
