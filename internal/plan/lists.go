package plan

func countOf[T any](all []T, chosen func(T) bool) (n int) {
	for _, one := range all {
		if chosen(one) {
			n++
		}
	}
	return n
}

// with adds an entry to a map that may be nil. Most of a plan's maps stay empty, and so cost nothing.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

func setOf[T comparable](list []T) (set map[T]bool) {
	for _, item := range list {
		set = with(set, item, true)
	}
	return set
}

// trueFirst compares for a sort.
func trueFirst(a, b bool) int {
	if a == b {
		return 0
	} else if a {
		return -1
	}
	return 1
}
